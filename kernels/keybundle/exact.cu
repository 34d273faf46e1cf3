#include "kernels/keybundle/keybundle.hpp"
#include "kernels/math/dispatch.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

constexpr u32 kThreads = 128;
constexpr u32 kWordsPerThread = 2;
constexpr u32 kBlockWords = kThreads * kWordsPerThread;

/// Rotating a polynomial is reading it at an offset, so threads share nothing and never wait for
/// each other. Neighbouring blocks take the same polynomial for different ciphertexts, and find it
/// in cache.
template <int Terms>
__global__ __launch_bounds__(kThreads) void bundle_words(CoefficientGgsws<const u64> key,
                                                         Degrees degrees, u32 count,
                                                         CoefficientGgsws<u64> bundles) {
  const BootstrapShape& shape = key.shape;
  const u32 size = shape.polynomial_size;
  const u32 parts = size / kBlockWords;
  const u32 polynomials = shape.rows() * shape.glwe_size;
  const u32 first = blockIdx.x % parts * kBlockWords + threadIdx.x;
  const u32 ciphertext = blockIdx.x / parts % count;
  const u32 polynomial = blockIdx.x / parts / count % polynomials;
  const u32 step = blockIdx.x / parts / count / polynomials;

  u64 sums[kWordsPerThread] = {};
  FHEGPU_UNROLL
  for (u32 term = 0; term < Terms; ++term) {
    const u64* words = key.at(step * Terms + term, polynomial);
    const u32 from = first - degrees.of_step(ciphertext, step)[term];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kWordsPerThread; ++i) {
      sums[i] += negacyclic_at(words, size, from + i * kThreads);
    }
  }
  u64* bundle = bundles.at(size_t{ciphertext} * shape.steps() + step, polynomial);
  FHEGPU_UNROLL
  for (u32 i = 0; i < kWordsPerThread; ++i) bundle[first + i * kThreads] = sums[i];
}

}  // namespace

void keybundles(const CoefficientGgsws<const u64>& key, const Degrees& degrees, u32 count,
                const CoefficientGgsws<u64>& bundles, StreamView stream) {
  const size_t words = size_t{count} * key.shape.steps() * key.shape.ggsw_words();
  with_terms(key.shape.terms(), [&](auto terms) {
    launch(bundle_words<terms>, {words / kBlockWords, kThreads}, stream, key, degrees, count,
           bundles);
  });
}

}  // namespace fhegpu::kernels
