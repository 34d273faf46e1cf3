#pragma once

#include <type_traits>

#include "kernels/bootstrap/any_shape/footprint.hpp"
#include "kernels/bootstrap/rotation.hpp"
#include "kernels/core/accumulator_words.hpp"
#include "kernels/fft/fft_pass.hpp"

namespace fhegpu::kernels {

/// Coefficients j and j + N/2. As X^(N/2) = i, they are one complex number on the torus.
template <class Word>
struct alignas(2 * sizeof(Word)) Cell {
  Word low;
  Word high;
};

/// Where an item of a phase lies, if each ciphertext has `polynomials` of 2^log_items items each.
struct PolynomialItem {
  u32 ciphertext;  ///< Within the state.
  u32 polynomial;  ///< Within the ciphertext.
  u32 index;       ///< Within the polynomial.

  FHEGPU_HOST_DEVICE PolynomialItem(u32 item, u32 polynomials, int log_items)
      : ciphertext((item >> log_items) / polynomials),
        polynomial((item >> log_items) % polynomials),
        index(low_bits(item, log_items)) {}
};

/// The working arrays of `count` ciphertexts of a rotation, from ciphertext `first` on.
template <class Order, class WordsPolicy = WholeWords>
struct RotationState {
  using Words = WordsPolicy;
  using Cell = kernels::Cell<typename Words::Word>;
  /// Whole cells may share memory with the products, and so take their order.
  static constexpr bool kWholeCells = sizeof(Cell) == sizeof(Complex);
  using CellOrder = std::conditional_t<kWholeCells, Order, LinearOrder>;

  int log_slots;  ///< A constant in the kernels, so that strides are too.
  u32 first;
  u32 count;
  OrderedArray<Cell, CellOrder> accumulators;  ///< [ciphertext][polynomial][cell]
  OrderedArray<Complex, Order> digits;         ///< [ciphertext][row][slot]
  OrderedArray<Complex, Order> products;       ///< [ciphertext][column][slot]

  /// Lays the arrays out in `memory`, which has room for `capacity` footprints.
  FHEGPU_HOST_DEVICE static RotationState in(Complex* memory, const Rotation& rotation,
                                             int log_slots, u32 capacity, u32 first) {
    const Footprint footprint(rotation.shape, rotation.key.limbs);
    auto* const cells = reinterpret_cast<Cell*>(memory);
    auto* const digits =
        reinterpret_cast<Complex*>(cells + CellOrder::place(capacity * footprint.accumulator));
    Complex* const products = footprint.products_in_accumulator
                                  ? memory
                                  : digits + Order::place(capacity * footprint.digits);
    const u32 rest = rotation.count - first;
    return {log_slots, first, rest < capacity ? rest : capacity, {cells}, {digits}, {products}};
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE u32 cells(const Rotation& rotation) const {
    return count * rotation.shape.glwe_size << log_slots;
  }

  /// Cell `index`, modulo 2N, of the polynomial that starts at `start`. Each wrap is a factor of
  /// -i.
  [[nodiscard]] FHEGPU_HOST_DEVICE Cell wrapped_cell(u32 start, u32 index) const {
    Cell cell = accumulators.at(start, low_bits(index, log_slots));
    if ((index >> log_slots & 1) != 0) cell = {cell.high, -cell.low};
    if ((index >> log_slots & 2) != 0) cell = {-cell.low, -cell.high};
    return cell;
  }

  FHEGPU_HOST_DEVICE void load(const Rotation& rotation, Share share) const {
    for (u32 cell = share.first; cell < cells(rotation); cell += share.stride) {
      const PolynomialItem at(cell, rotation.shape.glwe_size, log_slots);
      const InitialPolynomial initial(rotation, first + at.ciphertext, at.polynomial);
      accumulators[cell] = {Words::narrowed(initial[at.index]),
                            Words::narrowed(initial[at.index + (1U << log_slots)])};
    }
  }

  FHEGPU_HOST_DEVICE void store(const Rotation& rotation, Share share) const {
    for (u32 cell = share.first; cell < cells(rotation); cell += share.stride) {
      const PolynomialItem at(cell, rotation.shape.glwe_size, log_slots);
      const FinalPolynomial output(rotation, first + at.ciphertext, at.polynomial);
      const Cell value = accumulators[cell];
      output.store(at.index, Words::widened(value.low));
      output.store(at.index + (1U << log_slots), Words::widened(value.high));
    }
  }
};

}  // namespace fhegpu::kernels
