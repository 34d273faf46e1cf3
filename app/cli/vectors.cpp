// `fhegpu vectors write` and `fhegpu vectors check`, which write and check a folder of test vectors
// in TFHE-rs's CBOR format. The namespace `vectors` does the work; this file handles the options
// and the output. docs/reference/vectors.md is their manual.

#include <algorithm>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "app/backends/backend.hpp"
#include "app/cli/console.hpp"
#include "app/cli/outputs.hpp"
#include "app/cli/process.hpp"
#include "app/cli/sets.hpp"
#include "app/harness/result_text.hpp"
#include "app/harness/secrecy.hpp"
#include "app/vectors/check.hpp"
#include "app/vectors/conventions_file.hpp"
#include "app/vectors/write.hpp"

namespace fhegpu::cli {
namespace {

Parameters one_set(const std::string& argument) {
  std::vector<Parameters> sets = load_sets({argument}).sets;
  if (sets.size() != 1) {
    throw InputError(fmt::format("--params {}: a folder of vectors takes one set, not {}", argument,
                                 sets.size()));
  }
  warn_about_failures(sets[0]);
  return sets[0];
}

std::vector<std::filesystem::path> cbor_files_in(const std::string& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code reported_later;
  for (const auto& entry : std::filesystem::directory_iterator(folder, reported_later)) {
    if (entry.path().extension() == ".cbor") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

void warn_of_unknown_files(std::span<const std::filesystem::path> files,
                           std::span<const harness::CaseResult> judged) {
  for (const std::filesystem::path& file : files) {
    const std::string name = file.stem();
    if (name == "large_lwe_secret_key" || name == "small_lwe_secret_key" ||
        std::ranges::any_of(judged,
                            [&](const harness::CaseResult& c) { return c.id.kind == name; })) {
      continue;
    }
    spdlog::warn("{}: not checked, since no stage of this set has a file of that name",
                 io::printable(file.string()));
  }
}

std::string replay_of(const CheckVectorsOptions& options) {
  std::string command = "fhegpu vectors check " + harness::shell_word(options.folder);
  if (!options.params.empty()) command += " --params " + harness::shell_word(options.params);
  if (!options.seed.empty()) command += " --seed " + harness::shell_word(options.seed);
  return command;
}

}  // namespace

ExitCode write_vectors(const WriteVectorsOptions& options) {
  const Seed seed = parse_seed(options.backend.seed);
  const Parameters set = one_set(options.params);
  if (backends::names_a_plugin(options.backend.name)) {
    throw InputError("vectors write takes the reference or the cuda backend, not a plugin");
  }
  const std::string name = options.backend.name == "auto" ? "reference" : options.backend.name;
  const std::unique_ptr<backends::Backend> backend =
      backends::open_backend(name, options.backend.device);
  vectors::VectorFolder folder(options.folder, set, options.force);
  vectors::write_vectors(*backend, set, seed, folder, show_progress);
  show_progress("");
  // Saving is short, and stopping it would leave some files old and others new.
  catch_interrupts();
  folder.save();
  fmt::print("wrote the vectors of {} to {} on the {} backend, seed {}\n", io::printable(set.name),
             io::printable(options.folder), name, seed_text(seed));
  return ExitCode::kSuccess;
}

ExitCode check_vectors(const CheckVectorsOptions& options) {
  harness::forbid_core_files();
  vectors::VectorsToCheck request{options.folder, {}, {}};
  if (!options.params.empty()) request.set = one_set(options.params);
  if (!options.seed.empty()) request.seed = parse_seed(options.seed);
  const std::vector<std::filesystem::path> stored = cbor_files_in(options.folder);
  std::vector<std::string> inputs(stored.begin(), stored.end());
  inputs.push_back(options.params);
  inputs.push_back(std::filesystem::path(options.folder) / vectors::kConventionsFile);
  check_output_files(options.files, inputs);

  harness::RunResults run{
      harness::RunContext::now("vectors check", *backends::make_reference_backend(),
                               request.seed.value_or(kDefaultSeed), {}),
      vectors::check_vectors(request)};
  run.context.backend = run.cases.front().backend;
  if (request.set) run.context.sets = {*request.set};

  std::FILE* const stream = table_stream(options.files);
  for (harness::CaseResult& result : run.cases) {
    if (request.set) result.id.params = request.set->name;
    if (result.status != harness::Status::kPass) result.replay = replay_of(options);
    fmt::print(stream, "{}  {}.cbor\n{}", status_word(result, stream), result.id.kind,
               details_text(result));
  }
  warn_of_unknown_files(stored, run.cases);
  fmt::print(stream, "\n{}\n", harness::tally_text(run.cases));
  return unless_a_case_failed(run.cases, reporting_errors([&] {
                                write_results(options.files, run);
                                return exit_code_of(run.cases);
                              }));
}

}  // namespace fhegpu::cli
