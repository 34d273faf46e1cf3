#pragma once

// Passes of the FFT in butterflies.hpp whose results have the same bits however the stages are
// grouped into passes. The plain split() and merge() round differently for each grouping, for two
// reasons:
//
// - Within a pass, an odd node uses its even sibling's twiddle and a factor of i. An odd node at
//   which a pass starts uses a twiddle of its own, whose cos and tan are rounded differently.
// - In merge(), the compiler fuses a stage's products with the next stage's additions, which it
//   cannot do across the end of a pass.
//
// Here every odd node but the tree's root uses its sibling's twiddle, and no product is fused with
// a later stage. Each butterfly is then one fixed sequence of IEEE 754 operations. The cost is that
// a pass learns only at run time whether its first node is odd.
//
// `Radix` and `Twiddles` are as in butterflies.hpp, except that the first twiddle of a pass comes
// from reproducible_twiddle().

#include <cmath>

#include "kernels/fft/butterflies.hpp"

namespace fhegpu::kernels::fft {

/// Returns the first twiddle of a pass that starts at `node`, given that of the even one of the
/// node and its sibling. An even node's cos is positive, so a negative one can mark an odd node.
/// The tree's root has no sibling, and keeps its own twiddle, whose cos is positive too.
FHEGPU_HOST_DEVICE Twiddle reproducible_twiddle(u32 node, Twiddle of_even_node) {
  return {node % 2 == 1 ? -of_even_node.cos : of_even_node.cos, of_even_node.tan};
}

/// A view of a pass's twiddles that separates the first one from its mark.
template <class Twiddles>
class MarkedTwiddles {
 public:
  FHEGPU_HOST_DEVICE explicit MarkedTwiddles(const Twiddles& twiddles)
      : twiddles_(twiddles), first_(twiddles[0]) {}

  [[nodiscard]] FHEGPU_HOST_DEVICE bool starts_at_odd_node() const { return first_.cos < 0; }

  FHEGPU_HOST_DEVICE Twiddle operator[](int index) const {
    return index == 0 ? Twiddle{fabs(first_.cos), first_.tan} : twiddles_[index];
  }

 private:
  const Twiddles& twiddles_;
  Twiddle first_;
};

/// Returns value * factor, which nvcc and NVRTC may not fuse with a later addition.
FHEGPU_HOST_DEVICE Complex unfused_product(Complex value, double factor) {
#ifdef __CUDA_ARCH__
  return {__dmul_rn(value.re, factor), __dmul_rn(value.im, factor)};
#else
  return value * factor;
#endif
}

/// Computes what split() does.
template <int Radix, class Twiddles>
FHEGPU_HOST_DEVICE void split_reproducibly(Complex (&x)[Radix], const Twiddles& twiddles) {
  if constexpr (Radix > 1) {
    const MarkedTwiddles<Twiddles> marked(twiddles);
    // A product with i is exact, so it gives the same bits before the shear as after it.
    FHEGPU_UNROLL
    for (int r = Radix / 2; r < Radix; ++r) {
      if (marked.starts_at_odd_node()) x[r] = times_i(x[r]);
    }
    split(x, marked);
  }
}

/// Computes what merge() does.
template <int Radix, class Twiddles>
FHEGPU_HOST_DEVICE void merge_reproducibly(Complex (&x)[Radix], const Twiddles& twiddles) {
  if constexpr (Radix > 1) {
    const MarkedTwiddles<Twiddles> marked(twiddles);
    FHEGPU_UNROLL
    for (int height = 0; height < kLog2<Radix>; ++height) {
      const int half = 1 << height;
      FHEGPU_UNROLL
      for (int pair = 0; pair < Radix / 2; ++pair) {
        const int node = pair / half;
        Complex& low = x[pair + node * half];
        Complex& high = x[pair + node * half + half];
        const Twiddle w = marked[Radix / 4 / half + node / 2];
        const Complex turned = unfused_product(shear(low - high, -w.tan), w.cos);
        const bool is_odd = 2 * half == Radix ? marked.starts_at_odd_node() : node % 2 == 1;
        low = low + high;
        high = is_odd ? over_i(turned) : turned;
      }
    }
  }
}

}  // namespace fhegpu::kernels::fft
