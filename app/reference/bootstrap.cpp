// In this file `AnyWord` is Word or Torus128, and `Key` is the matching KeyMaterial or
// SquashingKey.

#include "app/reference/bootstrap.hpp"

#include <algorithm>

#include "app/model/host.hpp"
#include "app/reference/keybundle.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"
#include "app/reference/products.hpp"

namespace fhegpu::reference {
namespace {

/// The bytes of the bootstrap key that are made at a time. Each such part serves the whole batch
/// before it is dropped, so the key is made once and never stored whole.
constexpr size_t kWindowBytes = size_t{16} << 20;

/// Runs one CMUX, which multiplies the accumulator by X^degree if the GGSW encrypts 1, and leaves
/// its message as it is if the GGSW encrypts 0. With x for the external product:
///
///     accumulator += ggsw x (accumulator * X^degree - accumulator)
///
/// An implementation may declare that it multiplies by the monomial afterwards:
///
///     accumulator += (ggsw x accumulator) * (X^degree - 1)
template <class AnyWord>
void classic_step(const PolynomialRing& ring, const Parameters& set, const Spectra& ggsw,
                  Degree degree, std::span<AnyWord> accumulator) {
  std::vector<AnyWord> change(accumulator.size());
  if (set.rotates_after_product()) {
    add_external_product<AnyWord>(ring, set, ggsw, accumulator, change);
    std::ranges::transform(accumulator, change, accumulator.begin(), std::minus{});
    return add_rotated<AnyWord>(accumulator, change, set.polynomial_size, degree);
  }
  std::ranges::transform(accumulator, change.begin(), std::negate{});
  add_rotated<AnyWord>(change, accumulator, set.polynomial_size, degree);
  add_external_product<AnyWord>(ring, set, ggsw, change, accumulator);
}

/// Runs one multi-bit step, which replaces the accumulator by its external product with the
/// keybundle.
template <class AnyWord>
void multi_bit_step(const PolynomialRing& ring, const Parameters& set,
                    const Rows<AnyWord, GgswKind>& bundle, std::span<AnyWord> accumulator) {
  std::vector<AnyWord> product(accumulator.size());
  add_external_product<AnyWord>(ring, set, transform(ring, set, bundle), accumulator, product);
  std::ranges::copy(product, accumulator.begin());
}

/// Implements blind_rotate() for either torus. Each accumulator is first multiplied by X^-b, where
/// b is the body's degree, and then passes through the steps. The outer loop is over parts of the
/// key, and the ciphertexts run in parallel within each part.
template <class Key, class AnyWord>
Rows<AnyWord, GlweKind> rotate(const Key& keys, const DegreeList& degrees,
                               const Rows<AnyWord, GlweKind>& accumulators, size_t first_step,
                               GroupOrder order) {
  const Parameters& set = keys.parameters();
  const PolynomialRing ring = ring_for_digits(set, set.ggsw_rows(), kBitsOf<AnyWord>);
  Rows<AnyWord, GlweKind> rotated(degrees.count(), set.glwe_words());
  for (size_t c = 0; c < degrees.count(); ++c) {
    add_rotated<AnyWord>(rotated[c], accumulators[c], set.polynomial_size,
                         2 * set.polynomial_size - degrees[c].back());
  }

  const size_t terms = set.ggsws_per_step();
  const size_t steps = (degrees.width() - 1) / terms;
  const size_t window =
      std::max<size_t>(1, kWindowBytes / (terms * set.ggsw_words() * sizeof(AnyWord)));
  const bool backward = set.multi_bit() && order == GroupOrder::kBackward;
  for (size_t done = 0; done < steps; done += window) {
    const size_t count = std::min(window, steps - done);
    const size_t start = backward ? steps - done - count : done;
    const auto ggsws = step_ggsws(keys, first_step + start, count);
    // A classic step's GGSW is the same for every ciphertext, so it is transformed once. A
    // keybundle depends on the ciphertext's degrees.
    std::vector<Spectra> spectra(set.multi_bit() ? 0 : count);
    parallel_for(spectra.size(), [&](size_t i) { spectra[i] = transform(ring, set, ggsws[i]); });

    parallel_for(degrees.count(), [&](size_t c) {
      for (size_t turn = 0; turn < count; ++turn) {
        const size_t i = backward ? count - 1 - turn : turn;
        const auto step_degrees = degrees[c].subspan((start + i) * terms, terms);
        if (set.multi_bit()) {
          const auto step_terms = std::span(ggsws).subspan(i * terms, terms);
          multi_bit_step(ring, set, keybundle<AnyWord>(set, step_terms, step_degrees), rotated[c]);
        } else {
          classic_step(ring, set, spectra[i], step_degrees[0], rotated[c]);
        }
      }
    });
  }
  return rotated;
}

/// Returns the trivial GLWE whose body has a box of N / boxes coefficients with the value
/// word_of(m) for each m below `boxes`. Box m is centered on coefficient m N / boxes, so that a
/// phase with noise of either sign still falls into it. The lower half of box 0 wraps around to the
/// end, negated.
template <class AnyWord>
std::vector<AnyWord> table_of_boxes(const Parameters& set, size_t boxes,
                                    const std::function<AnyWord(Word)>& word_of) {
  const size_t size = set.polynomial_size;
  const size_t box = size / boxes;
  std::vector<AnyWord> body(size);
  for (size_t i = 0; i < size; ++i) body[i] = word_of(i / box);
  std::vector<AnyWord> table(set.glwe_words());
  add_rotated<AnyWord>(std::span(table).last(size), body, size, 2 * size - box / 2);
  return table;
}

/// Implements noiseless_phase() for either torus.
template <class Key, class AnyWord>
AnyWord phase_after_rotation(const Key& keys, std::span<const Degree> degrees,
                             std::span<const AnyWord> table) {
  const Parameters& set = keys.parameters();
  std::vector<AnyWord> rotated(table.size());
  add_rotated<AnyWord>(rotated, table, set.polynomial_size,
                       total_rotation(set, degrees, keys.secrets().small));
  std::vector<AnyWord> lwe(set.large_dimension() + 1);
  extract_at(rotated, set.polynomial_size, 0, std::span(lwe));
  return phase(lwe, keys.secrets().large);
}

}  // namespace

std::vector<Word> lookup_table(const Parameters& set, const std::function<Word(Word)>& function) {
  return table_of_boxes<Word>(set, set.plaintext_modulus(),
                              [&](Word m) { return function(m) * set.delta(); });
}

std::vector<Word> decompression_table(const Parameters& set) {
  return table_of_boxes<Word>(set, set.message_modulus, [&](Word m) { return m * set.delta(); });
}

std::vector<Torus128> squashing_table(const Parameters& set) {
  return table_of_boxes<Torus128>(set, set.plaintext_modulus(),
                                  [&](Word m) { return Torus128{m * set.delta()} << kWordBits; });
}

GlweList blind_rotate(const KeyMaterial& keys, const DegreeList& degrees,
                      const GlweList& accumulators, size_t first_step, GroupOrder order) {
  return rotate(keys, degrees, accumulators, first_step, order);
}

GlweList128 blind_rotate(const SquashingKey& key, const DegreeList& degrees,
                         const GlweList128& accumulators, size_t first_step) {
  return rotate(key, degrees, accumulators, first_step, GroupOrder::kForward);
}

LweList extract(const Parameters& set, const GlweList& glwes, size_t functions) {
  LweList lwes(functions * glwes.count(), set.large_dimension() + 1);
  for (size_t row = 0; row < lwes.count(); ++row) {
    extract_at(glwes[row % glwes.count()], set.polynomial_size,
               row / glwes.count() * set.function_stride(functions), lwes[row]);
  }
  return lwes;
}

LweList bootstrap(const KeyMaterial& keys, const LweList& inputs, const GlweList& tables,
                  GroupOrder order) {
  const Parameters& set = keys.parameters();
  return extract(set, blind_rotate(keys, switch_modulus(set, inputs), tables, 0, order));
}

LweList128 squash(const SquashingKey& key, const LweList& inputs) {
  const Parameters& set = key.parameters();
  const GlweList128 table(squashing_table(set), set.glwe_words());
  const GlweList128 rotated = blind_rotate(key, switch_modulus(set, inputs),
                                           table.select(std::vector<size_t>(inputs.count())));
  LweList128 lwes(inputs.count(), set.large_dimension() + 1);
  for (size_t c = 0; c < lwes.count(); ++c) extract_at(rotated[c], set.polynomial_size, 0, lwes[c]);
  return lwes;
}

Word noiseless_phase(const KeyMaterial& keys, std::span<const Degree> degrees,
                     std::span<const Word> table) {
  return phase_after_rotation(keys, degrees, table);
}

Torus128 noiseless_phase(const SquashingKey& key, std::span<const Degree> degrees,
                         std::span<const Torus128> table) {
  return phase_after_rotation(key, degrees, table);
}

}  // namespace fhegpu::reference
