#include "app/reference/bootstrap.hpp"

#include <algorithm>

#include "app/model/parallel.hpp"
#include "app/reference/decomposition.hpp"
#include "app/reference/keybundle.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"
#include "app/reference/polynomial.hpp"

namespace fhegpu::reference {
namespace {

using Spectra = std::vector<PolynomialRing::Spectrum>;

/// The key is made this much at a time, and serves the whole batch.
constexpr size_t kWindowBytes = size_t{16} << 20;

Spectra transform(const PolynomialRing& ring, const Parameters& set, const Ggsw& ggsw) {
  Spectra spectra;
  for (size_t start = 0; start < set.ggsw_words(); start += set.polynomial_size) {
    spectra.push_back(ring.transform(ggsw.values().subspan(start, set.polynomial_size)));
  }
  return spectra;
}

/// sum += ggsw x glwe
void add_external_product(const PolynomialRing& ring, const Parameters& set, const Spectra& ggsw,
                          std::span<const Word> glwe, std::span<Word> sum) {
  const size_t size = set.polynomial_size;
  std::vector<Word> digits(set.pbs.levels);
  std::vector<Word> digit_polynomials(set.ggsw_rows() * size);
  for (size_t i = 0; i < glwe.size(); ++i) {
    decompose(glwe[i], set.pbs, digits);
    for (size_t level = 0; level < digits.size(); ++level) {
      digit_polynomials[level * glwe.size() + i] = digits[level];
    }
  }

  Spectra columns(set.glwe_size(), ring.zero());
  for (size_t row = 0; row < set.ggsw_rows(); ++row) {
    const auto spectrum = ring.transform(std::span(digit_polynomials).subspan(row * size, size));
    for (size_t column = 0; column < columns.size(); ++column) {
      ring.add_product(columns[column], spectrum, ggsw[row * columns.size() + column]);
    }
  }
  for (size_t column = 0; column < columns.size(); ++column) {
    ring.add_to(sum.subspan(column * size, size), std::move(columns[column]));
  }
}

/// accumulator += ggsw x (accumulator * X^degree - accumulator)
void classic_step(const PolynomialRing& ring, const Parameters& set, const Spectra& ggsw,
                  Degree degree, std::span<Word> accumulator) {
  std::vector<Word> change(accumulator.size());
  std::ranges::transform(accumulator, change.begin(), std::negate{});
  add_rotated(change, accumulator, set.polynomial_size, degree);
  add_external_product(ring, set, ggsw, change, accumulator);
}

/// accumulator = bundle x accumulator
void multi_bit_step(const PolynomialRing& ring, const Parameters& set, const Ggsw& bundle,
                    std::span<Word> accumulator) {
  std::vector<Word> product(accumulator.size());
  add_external_product(ring, set, transform(ring, set, bundle), accumulator, product);
  std::ranges::copy(product, accumulator.begin());
}

void extract_one(const Parameters& set, std::span<const Word> glwe, std::span<Word> lwe) {
  const size_t size = set.polynomial_size;
  for (size_t start = 0; start < set.large_dimension(); start += size) {
    lwe[start] = glwe[start];
    for (size_t i = 1; i < size; ++i) lwe[start + i] = -glwe[start + size - i];
  }
  lwe.back() = glwe[set.large_dimension()];
}

}  // namespace

std::vector<Word> lookup_table(const Parameters& set, const std::function<Word(Word)>& function) {
  const size_t size = set.polynomial_size;
  const size_t box = size / set.plaintext_modulus();
  std::vector<Word> boxes(size);
  for (size_t i = 0; i < size; ++i) boxes[i] = function(i / box) * set.delta();
  std::vector<Word> table(set.glwe_words());
  add_rotated(std::span(table).last(size), boxes, size, 2 * size - box / 2);
  return table;
}

GlweList blind_rotate(const KeyMaterial& keys, const DegreeList& degrees,
                      const GlweList& accumulators, size_t first_step, GroupOrder order) {
  const Parameters& set = keys.parameters();
  const int digit_bits = set.pbs.base_log - (set.pbs.digits == Digits::kUnsigned ? 0 : 1);
  const PolynomialRing ring(set.polynomial_size, digit_bits, set.ggsw_rows());
  GlweList rotated(degrees.count(), set.glwe_words());
  for (size_t c = 0; c < degrees.count(); ++c) {
    add_rotated(rotated[c], accumulators[c], set.polynomial_size,
                2 * set.polynomial_size - degrees[c].back());
  }

  const size_t terms = set.ggsws_per_step();
  const size_t steps = (degrees.width() - 1) / terms;
  const size_t window =
      std::max<size_t>(1, kWindowBytes / (terms * set.ggsw_words() * sizeof(Word)));
  const bool backward = set.multi_bit() && order == GroupOrder::kBackward;
  for (size_t done = 0; done < steps; done += window) {
    const size_t count = std::min(window, steps - done);
    const size_t start = backward ? steps - done - count : done;
    const std::vector<Ggsw> ggsws = step_ggsws(keys, first_step + start, count);
    std::vector<Spectra> spectra(set.multi_bit() ? 0 : count);
    parallel_for(spectra.size(), [&](size_t i) { spectra[i] = transform(ring, set, ggsws[i]); });

    parallel_for(degrees.count(), [&](size_t c) {
      for (size_t turn = 0; turn < count; ++turn) {
        const size_t i = backward ? count - 1 - turn : turn;
        const auto step_degrees = degrees[c].subspan((start + i) * terms, terms);
        if (set.multi_bit()) {
          const auto step_terms = std::span(ggsws).subspan(i * terms, terms);
          multi_bit_step(ring, set, keybundle(set, step_terms, step_degrees), rotated[c]);
        } else {
          classic_step(ring, set, spectra[i], step_degrees[0], rotated[c]);
        }
      }
    });
  }
  return rotated;
}

LweList extract(const Parameters& set, const GlweList& glwes) {
  LweList lwes(glwes.count(), set.large_dimension() + 1);
  for (size_t c = 0; c < glwes.count(); ++c) extract_one(set, glwes[c], lwes[c]);
  return lwes;
}

LweList bootstrap(const KeyMaterial& keys, const LweList& inputs, const GlweList& tables,
                  GroupOrder order) {
  const Parameters& set = keys.parameters();
  return extract(set, blind_rotate(keys, switch_modulus(set, inputs), tables, 0, order));
}

Word noiseless_phase(const KeyMaterial& keys, std::span<const Degree> degrees,
                     std::span<const Word> table) {
  const Parameters& set = keys.parameters();
  std::vector<Word> rotated(table.size());
  add_rotated(rotated, table, set.polynomial_size,
              total_rotation(set, degrees, keys.secrets().small));
  std::vector<Word> lwe(set.large_dimension() + 1);
  extract_one(set, rotated, lwe);
  return phase(lwe, keys.secrets().large);
}

}  // namespace fhegpu::reference
