// The pinned outputs of `exact` and `integer`, as far as the host can compute them. The host has no
// integer bootstrap, so this file has a plain model of that arithmetic, as
// docs/reference/reproducibility.md defines it. tests/gpu/reproducible_test.cpp holds the kernels
// to the same digests.

#include "tests/support/pinned.hpp"

#include <set>

#include "app/backends/library_terms.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"
#include "app/reference/polynomial.hpp"
#include "kernels/bootstrap/tuning.hpp"
#include "kernels/ntt/tables.hpp"
#include "tests/support/catch.hpp"

namespace fhegpu {
namespace {

using kernels::i128;
using kernels::i64;
using Words = std::vector<Word>;

/// The integer bootstrap of one set, by exact products of polynomials over the integers.
class IntegerModel {
 public:
  explicit IntegerModel(const KeyMaterial& keys)
      : keys_(keys),
        set_(keys.parameters()),
        shape_(backends::kernel_set(set_).bootstrap),
        primes_(kernels::ntt::kPrimes, kernels::ntt::kPrimes + shape_.primes),
        word_bits_(8 * static_cast<int>(kernels::bootstrap::StepShape::of(
                                            shape_, {.limbs = {}, .primes = shape_.primes})
                                            .word_bytes)),
        ring_(set_.polynomial_size, set_.pbs.base_log, set_.ggsw_rows()) {}

  /// Returns the number of primes, and the bits of an accumulator's word.
  [[nodiscard]] std::pair<size_t, int> kind() const { return {primes_.size(), word_bits_}; }

  [[nodiscard]] Words rotate(std::span<const Degree> degrees, std::span<const Word> table) const {
    const size_t size = set_.polynomial_size;
    Words accumulator(table.size());
    reference::add_rotated(accumulator, table, size, 2 * size - degrees.back());
    if (word_bits_ == 32) {
      for (Word& word : accumulator) word = kernels::round_to_bits(word, 32) << 32;
    }
    const size_t terms = set_.ggsws_per_step();
    for (size_t step = 0; step < set_.steps(); ++step) {
      Words multiplicand = accumulator;
      if (set_.multi_bit()) {
        std::ranges::fill(accumulator, 0);
      } else {
        for (Word& word : multiplicand) word = -word;
        reference::add_rotated(multiplicand, accumulator, size, degrees[step]);
      }
      for (const i64 p : primes_) {
        Words ggsw(set_.ggsw_words());
        for (size_t index = step * terms; index < (step + 1) * terms; ++index) {
          reference::add_rotated(ggsw, residues_of(keys_.ggsw(index).values(), p), size,
                                 set_.multi_bit() ? degrees[index] : 0);
        }
        add_share(accumulator, multiplicand, ggsw, p);
      }
    }
    return accumulator;
  }

 private:
  static i64 centered(i128 value, i64 p) {
    const auto rest = static_cast<i64>((value % p + p) % p);
    return rest > p / 2 ? rest - p : rest;
  }

  static i64 inverse(i128 value, i64 p) {
    i64 result = 1;
    i64 base = centered(value, p);
    for (i64 exponent = p - 2; exponent > 0; exponent /= 2, base = base * base % p) {
      if (exponent % 2 == 1) result = result * base % p;
    }
    return result;
  }

  /// Returns v / (Q / p) modulo p for each word, where v is the integer nearest to word Q / 2^64.
  /// The rounding's error, word Q - 2^64 v, is the signed low 64 bits of word Q, and p divides Q.
  [[nodiscard]] Words residues_of(std::span<const Word> words, i64 p) const {
    i128 modulus = 1;
    for (const i64 prime : primes_) modulus *= prime;
    const i64 factor = -inverse((modulus / p) << 64, p);
    Words residues(words.size());
    std::ranges::transform(words, residues.begin(), [&](Word word) {
      return centered(i128{static_cast<i64>(word * static_cast<Word>(modulus))} * factor, p);
    });
    return residues;
  }

  /// Adds the word nearest to r / p for each residue r of the external product.
  void add_share(Words& accumulator, const Words& multiplicand, const Words& ggsw, i64 p) const {
    const size_t size = set_.polynomial_size;
    const size_t polynomials = set_.glwe_size();
    std::vector sums(polynomials, ring_.zero());
    for (size_t row = 0; row < set_.ggsw_rows(); ++row) {
      Words digits(size);
      for (size_t i = 0; i < size; ++i) {
        const kernels::PackedDigits<Word, Word> cutter(shape_.pbs, static_cast<kernels::u32>(i));
        digits[i] = cutter.digit(cutter.pack(multiplicand[row % polynomials * size + i]),
                                 static_cast<int>(row / polynomials));
      }
      for (size_t column = 0; column < polynomials; ++column) {
        ring_.add_product(
            sums[column], ring_.transform(digits),
            ring_.transform(std::span(ggsw).subspan((row * polynomials + column) * size, size)));
      }
    }
    for (size_t column = 0; column < polynomials; ++column) {
      Words product(size);  // These sums stay far below 2^63, and so do not wrap.
      ring_.add_to(product, sums[column]);
      for (size_t i = 0; i < size; ++i) {
        const i128 scaled = i128{centered(static_cast<i64>(product[i]), p)} << word_bits_;
        accumulator[column * size + i] += static_cast<Word>((scaled - centered(scaled, p)) / p)
                                          << (kWordBits - word_bits_);
      }
    }
  }

  const KeyMaterial& keys_;
  const Parameters& set_;
  kernels::BootstrapShape shape_;
  std::vector<i64> primes_;
  int word_bits_;
  reference::PolynomialRing ring_;
};

}  // namespace

TEST_CASE("the exact variant gives its pinned words on the host", "[reproducible]") {
  const auto backend = backends::open_backend(GENERATE("cpu", "reference"), {});
  for (const auto& [task, digests] : test::pinned_bootstraps()) {
    INFO(task.keys->parameters().name << " on " << backend->name());
    for (const std::string& digest : test::digests_of_copies(*backend, task, "exact", 2)) {
      CHECK(digest == digests.at("exact"));
    }
  }
}

TEST_CASE("the integer variant's pinned words are those of its definition", "[reproducible]") {
  std::set<std::pair<size_t, int>> kinds;
  for (const auto& [task, digests] : test::pinned_bootstraps()) {
    const Parameters& set = task.keys->parameters();
    INFO(set.name);
    const IntegerModel model(*task.keys);
    kinds.insert(model.kind());
    const DegreeList degrees = reference::switch_modulus(set, task.inputs);
    GlweList rotated(task.count(), set.glwe_words());
    for (size_t item = 0; item < task.count(); ++item) {
      std::ranges::copy(model.rotate(degrees[item], task.tables[item]), rotated[item].begin());
    }
    const LweList outputs = reference::extract(set, rotated);
    CHECK(test::digest_of(outputs.values()) == digests.at("integer"));
    // The model is a bootstrap: its outputs decrypt to the entries of the tables.
    for (size_t item = 0; item < task.count(); ++item) {
      const Word error = reference::phase(outputs[item], task.keys->secrets().large) -
                         reference::noiseless_phase(*task.keys, degrees[item], task.tables[item]);
      CHECK(std::abs(to_turns(error)) < to_turns(set.delta()) / 2);
    }
  }
  // The sets have both widths of the accumulator, and both numbers of primes.
  CHECK(kinds == std::set<std::pair<size_t, int>>{{2, 32}, {2, 64}, {3, 64}});
}

}  // namespace fhegpu
