#include <algorithm>

#include "kernels/bootstrap/any_shape/slot_product.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/host/operations.hpp"
#include "kernels/host/transform.hpp"

namespace fhegpu::kernels::host {

namespace {

/// One spectrum of one step's bundle.
template <int Terms>
std::vector<Complex> bundle_spectrum(const BootstrapKey& key, const u32* degrees, u32 step, u32 row,
                                     u32 column) {
  const FourierGgsws& ggsws = key.ggsws;
  std::vector<Complex> spectrum(ggsws.slots);
  for (u32 slot = 0; slot < ggsws.slots; ++slot) {
    Complex terms[Terms];
    for (int term = 0; term < Terms; ++term) {
      terms[term] = ggsws.spectrum(step * Terms + term, row, column)[ggsws.position(slot)];
    }
    spectrum[slot] = Monomials<Terms>(key.fourier, degrees, slot).bundle(terms);
  }
  return spectrum;
}

/// Calls write(the step's degrees, step, polynomial, its words) for every polynomial of every
/// bundle.
template <class Write>
void for_each_polynomial(Threads threads, LweInputs inputs, size_t count,
                         const CoefficientGgsws<u64>& bundles, Write write) {
  const BootstrapShape& shape = bundles.shape;
  std::vector<u32> values(count * Degrees::per_ciphertext(shape));
  const Degrees degrees(values.data(), shape);
  switch_modulus(shape, {}, inputs, count, degrees);
  threads.for_each(shape.steps(), [&](size_t index) {
    const auto step = static_cast<u32>(index);
    for (u32 polynomial = 0; polynomial < shape.rows() * shape.glwe_size; ++polynomial) {
      for (size_t c = 0; c < count; ++c) {
        write(degrees.of_step(c, step), step, polynomial,
              bundles.at(c * shape.steps() + step, polynomial));
      }
    }
  });
}

}  // namespace

void keybundles(Threads threads, const u64* key, LweInputs inputs, size_t count,
                const CoefficientGgsws<u64>& bundles) {
  const CoefficientGgsws<const u64> ggsws{key, bundles.shape};
  const u32 size = bundles.shape.polynomial_size;
  const u32 terms = bundles.shape.terms();
  const auto write = [&](const u32* degrees, u32 step, u32 polynomial, u64* words) {
    std::fill_n(words, size, 0);
    for (u32 term = 0; term < terms; ++term) {
      const u64* const source = ggsws.at(step * terms + term, polynomial);
      const u32 degree = degrees[term];
      for (u32 i = 0; i < size; ++i) words[i] += negacyclic_at(source, size, i - degree);
    }
  };
  for_each_polynomial(threads, inputs, count, bundles, write);
}

void keybundles(Threads threads, const BootstrapKey& key, LweInputs inputs, size_t count,
                const CoefficientGgsws<u64>& bundles) {
  const BootstrapShape& shape = bundles.shape;
  const auto write = [&](const u32* degrees, u32 step, u32 polynomial, u64* words) {
    std::vector<Complex> values = with_terms(shape.terms(), [&](auto terms) {
      return bundle_spectrum<terms>(key, degrees, step, polynomial / shape.glwe_size,
                                    polynomial % shape.glwe_size);
    });
    transform(Direction::kInverse, values, key.fourier.log_slots(), key.fourier);
    for (u32 i = 0; i < shape.slots(); ++i) {
      words[i] = scaled_to_word(values[i].re);
      words[i + shape.slots()] = scaled_to_word(values[i].im);
    }
  };
  for_each_polynomial(threads, inputs, count, bundles, write);
}

}  // namespace fhegpu::kernels::host
