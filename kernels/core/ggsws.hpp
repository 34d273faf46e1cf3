#pragma once

// How a bootstrap key lies in memory, as coefficients and as spectra. The key is a list of GGSW
// ciphertexts. A GGSW is a matrix of polynomials, with a row for each polynomial of digits that the
// gadget decomposition makes of a GLWE, and a column for each of the k + 1 polynomials of the
// result. The external product multiplies the vector of digits by this matrix.
//
// A "spectrum" is a polynomial after the FFT, and a "slot" is one of its N/2 complex values.
// ntt/residues.hpp has the layout for the integer bootstrap, and fft/host.hpp that for the host.

#include "kernels/core/complex.hpp"
#include "kernels/core/decomposition.hpp"
#include "kernels/core/shapes.hpp"

namespace fhegpu::kernels {

/// A view of GGSWs as coefficients, in TFHE-rs's layout: [ggsw][row][column][coefficient]. `Word`
/// is u64 or const u64.
template <class Word>
struct CoefficientGgsws {
  Word* words;
  BootstrapShape shape;

  /// Returns the coefficients of one polynomial of a GGSW, where
  /// polynomial = row * (k + 1) + column.
  [[nodiscard]] FHEGPU_HOST_DEVICE Word* at(size_t ggsw, u32 polynomial) const {
    return words + ggsw * shape.ggsw_words() + size_t{polynomial} * shape.polynomial_size;
  }
};

/// Returns where a slot lies if each run of 64 slots is transposed as an 8 x 8 matrix.
FHEGPU_HOST_DEVICE constexpr u32 transposed(u32 slot) {
  return (slot & ~63U) | (slot & 7) << 3 | (slot >> 3 & 7);
}

/// The order in which the slots of a FourierGgsws lie in memory. Each suits the kernels that read
/// it.
enum class SlotOrder : u8 {
  /// Slot s lies at transposed(s). This is for GGSWs that multiply ciphertexts directly: an FFT
  /// leaves neighbouring slots in one thread, and neighbouring threads must read neighbouring
  /// addresses.
  kTransposed,
  /// Slot s lies at s. This is for the terms of a multi-bit key: neighbouring threads then read
  /// neighbouring monomials.
  kNatural,
  /// Four GGSWs are interleaved, as [ggsw / 4][slot][spectrum][ggsw % 4]. This is for terms that
  /// the tensor cores combine into keybundles.
  kInterleaved,
};

inline constexpr u32 kInterleavedGgsws = 4;

/// The form in which a plan needs its bootstrap key. A key is converted to one form when it is
/// imported, and fits only the plans that need that form.
struct KeyForm {
  Limbs limbs;
  bool interleaved = false;  ///< Whether a multi-bit key has SlotOrder::kInterleaved.
  /// If this is not 0, the key is an ntt::Ggsws modulo so many primes, and not a FourierGgsws.
  u32 primes = 0;

  bool operator==(const KeyForm&) const = default;

  [[nodiscard]] constexpr size_t ggsw_bytes(const BootstrapShape& shape) const {
    // A spectrum of doubles takes as many bytes as the words that it comes from.
    return shape.ggsw_words() * (primes > 0 ? primes * sizeof(i32) : limbs.count * sizeof(u64));
  }
};

/// A view of GGSWs as spectra, which are scaled to cancel the factor that the inverse FFT leaves
/// (Limbs::scale()). Unless interleaved, they lie as [ggsw][column][limb][row][position]. The host
/// arranges the values within each step differently, and reads them through fft::SquareGgsws.
struct FourierGgsws {
  Complex* values = nullptr;
  u32 rows = 0;
  u32 columns = 0;  ///< k + 1 times the number of limbs: each limb counts as a column.
  u32 slots = 0;
  Limbs limbs;
  SlotOrder order = SlotOrder::kTransposed;

  /// Returns the view of a bootstrap key of the given form that lies in `array`.
  static constexpr FourierGgsws key(Complex* array, const BootstrapShape& shape, KeyForm form) {
    const SlotOrder of_terms = form.interleaved ? SlotOrder::kInterleaved : SlotOrder::kNatural;
    return {array,         shape.rows(), shape.glwe_size * form.limbs.count,
            shape.slots(), form.limbs,   shape.multi_bit() ? of_terms : SlotOrder::kTransposed};
  }

  /// Returns the view of keybundles that are made from this key and lie in `array`.
  [[nodiscard]] constexpr FourierGgsws bundles(Complex* array) const {
    return {array, rows, columns, slots, limbs, SlotOrder::kTransposed};
  }

  /// Returns the number of spectra in one GGSW.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 spectra() const { return rows * columns; }
  /// Returns the number of complex values in one GGSW.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr size_t ggsw_size() const {
    return size_t{spectra()} * slots;
  }
  /// Returns where a slot lies within its spectrum, if the GGSWs are not interleaved.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 position(u32 slot) const {
    return order == SlotOrder::kTransposed ? transposed(slot) : slot;
  }
  [[nodiscard]] FHEGPU_HOST_DEVICE Complex* spectrum(size_t ggsw, u32 row, u32 column) const {
    return values + ggsw * ggsw_size() + size_t{column * rows + row} * slots;
  }

  /// Returns value `index`, counted as [ggsw][row][column][slot], wherever it lies. That is the
  /// order in which the spectra come out when a CoefficientGgsws is transformed.
  [[nodiscard]] FHEGPU_HOST_DEVICE Complex& in_coefficient_order(size_t index) const {
    const auto number = static_cast<u32>(index / slots);
    const auto slot = static_cast<u32>(index % slots);
    const u32 ggsw = number / spectra();
    const u32 row = number / columns % rows;
    const u32 column = number % columns;
    if (order != SlotOrder::kInterleaved) return spectrum(ggsw, row, column)[position(slot)];
    const u32 among_four = ggsw % kInterleavedGgsws;
    return spectrum(ggsw - among_four, 0,
                    0)[(slot * spectra() + column * rows + row) * kInterleavedGgsws + among_four];
  }

  /// Returns a view of the GGSWs from number `first` on. An interleaved key can only be cut at a
  /// multiple of kInterleavedGgsws, which every step's first GGSW is.
  [[nodiscard]] FourierGgsws from(size_t first) const {
    FourierGgsws rest = *this;
    rest.values = spectrum(first, 0, 0);
    return rest;
  }
};

}  // namespace fhegpu::kernels
