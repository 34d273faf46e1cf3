#pragma once

#include <type_traits>

#include "kernels/math/rotation.hpp"

namespace fhegpu::kernels {

/// The values at one slot of the monomials of a step's terms. Term 0 always has degree 0.
template <int Terms>
class Monomials {
 public:
  FHEGPU_HOST_DEVICE Monomials(const FourierTables& tables, const u32* degrees, u32 slot) {
    FHEGPU_UNROLL
    for (int term = 1; term < Terms; ++term) values_[term] = tables.monomial(slot, degrees[term]);
  }

  /// One value of the keybundle, from that value of every term.
  [[nodiscard]] FHEGPU_HOST_DEVICE Complex bundle(const Complex (&terms)[Terms]) const {
    Complex sum = terms[0];
    FHEGPU_UNROLL
    for (int term = 1; term < Terms; ++term) sum = multiply_add(terms[term], values_[term], sum);
    return sum;
  }

 private:
  Complex values_[Terms];
};

/// One slot of a ciphertext's spectra, which lie 2^log_stride apart from `first` on.
template <class Array>
struct SlotValues {
  Array array;
  u32 first;
  int log_stride;

  FHEGPU_HOST_DEVICE Complex& operator[](u32 spectrum) const {
    return array[first + (spectrum << log_stride)];
  }
};

/// The external product at one slot: the digits times the step's GGSW or, if the key has several
/// `Terms` a step, times their keybundle.
template <int Terms, class Array>
FHEGPU_HOST_DEVICE void multiply_slot(const Rotation& rotation, u32 ciphertext, u32 step, u32 slot,
                                      const SlotValues<Array>& digits,
                                      const SlotValues<Array>& products) {
  // The key comes from L2 at best, so many loads are started before the first is used.
  constexpr u32 kAtOnce = Terms == 1 ? 8 : 16 / Terms;

  const FourierGgsws& key = rotation.key;
  const Complex* entry = key.spectrum(rotation.ggsw(ciphertext, step), 0, 0) + key.position(slot);
  const Monomials<Terms> monomials(rotation.fourier, rotation.degrees.of_step(ciphertext, step),
                                   slot);
  Complex sum{};
  u32 row = 0;
  u32 column = 0;
  for (u32 done = 0; done < key.spectra(); done += kAtOnce) {
    Complex terms[kAtOnce][Terms];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kAtOnce; ++i) {
      FHEGPU_UNROLL
      for (int term = 0; term < Terms; ++term) {
        terms[i][term] = done + i < key.spectra() ? entry[term * key.ggsw_size()] : Complex{};
      }
      entry += key.slots;
    }
    FHEGPU_UNROLL
    for (u32 i = 0; i < kAtOnce; ++i) {
      if (done + i >= key.spectra()) break;
      sum = multiply_add(digits[row], monomials.bundle(terms[i]), sum);
      if (++row == key.rows) {
        products[column++] = sum;
        sum = {};
        row = 0;
      }
    }
  }
}

/// Calls `call` with the number of terms as a compile-time constant.
template <class Call>
auto with_terms(u32 terms, Call call) {
  switch (terms) {
    case 4:
      return call(std::integral_constant<int, 4>{});
    case 8:
      return call(std::integral_constant<int, 8>{});
    case 16:
      return call(std::integral_constant<int, 16>{});
    default:
      return call(std::integral_constant<int, 1>{});
  }
}

}  // namespace fhegpu::kernels
