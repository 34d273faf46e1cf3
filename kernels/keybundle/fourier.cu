#include "kernels/keybundle/keybundle.hpp"
#include "kernels/math/dispatch.hpp"
#include "kernels/math/slot_product.hpp"
#include "kernels/ptx/memory.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

constexpr u32 kThreads = 128;
/// Spectra that share each monomial.
constexpr u32 kSpectra = 2;

/// A thread keeps one slot of all terms of a few spectra in registers for the whole batch, so the
/// key is read once.
template <int Terms>
__global__ __launch_bounds__(kThreads) void bundle_slots(
    FourierGgsws key, const __grid_constant__ FourierTables tables, Degrees degrees, u32 count,
    u32 steps, FourierGgsws bundles) {
  const u32 parts = key.slots / kThreads;
  const auto groups = static_cast<u32>(ceil_div(key.spectra(), kSpectra));
  const u32 slot = blockIdx.x % parts * kThreads + threadIdx.x;
  const u32 step = blockIdx.x / parts / groups;
  const u32 first = blockIdx.x / parts % groups * kSpectra;
  const u32 present = min(kSpectra, key.spectra() - first);

  Complex terms[kSpectra][Terms];
  FHEGPU_UNROLL
  for (u32 term = 0; term < Terms; ++term) {
    const Complex* ggsw = key.spectrum(step * Terms + term, 0, 0) + key.position(slot);
    FHEGPU_UNROLL
    for (u32 i = 0; i < kSpectra; ++i) {
      terms[i][term] = i < present ? ptx::load_once(ggsw + (first + i) * key.slots) : Complex{};
    }
  }
  // Each lane fetches one term's degree, a ciphertext ahead.
  u32 next_degree = degrees.of_step(0, step)[threadIdx.x % Terms];
  for (u32 ciphertext = 0; ciphertext < count; ++ciphertext) {
    u32 step_degrees[Terms];
    FHEGPU_UNROLL
    for (int term = 0; term < Terms; ++term)
      step_degrees[term] = __shfl_sync(~0U, next_degree, term);
    next_degree = degrees.of_step(min(ciphertext + 1, count - 1), step)[threadIdx.x % Terms];
    const Monomials<Terms> monomials(tables, step_degrees, slot);
    Complex* bundle =
        bundles.spectrum(size_t{ciphertext} * steps + step, 0, 0) + bundles.position(slot);
    Complex sums[kSpectra];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kSpectra; ++i) sums[i] = monomials.bundle(terms[i]);
    FHEGPU_UNROLL
    for (u32 i = 0; i < kSpectra; ++i) {
      if (i < present) bundle[(first + i) * key.slots] = sums[i];
    }
  }
}

}  // namespace

void fourier_keybundles(const BootstrapShape& shape, const FourierGgsws& key,
                        const FourierTables& tables, const Degrees& degrees, u32 count,
                        const FourierGgsws& bundles, StreamView stream) {
  const size_t blocks = shape.steps() * ceil_div(key.spectra(), kSpectra) * (key.slots / kThreads);
  with_terms(shape.terms(), [&](auto terms) {
    launch(bundle_slots<terms>, {blocks, kThreads}, stream, key, tables, degrees, count,
           shape.steps(), bundles);
  });
}

}  // namespace fhegpu::kernels
