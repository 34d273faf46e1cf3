#include "app/ops/vectors.hpp"

#include <fmt/format.h>

#include "app/backends/registry.hpp"
#include "app/cli/console.hpp"
#include "app/cli/outputs.hpp"
#include "app/cli/progress.hpp"
#include "app/cli/sets.hpp"
#include "app/io/text.hpp"
#include "app/ops/vectors_check.hpp"

namespace fhegpu::cli {
namespace {

Parameters one_set(const std::string& argument) {
  std::vector<Parameters> sets = load_sets({argument}).sets;
  if (sets.size() != 1) {
    throw InputError(fmt::format("--params {}: a folder of vectors takes one set, not {}", argument,
                                 sets.size()));
  }
  return sets[0];
}

}  // namespace

ExitCode write_vectors(const WriteVectorsOptions& options) {
  const Seed seed = parse_seed(options.backend.seed);
  const Parameters set = one_set(options.params);
  if (names_a_plugin(options.backend.name)) {
    throw InputError("vectors write takes the reference or the cuda backend, not a plugin");
  }
  const std::string name = options.backend.name == "auto" ? "reference" : options.backend.name;
  const std::unique_ptr<Backend> backend = open_backend(name, options.backend.device);
  ops::write_vectors(*backend, set, seed, io::VectorFolder(options.folder, set), show_progress);
  show_progress("");
  fmt::print("wrote the vectors of {} to {} on the {} backend, seed {}\n", io::printable(set.name),
             io::printable(options.folder), name, seed_text(seed));
  return ExitCode::kSuccess;
}

ExitCode check_vectors(const CheckVectorsOptions& options) {
  ops::VectorsToCheck request{options.folder, {}, {}};
  if (!options.params.empty()) request.set = one_set(options.params);
  if (!options.seed.empty()) request.seed = parse_seed(options.seed);
  check_output_files(options.files, {options.params});

  RunResults run{RunContext::now("vectors check", *make_reference_backend(),
                                 request.seed.value_or(kDefaultSeed), {}),
                 ops::check_vectors(request)};
  run.context.backend = run.cases.front().backend;
  if (request.set) run.context.sets = {*request.set};

  std::FILE* const stream = table_stream(options.files);
  for (CaseResult& result : run.cases) {
    if (request.set) result.id.params = request.set->name;
    fmt::print(stream, "{}  {}.cbor\n{}", status_word(result.status, stream), result.id.kind,
               details_text(result));
  }
  fmt::print(stream, "\n{}\n", io::tally_text(run.cases));
  write_results(options.files, run);
  return exit_code_of(run.cases);
}

}  // namespace fhegpu::cli
