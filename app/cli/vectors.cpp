#include "app/ops/vectors.hpp"

#include <fmt/format.h>

#include "app/backends/registry.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/progress.hpp"
#include "app/cli/sets.hpp"
#include "app/io/text.hpp"
#include "app/model/error.hpp"

namespace fhegpu::cli {

ExitCode write_vectors(const VectorsOptions& options) {
  const Seed seed = parse_seed(options.backend.seed);
  const std::vector<Parameters> sets = load_sets({options.params}).sets;
  if (sets.size() != 1) {
    throw InputError(fmt::format("--params {}: a folder of vectors takes one set, not {}",
                                 options.params, sets.size()));
  }
  const std::string name = options.backend.name == "auto" ? "reference" : options.backend.name;
  const std::unique_ptr<Backend> backend = open_backend(name, options.backend.device);
  ops::write_vectors(*backend, sets[0], seed, io::VectorFolder(options.folder, sets[0]),
                     show_progress);
  show_progress("");
  fmt::print("wrote the vectors of {} to {} on the {} backend, seed {}\n",
             io::printable(sets[0].name), io::printable(options.folder), name, seed_text(seed));
  return ExitCode::kSuccess;
}

}  // namespace fhegpu::cli
