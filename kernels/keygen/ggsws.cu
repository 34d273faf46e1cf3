#include "kernels/fft/transform.hpp"
#include "kernels/keygen/sampling.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

/// Halves of a word times key bits are exact: at k = 8 and N = 65536 the FFT's error has a standard
/// deviation of 2^-11.
constexpr Limbs kLimbs = Limbs::of(2);

/// The arrays from which the bodies of some GLWE ciphertexts come, by their sizes in values.
struct Sizes {
  size_t masks;
  size_t bodies;
  size_t secret;

  Sizes(const BootstrapShape& shape, size_t ggsws)
      : masks(ggsws * shape.rows() * shape.large_dimension()),
        bodies(ggsws * shape.rows() * shape.polynomial_size),
        secret(shape.large_dimension()) {}

  static size_t spectra(size_t words) { return words / 2 * kLimbs.count; }
};

__global__ void draw_masks(const __grid_constant__ KeySampler sampler, u64 first, size_t count,
                           u64* masks) {
  if (grid_thread() < count) masks[grid_thread()] = sampler.mask(first + grid_thread());
}

/// Writes sum(mask * secret) for one slot of one limb of one GLWE.
__global__ void multiply_by_secret(BootstrapShape shape, const Complex* masks,
                                   const Complex* secret, size_t count, Complex* products) {
  const size_t item = grid_thread();
  if (item >= count) return;
  const u32 polynomial_values = kLimbs.count * shape.slots();
  const u32 dimension = shape.glwe_size - 1;
  masks += item / polynomial_values * dimension * polynomial_values + item % polynomial_values;
  secret += item % shape.slots();  // Its low limb is all of it.
  Complex sum{};
  for (u32 i = 0; i < dimension; ++i) {
    sum = multiply_add(masks[i * polynomial_values], secret[i * polynomial_values], sum);
  }
  products[item] = sum * shape.slots();  // Both factors were scaled for the one inverse transform.
}

/// The bit that a GGSW of the key encrypts.
FHEGPU_DEVICE u64 encrypted_bit(const BootstrapShape& shape, const u64* small_key, size_t ggsw) {
  if (!shape.multi_bit()) return small_key[ggsw];
  u64 pattern = 0;
  for (u32 i = 0; i < shape.grouping; ++i) {
    pattern = 2 * pattern + small_key[ggsw / shape.terms() * shape.grouping + i];
  }
  return pattern == ggsw % shape.terms() ? 1 : 0;
}

/// A thread writes one coefficient of every polynomial of a GLWE.
__global__ void assemble(SecretKeys keys, const __grid_constant__ KeySampler sampler,
                         GgswRange range, const u64* masks, const u64* products) {
  const BootstrapShape& shape = range.target.shape;
  const u32 size = shape.polynomial_size;
  const u32 dimension = shape.glwe_size - 1;
  const auto glwe = static_cast<u32>(grid_thread() / size);
  const auto index = static_cast<u32>(grid_thread() % size);
  const u32 row = glwe % shape.rows();
  const u32 polynomial = row % shape.glwe_size;

  const u64 factor = encrypted_bit(shape, keys.small, range.first + glwe / shape.rows())
                     << shape.gadget.shift(static_cast<int>(row / shape.glwe_size));
  const u64 message = polynomial < dimension ? -factor * keys.large[polynomial * size + index]
                                             : (index == 0 ? factor : 0);
  const u64 noise = sampler.noise(range.first * shape.rows() * size + grid_thread());

  u64* words = range.target.at(glwe / shape.rows(), row * shape.glwe_size) + index;
  for (u32 i = 0; i < dimension; ++i) {
    words[i * size] = masks[(size_t{glwe} * dimension + i) * size + index];
  }
  words[dimension * size] = products[grid_thread()] + message + noise;
}

}  // namespace

size_t ggsw_generation_scratch_bytes(const BootstrapShape& shape, size_t count) {
  const Sizes sizes(shape, count);
  return Scratch::bytes_for<u64>(sizes.masks + sizes.bodies) +
         Scratch::bytes_for<Complex>(Sizes::spectra(sizes.masks + sizes.bodies + sizes.secret));
}

void generate_ggsws(SecretKeys keys, const KeyOrigin& origin, const KeyNoise& noise,
                    const GgswRange& range, const FourierTables& tables, Scratch scratch,
                    StreamView stream) {
  const BootstrapShape& shape = range.target.shape;
  const Sizes before(shape, range.first);
  const Sizes sizes(shape, range.count);
  const KeySampler sampler(origin, noise, bits_of(shape.width), before.bodies);
  // Every size is a multiple of N words, so no array is padded.
  u64* const masks = scratch.take<u64>(sizes.masks);
  u64* const products = scratch.take<u64>(sizes.bodies);
  Complex* const mask_spectra = scratch.take<Complex>(Sizes::spectra(sizes.masks));
  Complex* const product_spectra = scratch.take<Complex>(Sizes::spectra(sizes.bodies));
  Complex* const secret_spectra = scratch.take<Complex>(Sizes::spectra(sizes.secret));

  launch(draw_masks, thread_per_item(sizes.masks), stream, sampler, before.masks, sizes.masks,
         masks);
  forward_transform({masks, sizes.masks}, kLimbs, tables, mask_spectra, stream);
  forward_transform({keys.large, sizes.secret}, kLimbs, tables, secret_spectra, stream);
  launch(multiply_by_secret, thread_per_item(Sizes::spectra(sizes.bodies)), stream, shape,
         mask_spectra, secret_spectra, Sizes::spectra(sizes.bodies), product_spectra);
  inverse_transform(product_spectra, kLimbs, tables, {products, sizes.bodies}, stream);
  launch(assemble, thread_per_item(sizes.bodies), stream, keys, sampler, range, masks, products);
}

}  // namespace fhegpu::kernels
