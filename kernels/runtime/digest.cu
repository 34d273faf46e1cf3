#include <algorithm>

#include "kernels/core/digest.hpp"
#include "kernels/core/warp.cuh"
#include "kernels/runtime/buffer.hpp"
#include "kernels/runtime/digest.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

/// Enough threads to fill any GPU, and few enough that their atomic additions cost nothing.
constexpr size_t kMostThreads = size_t{1} << 19;

__global__ void add_digest_terms(const u32* words, size_t count, unsigned long long* digest) {
  unsigned long long sum = 0;
  for (size_t i = grid_thread(); i < count; i += size_t{gridDim.x} * blockDim.x) {
    sum += digest_term(i, words[i]);
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(~0U, sum, distance);
  }
  if (lane() == 0) atomicAdd(digest, sum);
}

}  // namespace

void write_digest(std::span<const u32> words, u64* digest, StreamView stream) {
  fill_bytes_async(digest, 1, 0, stream);
  launch(add_digest_terms, thread_per_item(std::min(words.size(), kMostThreads)), stream,
         words.data(), words.size(), reinterpret_cast<unsigned long long*>(digest));
}

}  // namespace fhegpu::kernels
