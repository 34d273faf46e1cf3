#include "app/harness/run_context.hpp"

#include <ctime>

#include <fmt/chrono.h>

#include "app/model/host.hpp"

namespace fhegpu {

RunContext RunContext::now(std::string command, const Backend& backend, Seed seed,
                           std::vector<Parameters> sets) {
  return {.command = std::move(command),
          .date = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
          .backend = backend.name(),
          .gpu = backend.gpu(),
          .cpu = host_cpu_name(),
          .threads = host_threads(),
          .seed = seed,
          .sets = std::move(sets)};
}

const char* fhegpu_version() { return FHEGPU_VERSION; }

const char* compiler_version() { return __VERSION__; }

}  // namespace fhegpu
