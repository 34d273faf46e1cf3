#include <cub/block/block_scan.cuh>

#include "kernels/core/aes_reader.cuh"
#include "kernels/keygen/keygen.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

constexpr u32 kThreads = 512;
/// The bytes of the stream that a key reserves for each sample.
constexpr u64 kSampleBudget = 928;
/// Two logarithms that are each within one unit in the last place give samples nearer than this.
constexpr double kRelativeDoubt = 0x1p-49;

/// One attempt of Marsaglia's polar method.
struct Attempt {
  double u;
  double s;

  FHEGPU_DEVICE Attempt(const AesStream& stream, u64 position) {
    const auto coordinate = [&](u64 at) {
      return static_cast<double>(static_cast<i64>(read_bits(stream, at, 64))) * 0x1p-63;
    };
    u = coordinate(position);
    const double v = coordinate(position + sizeof(u64));
    s = __dadd_rn(__dmul_rn(u, u), __dmul_rn(v, v));  // Never fused.
  }

  [[nodiscard]] FHEGPU_DEVICE bool accepted() const { return s > 0 && s < 1; }
  /// In units of the torus, before rounding.
  [[nodiscard]] FHEGPU_DEVICE double sample(const GaussianNoise& noise) const {
    return ldexp(u * (noise.deviation * sqrt(-2 * log(s) / s)), noise.torus_bits);
  }
};

/// A block draws one GLWE's samples. Attempts run in parallel, and a scan numbers the accepted
/// ones.
__global__ __launch_bounds__(kThreads) void draw_samples(const __grid_constant__ AesStream stream,
                                                         u64 position, GaussianNoise noise) {
  using Scan = cub::BlockScan<u32, kThreads>;
  __shared__ Scan::TempStorage storage;
  const u32 size = noise.polynomial_size;
  u64* const samples = noise.samples + size_t{blockIdx.x} * size;
  position +=
      (noise.first_glwe + blockIdx.x) * size * kSampleBudget + threadIdx.x * 2 * sizeof(u64);

  for (u32 drawn = 0; drawn < size; position += kThreads * 2 * sizeof(u64)) {
    const Attempt attempt(stream, position);
    u32 before = 0;
    u32 accepted = 0;
    Scan(storage).ExclusiveSum(attempt.accepted() ? 1 : 0, before, accepted);
    if (attempt.accepted() && drawn + before < size) {
      const double sample = attempt.sample(noise);
      const double rounded = round(sample);
      if (0.5 - fabs(sample - rounded) <= fabs(sample) * kRelativeDoubt) {
        atomicOr(noise.doubtful, 1);
      }
      samples[drawn + before] = static_cast<u64>(nearest_integer(rounded))
                                << (64 - noise.torus_bits);
    }
    drawn += accepted;
    __syncthreads();
  }
}

}  // namespace

void draw_gaussian_noise(const KeyOrigin& origin, const GaussianNoise& noise, StreamView stream) {
  launch(draw_samples, {noise.glwes, kThreads}, stream, origin.noise_stream(),
         origin.noise_position, noise);
}

}  // namespace fhegpu::kernels
