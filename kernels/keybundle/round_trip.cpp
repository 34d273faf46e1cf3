#include "kernels/keybundle/round_trip.hpp"

#include "kernels/bootstrap/modulus_switch.hpp"
#include "kernels/fft/transform.hpp"
#include "kernels/keybundle/streamed.hpp"

namespace fhegpu::kernels {
namespace {

struct Arrays {
  Degrees degrees;
  u32* step_counters;
  Complex* spectra;

  Arrays(const BootstrapShape& shape, size_t count, Scratch& scratch)
      : degrees(scratch.take<u32>(count * Degrees::per_ciphertext(shape)), shape),
        step_counters(scratch.take<u32>(shape.steps())),
        spectra(scratch.take<Complex>(count * shape.steps() * shape.ggsw_words() / 2)) {}
};

}  // namespace

size_t KeybundleRoundTrip::scratch_bytes() const {
  return Scratch::measure([&](Scratch& scratch) { return Arrays(shape, count, scratch); }) +
         from_fourier_scratch_bytes(FourierGgsws::key(nullptr, shape, {}),
                                    size_t{count} * shape.steps());
}

void KeybundleRoundTrip::run(const BootstrapKey& key, LweInputs inputs, u64* bundles,
                             Scratch scratch, StreamView stream) const {
  const Arrays arrays(shape, count, scratch);
  const FourierBundling work{.key = key.ggsws,
                             .tables = key.fourier,
                             .degrees = arrays.degrees,
                             .count = count,
                             .steps = shape.steps(),
                             .bundles = key.ggsws.bundles(arrays.spectra)};
  switch_modulus(shape, {}, inputs, count, arrays.degrees, arrays.step_counters, stream);
  if (key.ggsws.order == SlotOrder::kInterleaved) {
    stream_keybundles(work, multiprocessors, arrays.step_counters, stream);
  } else {
    fourier_keybundles(work, stream);
  }
  from_fourier(work.bundles, size_t{count} * shape.steps(), {bundles, shape}, key.fourier, scratch,
               stream);
}

}  // namespace fhegpu::kernels
