#pragma once

// The memory and the threads that the general blind rotation kernels take (resident.cu and
// staged.cu). This header is plain C++, so that their planner can use it too.

#include "kernels/core/ggsws.hpp"
#include "kernels/fft/fft_pass.hpp"

namespace fhegpu::kernels::bootstrap {

/// The sizes of the arrays that one ciphertext needs during a blind rotation, in 16-byte values.
struct Footprint {
  u32 accumulator;  ///< k + 1 polynomials of 64-bit words, two words to a value.
  u32 digits;       ///< A spectrum for each row of a GGSW.
  u32 products;     ///< A spectrum for each polynomial and each limb of the key.
  /// Whether the products share the accumulator's memory. A multi-bit step replaces the
  /// accumulator, so its products can be written over it, unless limbs make them larger.
  bool products_in_accumulator;

  FHEGPU_HOST_DEVICE constexpr Footprint(const BootstrapShape& shape, Limbs limbs)
      : accumulator(shape.glwe_size * shape.slots()),
        digits(shape.rows() * shape.slots()),
        products(accumulator * limbs.count),
        products_in_accumulator(shape.multi_bit() && !limbs.exact()) {}

  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr size_t values() const {
    return size_t{accumulator} + digits + (products_in_accumulator ? 0 : products);
  }
};

/// Returns the bytes of shared memory that hold this many values in PaddedOrder.
constexpr size_t padded_bytes(size_t values) {
  return fft::PaddedOrder::place(static_cast<u32>(values)) * sizeof(Complex);
}

/// The resident kernel is compiled for spectra of up to 2^11 slots, N = 4096. Larger ones fit in no
/// GPU's shared memory.
inline constexpr int kMostResidentLogSlots = 11;

inline constexpr u32 kStagedThreads = 256;

/// Returns the resident kernel's threads that a multiprocessor's 64 Ki registers allow, for a step
/// with that many terms. A thread gets 128 registers, but sixteen terms and their monomials take
/// twice as many.
FHEGPU_HOST_DEVICE constexpr u32 most_threads(u32 terms) { return terms == 16 ? 256 : 512; }

}  // namespace fhegpu::kernels::bootstrap
