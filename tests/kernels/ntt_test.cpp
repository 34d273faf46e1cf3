#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <span>

#include "kernels/core/decomposition.hpp"
#include "kernels/ntt/residues.hpp"
#include "kernels/ntt/tables.hpp"
#include "tests/support/catch.hpp"

namespace fhegpu::kernels::ntt {
namespace {

constexpr i32 kLeast = std::numeric_limits<i32>::min();
constexpr i32 kMost = std::numeric_limits<i32>::max();

/// Every residue of at most this magnitude. Its operations fail the test if any could overflow.
struct Bounded {
  i64 most;
};

Bounded in_a_word(i64 most) {
  REQUIRE(most <= kMost);
  return {most};
}

i64 largest_product(const Prime& p) { return i64{p.value} * 5 / 4; }

Bounded reduced(Bounded /*value*/, const Prime& p) { return {largest_product(p)}; }

void butterfly(Bounded& a, Bounded& b, Factor /*w*/, const Prime& p) {
  a = b = in_a_word(a.most + largest_product(p));
}

void add_and_subtract(Bounded& a, Bounded& b, const Prime& /*p*/) {
  a = b = in_a_word(a.most + b.most);
}

void inverse_butterfly(Bounded& a, Bounded& b, Factor /*w*/, const Prime& p) {
  add_and_subtract(a, b, p);
  b = {largest_product(p)};
}

/// The largest magnitude that `pass` leaves, if each of its inputs may have `most`.
template <int Radix, class Pass>
i64 largest_after(i64 most, Pass pass) {
  Bounded x[Radix];
  std::ranges::fill(x, Bounded{most});
  pass(x);
  return std::ranges::max(x, {}, &Bounded::most).most;
}

template <int... Radices>
void check_inverse_passes(const UniformConstants& constants) {
  const Prime& p = constants.prime;
  const i64 between = largest_product(p) << kDoublingsBetweenPasses;
  for (const i64 most :
       {largest_after<Radices>(between, [&](auto& x) { merge(x, constants.top, p); })...}) {
    CHECK(most <= between);
  }
  (largest_after<Radices>(between, [&](auto& x) { merge_root(x, constants.top, p); }), ...);
}

bool is_product_of(i32 result, i64 exact, const Prime& p) {
  return (exact - result) % p.value == 0 && i64{result} * 4 > -i64{p.value} &&
         result <= largest_product(p);
}

/// The whole transform of 256 values, as two passes.
constexpr u32 kSize = 256;
constexpr int kColumnRadix = 64;

std::vector<i32> spectrum_of(std::vector<i32> values, const Factor* twiddles, const Prime& p) {
  for (u32 nodes = 1, half = kSize / 2; half > 0; nodes *= 2, half /= 2) {
    for (u32 pair = 0; pair < kSize / 2; ++pair) {
      const u32 low = pair + pair / half * half;
      butterfly(values[low], values[low + half], twiddles[nodes + pair / half], p);
    }
  }
  return values;
}

/// Adds one prime's share of digits * key to `words`, as the kernel does.
void add_share(const std::vector<i32>& digits, const std::vector<u64>& key, u32 index, u32 primes,
               std::vector<u64>& words) {
  const UniformConstants constants = UniformConstants::of_prime(index);
  const Prime& p = constants.prime;
  const std::vector<Factor> table = Tables::compute(kSize);
  const Factor* const twiddles = Tables(table.data(), kSize).twiddles(index);
  const KeyScaling scaling = KeyScaling::of_prime(index, primes, kSize);
  std::vector<i32> residues(kSize);
  std::ranges::transform(key, residues.begin(), [&](u64 word) { return scaling.residue(word); });
  const std::vector<i32> of_key = spectrum_of(residues, twiddles, p);
  const std::vector<i32> of_digits = spectrum_of(digits, twiddles, p);

  i32 columns[Cell::kResidues][kColumnRadix];
  for (size_t cell = 0; cell < kColumnRadix; ++cell) {
    i32 x[Cell::kResidues];
    for (size_t i = 0; i < Cell::kResidues; ++i) {
      x[i] =
          montgomery_reduced(i64{of_digits[4 * cell + i]} * centered(of_key[4 * cell + i], p), p);
    }
    const size_t mirror = 2 * kColumnRadix - 1 - cell;
    const Factor mirrored[] = {
        {}, twiddles[mirror], twiddles[2 * mirror], twiddles[2 * mirror + 1]};
    merge<kProductDoublings>(x, mirrored, p);
    for (size_t i = 0; i < Cell::kResidues; ++i) columns[i][cell] = x[i];
  }
  for (size_t column = 0; column < Cell::kResidues; ++column) {
    merge_root(columns[column], constants.top, p);
    for (size_t r = 0; r < kColumnRadix; ++r) {
      words[4 * r + column] +=
          constants.to_whole_words[2 * r / kColumnRadix].times(columns[column][r]);
    }
  }
}

}  // namespace

TEST_CASE("products and reductions keep their range at the ends of a word", "[kernels]") {
  for (u32 index = 0; index < kMostPrimes; ++index) {
    const Prime p = UniformConstants::of_prime(index).prime;
    const std::vector<Factor> table = Tables::compute(kLargestSize);
    const Factor* const twiddles = Tables(table.data(), kLargestSize).twiddles(index);
    size_t wrong = 0;
    for (const i32 b :
         {kLeast, kLeast + 1, -p.value, -1, 0, 1, p.value, (1 << kPrimeBits) - 1, kMost}) {
      wrong += is_product_of(reduced(b, p), b, p) ? 0 : 1;
      for (const Factor w : std::span(twiddles, kLargestSize)) {
        wrong += is_product_of(multiply_add(b, w, 0, p), i64{b} * w.value, p) ? 0 : 1;
      }
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("no lazy sum of a transform overflows whatever its inputs", "[kernels]") {
  for (u32 index = 0; index < kMostPrimes; ++index) {
    const UniformConstants constants = UniformConstants::of_prime(index);
    const Prime& p = constants.prime;
    const auto forward = [&](auto& x) { split(x, constants.top, p); };
    static_assert(64 * 64 == kLargestSize);
    CHECK(largest_after<64>(largest_after<64>(p.value - 1, forward), forward) < i64{16} * p.value);

    const i64 in_cell = largest_after<Cell::kResidues>(
        i64{5} * p.value, [&](auto& x) { merge<kProductDoublings>(x, constants.top, p); });
    CHECK(in_cell <= largest_product(p) << kDoublingsBetweenPasses);
    check_inverse_passes<2, 4, 8, 16, 32, 64>(constants);
  }
}

TEST_CASE("the largest keybundles and external products keep their bounds", "[kernels]") {
  for (u32 index = 0; index < kMostPrimes; ++index) {
    const Prime p = UniformConstants::of_prime(index).prime;
    const i32 half = p.value / 2;
    const Cell extremes{{half, -half, half, -half}};
    CellSum bundle = CellSum::of(extremes);
    for (int term = 1; term < 16; ++term) {
      bundle = bundle.plus_product(extremes, {{half, half, half - term, half - term}});
    }
    // Montgomery's reduction adds up to half the prime, depending on the sum's low bits.
    const i32 largest_bundle = p.value / 8 * 9;
    for (const i64 sum : bundle.sums) CHECK(std::abs(sum >> 32) + half + 1 <= largest_bundle);

    const i32 unreduced = 16 * p.value - 1;
    for (const auto& [rows, digit, key] : {std::tuple{kMostRows, unreduced, largest_bundle},
                                           {kMostClassicRows, unreduced, half},
                                           {kMostReducedRows, p.value / 4 * 5, largest_bundle}}) {
      CellSum product;
      for (u32 row = 0; row < rows; ++row) {
        product = product.plus_product({{digit, -digit, digit, -digit}}, {{key, key, -key, -key}});
      }
      for (int i = 0; i < Cell::kResidues; ++i) {
        CHECK(std::abs(product.sums[i] >> 32) + half <= i64{5} * p.value);
        CHECK((product.sums[i] - (i64{product.reduced(p).residues[i]} << 32)) % p.value == 0);
      }
    }
  }
}

TEST_CASE("an integer product is the torus's but for the key's rounding", "[kernels]") {
  constexpr i32 kLargestDigit = 1 << 23;
  std::mt19937_64 random(1);
  std::vector<u64> key(kSize);
  std::ranges::generate(key, random);
  const bool alternates = GENERATE(false, true);
  std::vector<i32> digits(kSize);
  for (i32& digit : digits)
    digit = alternates && random() % 2 == 0 ? kLargestDigit : -kLargestDigit;

  for (const u32 primes : {2, 3}) {
    std::vector<u64> errors(kSize);
    for (u32 index = 0; index < primes; ++index) add_share(digits, key, index, primes, errors);
    for (u32 i = 0; i < kSize; ++i) {
      for (u32 j = 0; j < kSize; ++j) {
        errors[(i + j) % kSize] -=
            static_cast<u64>(i + j < kSize ? digits[i] : -digits[i]) * key[j];
      }
    }
    // A key word moves by at most half a unit of the modulus, and each share is off by under one.
    double unit = 0x1p64;
    for (u32 index = 0; index < primes; ++index) unit /= kPrimes[index];
    const double most = unit / 2 * kSize * kLargestDigit + primes;
    for (const u64 error : errors)
      REQUIRE(std::abs(static_cast<double>(static_cast<i64>(error))) <= most);
  }
}

TEST_CASE("every residue of a class goes to the nearest word of the torus", "[kernels]") {
  std::mt19937_64 random(3);
  for (u32 index = 0; index < kMostPrimes; ++index) {
    const TorusFraction<u32> inverse = UniformConstants::of_prime(index).to_half_words[0];
    const i32 prime = kPrimes[index];
    const auto check_class_of = [&](i64 residue) {
      const i128 scaled = i128{(residue % prime + prime) % prime} << 32;
      const auto nearest = static_cast<u32>((scaled + prime / 2) / prime);
      for (i64 other = residue % prime - i64{15} * prime; other <= kMost; other += prime) {
        REQUIRE(inverse.times(static_cast<i32>(other)) == nearest);
      }
    };
    for (int draw = 0; draw < 1000; ++draw) check_class_of(static_cast<i32>(random()));
    // The two classes nearest to a tie have residue * 2^32 = (p +- 1) / 2 modulo p, and so are plus
    // and minus 2^-33.
    i64 tie = 1;
    for (int bit = 0; bit < 33; ++bit) tie = (tie + tie % 2 * prime) / 2;
    for (const i64 residue : {i64{0}, tie, -tie}) check_class_of(residue);
  }
}

TEST_CASE("packed digits add up to the nearest multiple, with ties both ways", "[kernels]") {
  std::mt19937_64 random(2);
  for (const Gadget gadget : {Gadget{23, 1}, Gadget{15, 2}, Gadget{16, 2}, Gadget{7, 3},
                              Gadget{11, 3}, Gadget{31, 2}, Gadget{7, 9}}) {
    const auto error_of = [&](u64 word, u32 coefficient) {
      const PackedDigits<u64, u64> digits(gadget, coefficient);
      const PackedDigits<u64, u32> in_32_bits(gadget, coefficient);
      u64 sum = 0;
      for (int level = 0; level < gadget.levels; ++level) {
        const i32 digit = digits.digit(digits.pack(word), level);
        if (gadget.bits() <= 32) REQUIRE(in_32_bits.digit(in_32_bits.pack(word), level) == digit);
        sum += static_cast<u64>(digit) << gadget.shift(level);
      }
      return static_cast<i64>(sum - word);
    };
    const i64 half = i64{1} << (gadget.shift(0) - 1);
    for (u32 draw = 0; draw < 100; ++draw) {
      const u64 word = random();
      REQUIRE(std::abs(error_of(word, draw)) <= half);
      REQUIRE(error_of((word & -(2 * half)) + half, draw) == (draw % 2 == 0 ? half : -half));
    }
  }
}

}  // namespace fhegpu::kernels::ntt
