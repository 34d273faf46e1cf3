#pragma once

#include <string>

#include "app/model/words.hpp"

namespace fhegpu {

size_t host_threads();

/// Throws a BackendError with the bytes needed and free unless the host has that much memory.
void require_host_bytes(size_t bytes, const std::string& purpose);

}  // namespace fhegpu
