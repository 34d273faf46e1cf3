#pragma once

// What the latency and the throughput kernels share besides their FFT: the accumulator, which stays
// in registers for the whole blind rotation, and the order of the external product's sum.

#include "kernels/bootstrap/rotation.hpp"
#include "kernels/core/decomposition.hpp"
#include "kernels/core/device_limits.hpp"
#include "kernels/core/warp.cuh"
#include "kernels/ptx/memory.cuh"
#include "kernels/ptx/synchronization.cuh"

namespace fhegpu::kernels::bootstrap {

/// One polynomial of an external product at one slot. All kernels that promise the same words must
/// round its sum alike: first comes the term of the same polynomial's digits, and then the other's.
class SlotProduct {
 public:
  SlotProduct() = default;
  /// `diagonal` is the GGSW's value in the polynomial's own row and column.
  FHEGPU_DEVICE SlotProduct(Complex own_digits, Complex diagonal) : first_(own_digits * diagonal) {}

  [[nodiscard]] FHEGPU_DEVICE Complex plus(Complex other_digits, Complex off_diagonal) const {
    return multiply_add(other_digits, off_diagonal, first_);
  }

 private:
  Complex first_;
};

/// Replaces slot `k` of each ciphertext's mask and body in `x` by their external product. `ggsw`
/// points to that slot of a GGSW whose four spectra lie `Pitch` apart, as [column][row].
template <u32 Pitch, int Count, int Radix>
FHEGPU_DEVICE void multiply_slot(Complex (&x)[Count][Radix], int k, const Complex* ggsw) {
  const Complex key[] = {ggsw[0], ggsw[Pitch], ggsw[2 * Pitch], ggsw[3 * Pitch]};
  FHEGPU_UNROLL
  for (int p = 0; p < Count; p += 2) {
    const Complex mask = x[p][k];
    const Complex body = x[p + 1][k];
    x[p][k] = SlotProduct(mask, key[0]).plus(body, key[1]);
    x[p + 1][k] = SlotProduct(body, key[3]).plus(mask, key[2]);
  }
}

/// One polynomial of an accumulator in shared memory, where a CMUX rotates it. Coefficient 32 m + j
/// lies at words[j][m]. Each line runs on for seven words past N, with the negatives of its first
/// ones, so that any eight words that follow each other in a rotation lie side by side. Its odd
/// length keeps the lines in different banks.
struct Window {
  static constexpr u32 kLine = tuned::kPolynomialSize / 32;
  static constexpr u32 kPitch = kLine + 7;

  u32 words[32 * kPitch];
};

/// A thread's share of the `Count` polynomials, 1, 2 or 4, that a group of four warps keeps as
/// 32-bit words. A cell is the two coefficients c and c + N/2 (fft/butterflies.hpp). The thread has
/// these cells of one polynomial, which the functions below name by their offset, 32 r + 8 h:
///
///     256 (lane % 4) + first_column() + 32 r + 8 h        for r below 8 and h below `Count`
///
/// Those are `Count` columns of a QuadFft. With a `Count` of 4 they are also two columns of a
/// Radix16Fft, whose offsets are 16 r + 8 c.
template <int Count>
class Accumulator {
 public:
  /// Returns which of the thread block's polynomials a warp has a share of, counting through the
  /// groups.
  FHEGPU_DEVICE static u32 polynomial_of(u32 warp) { return warp / kWarps; }
  FHEGPU_DEVICE static u32 first_column() {
    return threadIdx.x / kWarpSize % kWarps * 8 * Count + lane() / 4;
  }

  FHEGPU_DEVICE Accumulator(const InitialPolynomial& initial, int base_log)
      : digit_(base_log, first_column()) {
    for_each_cell([&](int offset) {
      cell(offset) = {HalfWords::narrowed(initial[first_cell() + offset]),
                      HalfWords::narrowed(initial[first_cell() + offset + tuned::kSlots])};
    });
  }

  FHEGPU_DEVICE void store(const FinalPolynomial& output) {
    for_each_cell([&](int offset) {
      output.store(first_cell() + offset, HalfWords::widened(cell(offset).x));
      output.store(first_cell() + offset + tuned::kSlots, HalfWords::widened(cell(offset).y));
    });
  }

  /// Returns the one digit of each of a cell's two words, as an input of the FFT.
  FHEGPU_DEVICE Complex digits(int offset) { return digits_of(cell(offset)); }

  /// Rounds an output of the inverse FFT to the torus, and makes it the cell. add() adds it
  /// instead.
  FHEGPU_DEVICE void set(int offset, Complex scaled) {
    cell(offset) = {scaled_to_half_word(scaled.re), scaled_to_half_word(scaled.im)};
  }

  FHEGPU_DEVICE void add(int offset, Complex scaled) {
    cell(offset).x += scaled_to_half_word(scaled.re);
    cell(offset).y += scaled_to_half_word(scaled.im);
  }

  FHEGPU_DEVICE void write(Window& window, int offset) {
    u32* const word = window.words + first_column() * Window::kPitch + lane() % 4 * 8 +
                      (offset % 32 * Window::kPitch + offset / 32);
    word[0] = cell(offset).x;
    word[Window::kLine / 2] = cell(offset).y;
    if (offset / 32 < 7)
      ptx::store_shared_if(lane() % 4 == 0, word + Window::kLine, -cell(offset).x);
  }

  FHEGPU_DEVICE void write(Window& window) {
    for_each_cell([&](int offset) { write(window, offset); });
  }

  /// Where a window has this thread's words of the polynomial times X^degree, and with which signs.
  /// Both are given for r = 0, as [h][half of the cell].
  struct Sources {
    u32 positions[Count][2];
    u32 signs[Count][2];

    FHEGPU_DEVICE explicit Sources(u32 degree) {
      FHEGPU_UNROLL
      for (u32 i = 0; i < 2 * Count; ++i) {
        const u32 from = first_cell() + i / 2 * 8 + i % 2 * tuned::kSlots - degree;
        positions[i / 2][i % 2] = from % 32 * Window::kPitch + from / 32 % Window::kLine;
        // If it saw that this is 1 or -1, the compiler would turn each product into two
        // instructions.
        signs[i / 2][i % 2] = ptx::opaque((from & tuned::kPolynomialSize) != 0 ? ~0U : 1U);
      }
    }
  };

  /// Returns the digits of a cell of polynomial * X^degree - polynomial, which a CMUX multiplies.
  /// All of the polynomial's threads must have written to the window.
  FHEGPU_DEVICE Complex rotation_digits(const Window& window, const Sources& sources, int offset) {
    const auto rotated = [&](int half) {
      const int h = offset % 32 / 8;
      return sources.signs[h][half] * (window.words + sources.positions[h][half])[offset / 32];
    };
    return digits_of({rotated(0) - cell(offset).x, rotated(1) - cell(offset).y});
  }

 private:
  /// The warps that share one polynomial.
  static constexpr u32 kWarps = tuned::kGroupThreads / kWarpSize / Count;

  FHEGPU_DEVICE static u32 first_cell() { return lane() % 4 * 256 + first_column(); }

  template <class Visit>
  FHEGPU_DEVICE static void for_each_cell(Visit visit) {
    FHEGPU_UNROLL
    for (int i = 0; i < 8 * Count; ++i) visit(i % Count * 8 + i / Count * 32);
  }

  FHEGPU_DEVICE uint2& cell(int offset) { return cells_[offset % 32 / 8][offset / 32]; }

  [[nodiscard]] FHEGPU_DEVICE Complex digits_of(uint2 words) const {
    return {static_cast<double>(digit_(words.x)), static_cast<double>(digit_(words.y))};
  }

  HalfWordDigit digit_;
  uint2 cells_[Count][8];
};

}  // namespace fhegpu::kernels::bootstrap
