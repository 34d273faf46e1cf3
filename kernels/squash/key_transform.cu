#include "kernels/fft/transform.hpp"
#include "kernels/runtime/launch.cuh"
#include "kernels/squash/squash.hpp"

namespace fhegpu::kernels::squashing {
namespace {

// A chunk is whole polynomials, so these grids have no threads to spare.
constexpr u32 kThreads = 128;

/// Writes [ggsw][row][polynomial][limb][cell], scaled to cancel the inverse FFT's factor.
__global__ void load_limbs(Layout layout, InputWords words, Complex* cells) {
  const u32 slots = layout.shape.slots();
  const size_t spectrum = grid_thread() / slots;
  const size_t low = spectrum / layout.limb_count() * 2 * slots + grid_thread() % slots;
  const auto limb = static_cast<u32>(spectrum % layout.limb_count());
  cells[grid_thread()] = Complex{layout.limbs.limb(load_wide(words, low), limb),
                                 layout.limbs.limb(load_wide(words, low + slots), limb)} *
                         (1.0 / slots);
}

__global__ void reorder(Layout layout, const Complex* spectra, Complex* key) {
  const BootstrapShape& shape = layout.shape;
  const size_t run = grid_thread() / layout.position_values();
  const auto value = static_cast<u32>(grid_thread() % layout.position_values());
  const u32 level = layout.digit_count() - 1 - value % layout.digit_count();
  const u32 row = level * shape.glwe_size + value % shape.rows() / layout.digit_count();
  const size_t spectrum =
      (run / shape.slots() * shape.rows() + row) * shape.glwe_size * layout.limb_count() +
      value / shape.rows();
  key[grid_thread()] =
      spectra[spectrum * shape.slots() + slot_at(run % shape.slots(), shape.slots())];
}

}  // namespace

void transform_key(const Layout& layout, const u64* source, size_t count,
                   const BootstrapKey& target, Scratch scratch, StreamView stream) {
  const size_t size = count * target.ggsws.ggsw_size();
  auto* const spectra = scratch.take<Complex>(size);
  launch(load_limbs, thread_per_item(size, kThreads), stream, layout, InputWords{source}, spectra);
  forward_transform({spectra, size}, target.fourier, stream);
  launch(reorder, thread_per_item(size, kThreads), stream, layout, spectra, target.ggsws.values);
}

}  // namespace fhegpu::kernels::squashing
