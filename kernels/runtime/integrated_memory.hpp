#pragma once

// How much memory an integrated GPU may take. Such a GPU allocates from the host's memory. This
// header needs no CUDA, so that the rule can be tested on any machine.

#include <algorithm>
#include <istream>
#include <limits>
#include <string>

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// Returns the bytes that an integrated GPU may still allocate. `meminfo` is text in the format of
/// /proc/meminfo, and `cuda_free` and `cuda_total` are the results of cudaMemGetInfo().
///
/// cudaMemGetInfo() counts the page cache as used, although Linux gives that up on demand. NVIDIA's
/// notes on the DGX Spark therefore advise reading MemAvailable, and `cuda_free` serves only where
/// that is missing. Swap space is not counted, since work that had to swap would crawl. A sixteenth
/// of all memory is left to the host, whose programs have nowhere else to allocate.
inline size_t free_integrated_bytes(std::istream& meminfo, size_t cuda_free, size_t cuda_total) {
  size_t available = cuda_free;
  std::string key;
  for (size_t kib = 0; meminfo >> key >> kib;) {
    if (key == "MemAvailable:") available = std::min(kib * 1024, cuda_total);
    meminfo.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return available - std::min(available, cuda_total / 16);
}

}  // namespace fhegpu::kernels
