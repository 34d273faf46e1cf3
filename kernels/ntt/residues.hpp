#pragma once

// Arithmetic modulo a prime p just below 2^27 for the integer bootstrap, with no conditional
// subtraction, and the layout of a key that consists of such residues.
//
// A residue is any signed 32-bit integer of its class modulo p. An i32 holds 16 p on either side of
// zero, so sums need no reduction for a long while; butterflies.hpp proves that none overflows.
// Products with constants use Shoup's multiplication, and sums of products of two variables use
// Montgomery's reduction.

#include "kernels/core/portable.hpp"
#include "kernels/core/shapes.hpp"

namespace fhegpu::kernels::ntt {

inline constexpr int kPrimeBits = 27;

/// A prime p with the constants that its arithmetic needs.
struct Prime {
  i32 value;
  i32 negated;   ///< -p. Multiplying by it saves a subtraction.
  u32 inverse;   ///< 1 / p modulo 2^32, for Montgomery's reduction.
  i32 zero = 0;  ///< Always 0, which the compiler cannot know; see add_and_subtract().
};

/// A constant factor for Shoup's multiplication.
struct alignas(8) Factor {
  i32 value;     ///< The factor itself, less than p / 2 in magnitude.
  i32 quotient;  ///< The integer nearest to 2^32 value / p.
};

/// Four residues, which move as one 16-byte vector.
struct alignas(16) Cell {
  static constexpr int kResidues = 4;
  i32 residues[kResidues];
};

/// Loads a cell of a key, which should not push twiddles out of a GPU's L1 cache.
FHEGPU_HOST_DEVICE Cell load_streaming(const Cell* global) {
#ifdef __CUDA_ARCH__
  Cell cell;
  i32(&x)[Cell::kResidues] = cell.residues;
  asm("ld.global.nc.L1::evict_first.v4.s32 {%0, %1, %2, %3}, [%4];"
      : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
      : "l"(global));
  return cell;
#else
  return *global;
#endif
}

/// Returns the floor of a b / 2^32.
FHEGPU_HOST_DEVICE i32 multiply_high(i32 a, i32 b) {
#ifdef __CUDA_ARCH__
  return __mulhi(a, b);
#else
  return static_cast<i32>(i64{a} * b >> 32);
#endif
}

/// Returns a b + sum, in 64 bits.
FHEGPU_HOST_DEVICE i64 multiply_add_wide(i32 a, i32 b, i64 sum) {
#ifdef __CUDA_ARCH__
  // This is one instruction. The compiler would split a chain of mad.wide into products and sums.
  asm("{ .reg .s32 low, high; mov.b64 {low, high}, %0;"
      "mad.lo.cc.s32 low, %1, %2, low; madc.hi.s32 high, %1, %2, high; mov.b64 %0, {low, high}; }"
      : "+l"(sum)
      : "r"(a), "r"(b));
  return sum;
#else
  return i64{a} * b + sum;
#endif
}

/// Returns sum + b w modulo p, by Shoup's multiplication: it subtracts from b w the multiple of p
/// that b w.quotient / 2^32 estimates. The quotient is off by at most 1/2 and |b| <= 2^31, so the
/// estimate of b w / p is off by at most 1/4, and is then rounded down. What is added to `sum` thus
/// lies between -p/4 and 5p/4, for any b. Only the terms wrap, never the result.
FHEGPU_HOST_DEVICE i32 multiply_add(i32 b, Factor w, i32 sum, const Prime& p) {
  const auto multiples = static_cast<u32>(multiply_high(b, w.quotient));
  return static_cast<i32>(
      multiples * static_cast<u32>(p.negated) +
      (static_cast<u32>(b) * static_cast<u32>(w.value) + static_cast<u32>(sum)));
}

/// Returns a congruent residue between -p/4 and 5p/4, like a product. With h = `residue >> 27`, it
/// subtracts h p. That leaves the low 27 bits plus h (2^27 - p), and h is at most 16 in magnitude.
FHEGPU_HOST_DEVICE i32 reduced(i32 residue, const Prime& p) {
  return static_cast<i32>(static_cast<u32>(residue >> kPrimeBits) * static_cast<u32>(p.negated) +
                          static_cast<u32>(residue));
}

/// Returns sum / 2^32 modulo p, by Montgomery's reduction: it subtracts the multiple of p that
/// clears the low 32 bits. The result's magnitude is at most |sum| / 2^32 + p / 2.
FHEGPU_HOST_DEVICE i32 montgomery_reduced(i64 sum, const Prime& p) {
  const auto multiples = static_cast<i32>(static_cast<u32>(sum) * p.inverse);
  return static_cast<i32>(sum >> 32) - multiply_high(multiples, p.value);
}

/// Returns the congruent residue of least magnitude. It divides, so no blind rotation uses it.
FHEGPU_HOST_DEVICE i32 centered(i64 value, const Prime& p) {
  const auto rest = static_cast<i32>(value % p.value);
  if (rest > p.value / 2) return rest - p.value;
  return rest < -p.value / 2 ? rest + p.value : rest;
}

/// A constant fraction of the torus, such as 1 / p, to 64 more bits than a word has. Multiplying by
/// it takes a residue back to the torus. `Word` is u32 or u64.
template <class Word>
struct TorusFraction {
  Word nearest_word;
  i32 rest;       ///< The fraction less that word, in units of 2^-32 of the word's lowest bit.
  i32 fine_rest;  ///< The fraction less both, in units of 2^-64 of that bit.

  /// Returns the fraction times `residue`, as exactly the nearest word, plus `sum`. That has no
  /// bias, which decryption would add up once for each 1 in the secret key. It is also the same for
  /// every residue of a class, though which of them a transform leaves depends on its passes.
  ///
  /// In units of the lowest bit the product is a multiple of 1 / p, and so at least 1 / (2p), over
  /// 2^-28, from a tie. The fraction's error adds at most 2^-34, and the fine product's 2^-32.
  [[nodiscard]] FHEGPU_HOST_DEVICE Word times(i32 residue, Word sum = 0) const {
    // The fine product is at most 2^30 in magnitude, so with half of the lowest bit, which rounds,
    // it fits in 32 unsigned bits.
    constexpr auto kHalf = static_cast<i64>(u64{1} << 63);
    const u64 low = static_cast<u64>(multiply_add_wide(residue, fine_rest, kHalf)) >> 32;
    const Word high = sum + static_cast<Word>(residue) * nearest_word;
    if constexpr (sizeof(Word) == sizeof(u32)) {
      // The last multiply-add has room for the whole word, which saves an addition.
      return static_cast<Word>(multiply_add_wide(residue, rest, u64{high} << 32 | low) >> 32);
    } else {
      return high + static_cast<Word>(multiply_add_wide(residue, rest, low) >> 32);
    }
  }
};

/// A sum of products of cells, slot by slot, which is reduced only once. One factor of each product
/// carries the 2^32 that Montgomery's reduction divides by.
struct CellSum {
  i64 sums[Cell::kResidues] = {};

  /// Returns the sum that reduces to `cell`.
  FHEGPU_HOST_DEVICE static CellSum of(Cell cell) {
    CellSum sum;
    FHEGPU_UNROLL
    for (int i = 0; i < Cell::kResidues; ++i) sum.sums[i] = i64{cell.residues[i]} << 32;
    return sum;
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE CellSum plus_product(Cell a, Cell b) const {
    CellSum sum;
    FHEGPU_UNROLL
    for (int i = 0; i < Cell::kResidues; ++i) {
      sum.sums[i] = multiply_add_wide(a.residues[i], b.residues[i], sums[i]);
    }
    return sum;
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE Cell reduced(const Prime& p) const {
    Cell cell{};
    FHEGPU_UNROLL
    for (int i = 0; i < Cell::kResidues; ++i) cell.residues[i] = montgomery_reduced(sums[i], p);
    return cell;
  }
};

/// A view of GGSWs as spectra modulo each prime, which lie as [ggsw][prime][column][row][slot]. No
/// value exceeds half of its prime in magnitude. KeyScaling says by what the values are scaled.
struct Ggsws {
  Cell* cells = nullptr;
  u32 primes = 0;
  u32 rows = 0;
  u32 columns = 0;
  u32 spectrum_cells = 0;  ///< The cells of one spectrum, N / 4.

  static constexpr Ggsws of(Cell* array, const BootstrapShape& shape, u32 primes) {
    return {array, primes, shape.rows(), shape.glwe_size, shape.polynomial_size / Cell::kResidues};
  }

  /// Returns the number of cells of one GGSW modulo one prime.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 prime_cells() const {
    return columns * rows * spectrum_cells;
  }
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr size_t ggsw_cells() const {
    return size_t{primes} * prime_cells();
  }
  [[nodiscard]] FHEGPU_HOST_DEVICE Cell* at(size_t ggsw, u32 prime = 0) const {
    return cells + ggsw * ggsw_cells() + prime * prime_cells();
  }

  /// Returns a view of the GGSWs from number `first` on.
  [[nodiscard]] Ggsws from(size_t first) const {
    return {at(first), primes, rows, columns, spectrum_cells};
  }
};

}  // namespace fhegpu::kernels::ntt
