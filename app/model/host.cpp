#include "app/model/host.hpp"

#include <fstream>
#include <optional>

#include <fmt/format.h>
#include <omp.h>

#include "app/model/error.hpp"
#include "app/model/host_memory.hpp"

namespace fhegpu {
namespace {

/// The value on the first "key: value" line of a file in /proc.
std::optional<std::string> proc_value(const char* file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return line.substr(line.find_first_not_of(": ", line.find(':')));
  }
  return {};
}

}  // namespace

std::string host_cpu_name() { return proc_value("/proc/cpuinfo", "model name").value_or("CPU"); }

size_t host_threads() { return omp_get_max_threads(); }

void require_host_bytes(size_t bytes, const std::string& purpose) {
  if (const std::optional<size_t> free = free_host_bytes(); free && bytes > *free) {
    throw BackendError(fmt::format("too little host memory for {}: {} bytes needed, {} free",
                                   purpose, bytes, *free));
  }
}

}  // namespace fhegpu
