#pragma once

// A blind rotation of any shape, as phases of independent items. The resident and staged kernels
// and the cpu backend differ only in where the arrays live and in who runs the items.

#include "kernels/math/fft_pass.hpp"
#include "kernels/math/rotation.hpp"
#include "kernels/types/footprint.hpp"

namespace fhegpu::kernels {

/// Coefficients j and j + N/2. As X^(N/2) = i, they are one complex number on the torus.
struct alignas(16) Cell {
  u64 low;
  u64 high;
};

/// The state of `count` ciphertexts of a rotation, from ciphertext `first` on.
template <class Order>
struct RotationState {
  u32 first;
  u32 count;
  OrderedArray<Cell, Order> accumulators;  ///< [ciphertext][polynomial][cell]
  OrderedArray<Complex, Order> digits;     ///< [ciphertext][row][slot]
  OrderedArray<Complex, Order> products;   ///< [ciphertext][column][slot]

  /// `memory` has room for `capacity` footprints.
  FHEGPU_HOST_DEVICE static RotationState in(Complex* memory, const Footprint& footprint,
                                             u32 capacity, u32 first, u32 count) {
    Complex* const digits = memory + size_t{capacity} * footprint.accumulator;
    Complex* const products =
        footprint.products_in_accumulator ? memory : digits + size_t{capacity} * footprint.digits;
    return {first, count, {reinterpret_cast<Cell*>(memory)}, {digits}, {products}};
  }
};

/// An item of a phase that deals out each of several polynomials per ciphertext in 2^log_items
/// items.
struct PolynomialItem {
  u32 ciphertext;  ///< Within the state.
  u32 polynomial;  ///< Within the ciphertext.
  u32 index;       ///< Within the polynomial.

  FHEGPU_HOST_DEVICE PolynomialItem(u32 item, u32 polynomials, int log_items)
      : ciphertext((item >> log_items) / polynomials),
        polynomial((item >> log_items) % polynomials),
        index(low_bits(item, log_items)) {}
};

template <class Order>
FHEGPU_HOST_DEVICE void load_accumulators(const Rotation& rotation,
                                          const RotationState<Order>& state, Share share) {
  const BootstrapShape& shape = rotation.shape;
  const u32 cells = state.count * shape.glwe_size * shape.slots();
  for (u32 cell = share.first; cell < cells; cell += share.stride) {
    const PolynomialItem at(cell, shape.glwe_size, rotation.fourier.log_slots());
    const InitialPolynomial initial(rotation, state.first + at.ciphertext, at.polynomial);
    state.accumulators[cell] = {initial[at.index], initial[at.index + shape.slots()]};
  }
}

template <class Order>
FHEGPU_HOST_DEVICE void store_accumulators(const Rotation& rotation,
                                           const RotationState<Order>& state, Share share) {
  const BootstrapShape& shape = rotation.shape;
  const u32 cells = state.count * shape.glwe_size * shape.slots();
  for (u32 cell = share.first; cell < cells; cell += share.stride) {
    const PolynomialItem at(cell, shape.glwe_size, rotation.fourier.log_slots());
    const FinalPolynomial output(rotation, state.first + at.ciphertext, at.polynomial);
    const Cell value = state.accumulators[cell];
    output.store(at.index, value.low);
    output.store(at.index + shape.slots(), value.high);
  }
}

/// Cell `index`, modulo 2N, of the polynomial that starts at `start`. Each wrap is a factor of -i.
template <class Cells>
FHEGPU_HOST_DEVICE Cell wrapped_cell(const Cells& cells, u32 start, int log_slots, u32 index) {
  Cell cell = cells.at(start, low_bits(index, log_slots));
  if ((index >> log_slots & 1) != 0) cell = {cell.high, -cell.low};
  if ((index >> log_slots & 2) != 0) cell = {-cell.low, -cell.high};
  return cell;
}

/// Decomposes what the step multiplies, and takes the digits through the top pass of the FFT.
template <class Order>
FHEGPU_HOST_DEVICE void decompose(const Rotation& rotation, const RotationState<Order>& state,
                                  u32 step, Share share) {
  const BootstrapShape& shape = rotation.shape;
  const int log_slots = rotation.fourier.log_slots();
  const int log_stride = log_slots - kTopBits;
  const u32 items = state.count * shape.rows() << log_stride;
  for (u32 item = share.first; item < items; item += share.stride) {
    const PolynomialItem row(item, shape.rows(), log_stride);
    const int level = static_cast<int>(row.polynomial / shape.glwe_size);
    const u32 source = (row.ciphertext * shape.glwe_size + row.polynomial % shape.glwe_size)
                       << log_slots;

    Cell cells[kTopRadix];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kTopRadix; ++i) {
      cells[i] = state.accumulators.at(source + row.index, i << log_stride);
    }
    if (!shape.multi_bit()) {
      const u32 from = row.index - *rotation.degrees.of_step(state.first + row.ciphertext, step);
      FHEGPU_UNROLL
      for (u32 i = 0; i < kTopRadix; ++i) {
        const Cell rotated =
            wrapped_cell(state.accumulators, source, log_slots, from + (i << log_stride));
        cells[i] = {rotated.low - cells[i].low, rotated.high - cells[i].high};
      }
    }

    Complex x[kTopRadix];
    if (rotation.key.limbs.exact()) {
      FHEGPU_UNROLL
      for (u32 i = 0; i < kTopRadix; ++i) {
        x[i] = {static_cast<double>(balanced_digit(cells[i].low, shape.gadget, level)),
                static_cast<double>(balanced_digit(cells[i].high, shape.gadget, level))};
      }
    } else {
      const SymmetricDigits digit(shape.gadget);
      FHEGPU_UNROLL
      for (u32 i = 0; i < kTopRadix; ++i) {
        x[i] = {static_cast<double>(digit(cells[i].low, level)),
                static_cast<double>(digit(cells[i].high, level))};
      }
    }

    split(x, rotation.fourier.twiddles(1));
    const u32 target = (item >> log_stride << log_slots) + row.index;
    FHEGPU_UNROLL
    for (u32 i = 0; i < kTopRadix; ++i) state.digits.at(target, i << log_stride) = x[i];
  }
}

/// Takes the products through the top pass of the inverse FFT, and into the accumulators. The two
/// arrays may be one if the step replaces the accumulator and the key has one limb.
template <class Order>
FHEGPU_HOST_DEVICE void accumulate(const Rotation& rotation, const RotationState<Order>& state,
                                   Share share) {
  const Limbs limbs = rotation.key.limbs;
  const int log_slots = rotation.fourier.log_slots();
  const int log_stride = log_slots - kTopBits;
  const u32 items = state.count * rotation.shape.glwe_size << log_stride;
  for (u32 item = share.first; item < items; item += share.stride) {
    const u32 polynomial = item >> log_stride;
    const u32 index = low_bits(item, log_stride);
    for (u32 limb = 0; limb < limbs.count; ++limb) {
      const u32 source = ((polynomial * limbs.count + limb) << log_slots) + index;
      Complex x[kTopRadix];
      FHEGPU_UNROLL
      for (u32 i = 0; i < kTopRadix; ++i) x[i] = state.products.at(source, i << log_stride);
      merge(x, rotation.fourier.twiddles(1));

      const bool replaces = rotation.shape.multi_bit() && limb == 0;
      FHEGPU_UNROLL
      for (u32 i = 0; i < kTopRadix; ++i) {
        Cell& cell = state.accumulators.at((polynomial << log_slots) + index, i << log_stride);
        const Cell old = replaces ? Cell{} : cell;
        cell = {old.low + limbs.share(x[i].re, limb), old.high + limbs.share(x[i].im, limb)};
      }
    }
  }
}

}  // namespace fhegpu::kernels
