// Queues a chunk of bootstraps on the fixed-shape kernel: the modulus switch, the keybundles if the
// instance reads stored ones, and then each launch of the blind rotation.

#include "kernels/runtime/launch.hpp"

#include "kernels/bootstrap/chunk.hpp"
#include "kernels/bootstrap/fixed_shape/constants.hpp"
#include "kernels/bootstrap/keybundle/keybundle.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

/// Queues the kernel that writes the chunk's keybundles to `bundles`, and returns the rotation that
/// reads them in place of the key. The keybundles are FFT spectra if the chunk's key has no primes,
/// and NTT residues otherwise.
Rotation with_bundles(const Chunk& chunk, const Settings& settings, std::byte* bundles,
                      StreamView stream) {
  Rotation rotation = chunk.rotation;
  const u32 steps = rotation.shape.steps();
  if (rotation.ntt_key.primes == 0) {
    const FourierBundling work = chunk.bundling(0, steps, reinterpret_cast<Complex*>(bundles));
    fourier_keybundles(work, stream, /*may_vary=*/settings.reproducible == 0);
    return chunk.rotation_by(work);
  }
  auto* const cells = reinterpret_cast<ntt::Cell*>(bundles);
  integer_keybundles(
      {rotation.ntt_key, rotation.ntt_tables, rotation.degrees, rotation.count, steps, cells},
      stream);
  rotation.ntt_key.cells = cells;
  rotation.ggsws_per_ciphertext = steps;
  return rotation;
}

/// Returns the kernel's last parameter, whose type depends on the transform.
const void* constants_of(const fixed_shape::Config& config) {
  static const auto ntt = fixed_shape::NttConstants::of_all_primes();
  static const auto fft = [] {
    std::array<fixed_shape::ColumnTwiddles, kLog2<fixed_shape::kLargestRadix> + 1> by_log_radix{};
    for (u32 bits = 0; bits < by_log_radix.size(); ++bits) {
      by_log_radix[bits] = fixed_shape::ColumnTwiddles::of_radix(1U << bits);
    }
    return by_log_radix;
  }();
  if (config.shape.is_fft()) return &fft.at(exact_log2(config.column_radix));
  return &ntt;
}

}  // namespace

namespace fixed_shape {

ColumnTwiddles ColumnTwiddles::of_radix(u32 radix) {
  ColumnTwiddles twiddles{};
  for (u32 i = 0; i < radix / 2; ++i) twiddles.top[i] = fft::subtree_twiddle(1, i);
  for (u32 i = 0; i < radix / 4; ++i) twiddles.dft[i] = fft::make_twiddle(-2.0L * i / radix);
  for (u32 i = 0; i < radix; ++i) twiddles.untwist[i] = fft::make_twiddle(-0.5L * i / radix);
  return twiddles;
}

NttConstants NttConstants::of_all_primes() {
  NttConstants constants{};
  for (u32 i = 0; i < ntt::kMostPrimes; ++i) {
    constants.of_prime[i] = ntt::UniformConstants::of_prime(i);
  }
  return constants;
}

}  // namespace fixed_shape

void rotate(const FixedPlan& plan, const Chunk& chunk, Scratch scratch, StreamView stream) {
  const fixed_shape::Config& config = plan.config;
  chunk.switch_inputs(stream);
  const Rotation rotation =
      plan.bundle_bytes > 0
          ? with_bundles(chunk, config, plan.take_arrays(chunk.rotation.count, scratch), stream)
          : chunk.rotation;
  // A Wave is the work of one launch, which may be more blocks than the GPU runs at once. A chunk
  // takes one launch, unless it is a split tail (schedule.hpp).
  chunk.for_each_wave(config.ciphertexts, [&](const Wave& wave) {
    const void* const arguments[] = {&rotation, &wave, constants_of(config)};
    launch_kernel(plan.kernel,
                  {.blocks = size_t{wave.subbatches()} * config.cluster_blocks,
                   .threads = config.threads(),
                   .shared_bytes = config.shared_bytes(),
                   .cluster_blocks = config.cluster_blocks},
                  stream, arguments);
  });
}

}  // namespace fhegpu::kernels::bootstrap
