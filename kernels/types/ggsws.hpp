#pragma once

#include "kernels/math/complex.hpp"
#include "kernels/math/limbs.hpp"
#include "kernels/types/shapes.hpp"

namespace fhegpu::kernels {

/// GGSWs as coefficients, in TFHE-rs's layout: [ggsw][row][column][coefficient].
template <class Word>
struct CoefficientGgsws {
  Word* words;
  BootstrapShape shape;

  /// `polynomial` counts through rows and columns.
  [[nodiscard]] FHEGPU_HOST_DEVICE Word* at(size_t ggsw, u32 polynomial) const {
    return words + ggsw * shape.ggsw_words() + size_t{polynomial} * shape.polynomial_size;
  }
};

/// Transposes each run of 64 slots as an 8 x 8 matrix.
FHEGPU_HOST_DEVICE constexpr u32 transposed(u32 slot) {
  return (slot & ~63U) | (slot & 7) << 3 | (slot >> 3 & 7);
}

/// GGSWs as spectra, [ggsw][column][limb][row][position], scaled to cancel the factor that the
/// inverse FFT leaves. Every kernel of a parameter set reads this one layout.
///
/// GGSWs that multiply ciphertexts directly are stored transposed(): an FFT leaves neighbouring
/// slots in one thread, and neighbouring threads must read neighbouring addresses. The terms of a
/// multi-bit key stay in slot order, in which neighbouring threads read neighbouring monomials.
struct FourierGgsws {
  Complex* values = nullptr;
  u32 rows = 0;
  u32 columns = 0;  ///< Limbs count as columns.
  u32 slots = 0;
  Limbs limbs;
  bool in_slot_order = false;

  /// A bootstrap key.
  static constexpr FourierGgsws key(Complex* array, const BootstrapShape& shape, Limbs limbs) {
    return {array,         shape.rows(), shape.glwe_size * limbs.count,
            shape.slots(), limbs,        shape.multi_bit()};
  }

  /// Keybundles made from this key.
  [[nodiscard]] constexpr FourierGgsws bundles(Complex* array) const {
    return {array, rows, columns, slots, limbs, false};
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 spectra() const { return rows * columns; }
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr size_t ggsw_size() const {
    return size_t{spectra()} * slots;
  }
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 position(u32 slot) const {
    return in_slot_order ? slot : transposed(slot);
  }
  [[nodiscard]] FHEGPU_HOST_DEVICE Complex* spectrum(size_t ggsw, u32 row, u32 column) const {
    return values + ggsw * ggsw_size() + size_t{column * rows + row} * slots;
  }

  /// Value `index` of [ggsw][row][column][slot], the order in which coefficients transform.
  [[nodiscard]] FHEGPU_HOST_DEVICE Complex& in_coefficient_order(size_t index) const {
    const auto number = static_cast<u32>(index / slots);
    return spectrum(number / spectra(), number / columns % rows,
                    number % columns)[position(static_cast<u32>(index % slots))];
  }

  /// The same array from GGSW `first` on.
  [[nodiscard]] FourierGgsws from(size_t first) const {
    FourierGgsws rest = *this;
    rest.values = spectrum(first, 0, 0);
    return rest;
  }
};

}  // namespace fhegpu::kernels
