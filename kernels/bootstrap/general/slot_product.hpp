#pragma once

// The external product on spectra, for any shape, in the general kernels. A slot is one of a
// spectrum's N/2 complex values, and at each slot s the product is a vector times a matrix:
//
//     product[column][s] = sum over rows of digits[row][s] * G[row][column][s]
//
// multiply_column() reads G as it is stored. multiply_by_bundle() forms G, a multi-bit step's
// keybundle, from the step's `Terms` GGSWs. `Array` is always an OrderedArray of Complex.

#include "kernels/bootstrap/rotation.hpp"

namespace fhegpu::kernels::bootstrap {

/// The values at one slot of the monomials X^degree of a step's `Terms` terms. Term 0 always has
/// degree 0, so its monomial is 1 and is not looked up.
template <int Terms>
class Monomials {
 public:
  /// Looks the monomials up in `roots`, a FourierTables or a SharedRoots.
  template <class Roots>
  FHEGPU_HOST_DEVICE Monomials(const Roots& roots, const u32* degrees, u32 slot) {
    FHEGPU_UNROLL
    for (int term = 1; term < Terms; ++term) values_[term] = roots.monomial(slot, degrees[term]);
  }

  /// Returns one value of the keybundle: the sum of that value of every term, times its monomial.
  [[nodiscard]] FHEGPU_HOST_DEVICE Complex bundle(const Complex (&terms)[Terms]) const {
    Complex sum = terms[0];
    FHEGPU_UNROLL
    for (int term = 1; term < Terms; ++term) sum = multiply_add(terms[term], values_[term], sum);
    return sum;
  }

 private:
  Complex values_[Terms];
};

/// A view of one ciphertext's digits and products at the 2^log_size slots from `first_slot` on,
/// which are the leaves under one node of the FFT's tree. The arrays hold only those slots, and the
/// functions count slots from the first of them.
template <class Array>
struct SpectraPart {
  Array digits;
  Array products;
  u32 ciphertext;  ///< The ciphertext's index within the arrays.
  int log_slots;   ///< log2 of the slots of a whole spectrum.
  u32 first_slot;
  int log_size;

  /// Returns the address of a row's digit at `slot`. Here and in product(), the values from `slot`
  /// up to the next multiple of 8 are contiguous.
  [[nodiscard]] FHEGPU_HOST_DEVICE Complex* digit(const FourierGgsws& key, u32 row,
                                                  u32 slot) const {
    return &digits.in_run(ciphertext * key.rows + row, log_size, slot);
  }
  [[nodiscard]] FHEGPU_HOST_DEVICE Complex* product(const FourierGgsws& key, u32 column,
                                                    u32 slot) const {
    return &products.in_run(ciphertext * key.columns + column, log_size, slot);
  }
};

/// The neighbouring slots that multiply_column() takes at a time.
inline constexpr u32 kSlotsPerRun = 4;

/// Computes one column of the external product with GGSW number `ggsw` of a transposed key, at the
/// kSlotsPerRun slots from `slot` on. `slot` is a multiple of kSlotsPerRun.
template <class Array>
FHEGPU_HOST_DEVICE void multiply_column(const FourierGgsws& key, size_t ggsw, u32 column,
                                        const SpectraPart<Array>& part, u32 slot) {
  using Run = Complex[kSlotsPerRun];
  const Complex* const entries = key.spectrum(ggsw, 0, column) + transposed(part.first_slot + slot);
  const auto load = [&](Run& run, u32 row) {
    FHEGPU_UNROLL
    for (u32 i = 0; i < kSlotsPerRun; ++i) {
      run[i] = load_streaming(entries + (row << part.log_slots) + transposed(i));
    }
  };
  Run sums = {};
  const auto add = [&](const Run& run, u32 row) {
    const Complex* const digits = part.digit(key, row, slot);
    FHEGPU_UNROLL
    for (u32 i = 0; i < kSlotsPerRun; ++i) sums[i] = multiply_add(digits[i], run[i], sums[i]);
  };

  // The key comes from L2 at best, so rows are loaded two at a time to overlap their latency. With
  // an odd number of rows, three are loaded the first time. They are added in order, as in
  // multiply_by_bundle(), so that the two round alike.
  Run first;
  Run second;
  load(first, 0);
  load(second, 1);
  u32 row = 2;
  if (key.rows % 2 == 1) {
    Run third;
    load(third, row++);
    add(first, 0);
    FHEGPU_UNROLL
    for (u32 i = 0; i < kSlotsPerRun; ++i) {
      first[i] = second[i];
      second[i] = third[i];
    }
  }
  for (u32 loaded = row - 2;; loaded = row, row += 2) {
    add(first, loaded);
    add(second, loaded + 1);
    if (row == key.rows) break;
    load(first, row);
    load(second, row + 1);
  }
  Complex* const products = part.product(key, column, slot);
  FHEGPU_UNROLL
  for (u32 i = 0; i < kSlotsPerRun; ++i) products[i] = sums[i];
}

/// Computes all columns of a multi-bit external product at one slot, from a key in natural order.
/// It forms each value of the keybundle as it needs it, and stores none. `ciphertext` counts within
/// the rotation's batch.
template <int Terms, class Array>
FHEGPU_HOST_DEVICE void multiply_by_bundle(const Rotation& rotation, u32 ciphertext, u32 step,
                                           const SpectraPart<Array>& part, u32 slot) {
  // The key comes from L2 at best, so 16 loads are started before the first is used.
  constexpr u32 kAtOnce = 16 / Terms;

  const FourierGgsws& key = rotation.key;
  const Complex* entry = key.spectrum(size_t{step} * Terms, 0, 0) + part.first_slot + slot;
  const u32 term_stride = key.spectra() << part.log_slots;
  const Monomials<Terms> monomials(rotation.fourier, rotation.degrees.of_step(ciphertext, step),
                                   part.first_slot + slot);
  // The spectra of a GGSW lie as [column][row], so one pass over them finishes a column at a time.
  Complex sum{};
  u32 row = 0;
  u32 column = 0;
  for (u32 done = 0; done < key.spectra(); done += kAtOnce) {
    Complex terms[kAtOnce][Terms];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kAtOnce; ++i) {
      FHEGPU_UNROLL
      for (int term = 0; term < Terms; ++term) {
        terms[i][term] = load_streaming(entry + term * term_stride);
      }
      if (done + i + 1 < key.spectra()) entry += 1U << part.log_slots;
    }
    FHEGPU_UNROLL
    for (u32 i = 0; i < kAtOnce; ++i) {
      if (done + i >= key.spectra()) break;
      sum = multiply_add(*part.digit(key, row, slot), monomials.bundle(terms[i]), sum);
      if (++row == key.rows) {
        *part.product(key, column++, slot) = sum;
        sum = {};
        row = 0;
      }
    }
  }
}

}  // namespace fhegpu::kernels::bootstrap
