#include "app/backends/cpu/operations.hpp"
#include "app/model/parallel.hpp"
#include "kernels/math/dispatch.hpp"
#include "kernels/rotation/slot_product.hpp"

namespace fhegpu::cpu {

using namespace kernels;

namespace {

/// One spectrum of one step's bundle.
template <int Terms>
std::vector<Complex> bundle_spectrum(const FourierKey& key, const u32* degrees, u32 step, u32 row,
                                     u32 column) {
  const FourierGgsws& ggsws = key.ggsws();
  std::vector<Complex> spectrum(ggsws.slots);
  for (u32 slot = 0; slot < ggsws.slots; ++slot) {
    Complex terms[Terms];
    for (int term = 0; term < Terms; ++term) {
      terms[term] = ggsws.spectrum(step * Terms + term, row, column)[ggsws.position(slot)];
    }
    spectrum[slot] = Monomials<Terms>(key.tables(), degrees, slot).bundle(terms);
  }
  return spectrum;
}

/// Calls write(ciphertext, step, polynomial, its words) for every polynomial of every bundle.
template <class Write>
void for_each_polynomial(size_t count, const CoefficientGgsws<Word>& bundles, Write write) {
  const BootstrapShape& shape = bundles.shape;
  parallel_for(shape.steps(), [&](size_t step) {
    for (u32 polynomial = 0; polynomial < shape.rows() * shape.glwe_size; ++polynomial) {
      for (size_t c = 0; c < count; ++c) {
        write(c, static_cast<u32>(step), polynomial,
              bundles.at(c * shape.steps() + step, polynomial));
      }
    }
  });
}

}  // namespace

void keybundles(const CoefficientGgsws<const Word>& key, const Degrees& degrees, size_t count,
                const CoefficientGgsws<Word>& bundles) {
  const u32 size = key.shape.polynomial_size;
  for_each_polynomial(count, bundles, [&](size_t c, u32 step, u32 polynomial, Word* words) {
    std::fill_n(words, size, 0);
    for (u32 term = 0; term < degrees.terms; ++term) {
      const Word* const source = key.at(step * degrees.terms + term, polynomial);
      const u32 degree = degrees.of_step(c, step)[term];
      for (u32 i = 0; i < size; ++i) words[i] += negacyclic_at(source, size, i - degree);
    }
  });
}

void keybundles(const FourierKey& key, const Degrees& degrees, size_t count,
                const CoefficientGgsws<Word>& bundles) {
  const BootstrapShape& shape = bundles.shape;
  for_each_polynomial(count, bundles, [&](size_t c, u32 step, u32 polynomial, Word* words) {
    std::vector<Complex> values = with_terms(shape.terms(), [&](auto terms) {
      return bundle_spectrum<terms>(key, degrees.of_step(c, step), step,
                                    polynomial / shape.glwe_size, polynomial % shape.glwe_size);
    });
    transform(Direction::kInverse, values, key.tables().log_slots(), key.tables());
    for (u32 i = 0; i < shape.slots(); ++i) {
      words[i] = ticks_to_word(values[i].re);
      words[i + shape.slots()] = ticks_to_word(values[i].im);
    }
  });
}

}  // namespace fhegpu::cpu
