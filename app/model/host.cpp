#include "app/model/host.hpp"

#include <optional>

#include <fmt/format.h>
#include <omp.h>

#include "app/model/error.hpp"
#include "app/model/host_memory.hpp"

namespace fhegpu {

size_t host_threads() { return omp_get_max_threads(); }

void require_host_bytes(size_t bytes, const std::string& purpose) {
  if (const std::optional<size_t> free = free_host_bytes(); free && bytes > *free) {
    throw BackendError(fmt::format("too little host memory for {}: {} bytes needed, {} free",
                                   purpose, bytes, *free));
  }
}

}  // namespace fhegpu
