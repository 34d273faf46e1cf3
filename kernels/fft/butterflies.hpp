#pragma once

// The butterflies of the negacyclic FFT, which a thread runs on values in its registers. Every FFT
// in doubles in the library is built from them. The FFT turns a product of polynomials modulo
// X^N + 1 into N/2 independent products of complex numbers, and is arranged as a tree of
// remainders. Bernstein (2004) surveys multiplication by FFTs.
//
// With X^(N/2) = i, a real polynomial modulo X^N + 1 is a complex one modulo X^(N/2) - i, whose
// coefficient j, a "cell", is a[j] + i a[j + N/2]. That is the root of the tree, node 1. Node n,
// modulo X^2h - w^2, splits into node 2n, modulo X^h - w, and node 2n + 1, modulo X^h + w:
//
//     node n        low + X^h high      where low and high have h coefficients each
//     node 2n       low + w high        these two lines are h Cooley-Tukey butterflies
//     node 2n + 1   low - w high
//
// A "stage" splits all nodes of one depth. The leaves, in order, are the spectrum's "slots". There
// is no separate twist and no reordering, and a node's twiddle w does not depend on N.
//
// Below, `Radix` is the number of values that a thread holds, a power of two. `Real` is double, or
// one of the host's vectors, each lane of which then runs butterflies of its own. `Twiddles` is a
// SubtreeTwiddles, or an array of TwiddleOf<Real> in the same order.

#include "kernels/core/complex.hpp"
#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::fft {

enum class Direction : u8 { kForward, kInverse };

/// The unit complex number cos * (1 + i tan). In this form a butterfly is six fused operations.
template <class Real>
struct alignas(ComplexOf<Real>) TwiddleOf {
  Real cos;
  Real tan;
};

using Twiddle = TwiddleOf<double>;

/// A view of the twiddles of one node's subtree, breadth first. Below the subtree's root, odd nodes
/// are left out, since the twiddle of each is i times its sibling's. For node n, entries 0, 1, 2
/// and 3 thus belong to nodes n, 2n, 4n and 4n + 2.
struct SubtreeTwiddles {
  const Twiddle* first;
  u32 stride;

  FHEGPU_HOST_DEVICE Twiddle operator[](int index) const { return first[index * stride]; }
};

/// Returns value * (1 + i tan), which is the product with a Twiddle but for its factor `cos`.
template <class Real>
FHEGPU_HOST_DEVICE ComplexOf<Real> shear(ComplexOf<Real> value, Real tan) {
  return {multiply_add(-tan, value.im, value.re), multiply_add(tan, value.re, value.im)};
}

/// Sets (a, b) = (a + cos * sheared, a - cos * sheared). With sheared = shear(b, w.tan), that is
/// (a + w b, a - w b).
template <class Real>
FHEGPU_HOST_DEVICE void butterfly(ComplexOf<Real>& a, ComplexOf<Real>& b, Real cos,
                                  ComplexOf<Real> sheared) {
  b = {multiply_add(-cos, sheared.re, a.re), multiply_add(-cos, sheared.im, a.im)};
  a = {multiply_add(cos, sheared.re, a.re), multiply_add(cos, sheared.im, a.im)};
}

/// Runs the stage of split() at `depth`, counted from 0, on the `count` values from `first` on,
/// which must be whole nodes of that depth.
template <int Radix, class Twiddles, class Real>
FHEGPU_HOST_DEVICE void split_stage(ComplexOf<Real> (&x)[Radix], const Twiddles& twiddles,
                                    int depth, int first = 0, int count = Radix) {
  const int half = Radix / 2 >> depth;
  FHEGPU_UNROLL
  for (int pair = first / 2; pair < (first + count) / 2; ++pair) {
    const int node = pair / half;
    const int low = pair + node * half;
    const TwiddleOf<Real> w = twiddles[(1 << depth) / 2 + node / 2];
    const ComplexOf<Real> sheared = shear(x[low + half], w.tan);
    butterfly(x[low], x[low + half], w.cos, node % 2 == 0 ? sheared : times_i(sheared));
  }
}

/// Runs log2(Radix) stages of the forward FFT. For a node of Radix * h coefficients, x[r] comes as
/// its coefficient j + r h, for any j below h, and leaves as coefficient j of its descendant r.
/// `twiddles` are those of the node's subtree.
template <int Radix, class Twiddles, class Real>
FHEGPU_HOST_DEVICE void split(ComplexOf<Real> (&x)[Radix], const Twiddles& twiddles) {
  FHEGPU_UNROLL
  for (int depth = 0; depth < kLog2<Radix>; ++depth) split_stage(x, twiddles, depth);
}

/// Undoes split() with the same twiddles, by Gentleman-Sande butterflies. It does not divide, so
/// its results are `Radix` times too large.
template <int Radix, class Twiddles, class Real>
FHEGPU_HOST_DEVICE void merge(ComplexOf<Real> (&x)[Radix], const Twiddles& twiddles) {
  FHEGPU_UNROLL
  for (int height = 0; height < kLog2<Radix>; ++height) {
    const int half = 1 << height;
    FHEGPU_UNROLL
    for (int pair = 0; pair < Radix / 2; ++pair) {
      const int node = pair / half;
      const int low = pair + node * half;
      const TwiddleOf<Real> w = twiddles[Radix / 4 / half + node / 2];
      const ComplexOf<Real> difference = shear(x[low] - x[low + half], -w.tan) * w.cos;
      x[low] = x[low] + x[low + half];
      x[low + half] = node % 2 == 0 ? difference : over_i(difference);
    }
  }
}

/// Runs the stage of inverse_dft() that pairs values 2^height apart, on the `count` values from
/// `first` on.
template <int Radix, class Twiddles>
FHEGPU_HOST_DEVICE void inverse_dft_stage(Complex (&x)[Radix], const Twiddles& twiddles, int height,
                                          int first = 0, int count = Radix) {
  const int half = 1 << height;
  FHEGPU_UNROLL
  for (int pair = first / 2; pair < (first + count) / 2; ++pair) {
    const int low = pair + pair / half * half;
    const int k = pair % half * (Radix / 2 / half);
    Complex& a = x[low];
    Complex& b = x[low + half];
    if (k % (Radix / 4) == 0) {
      const Complex turned = k == 0 ? b : over_i(b);
      b = a - turned;
      a = a + turned;
    } else {
      const Twiddle w = twiddles[k % (Radix / 4)];
      const Complex sheared = shear(b, w.tan);
      butterfly(a, b, w.cos, k < Radix / 4 ? sheared : over_i(sheared));
    }
  }
}

/// Computes x[r] = sum over j of x[bit reversal of j] exp(-2 pi i j r / Radix), an unscaled inverse
/// DFT. twiddles[k] is exp(-2 pi i k / Radix), for k below Radix / 4.
///
/// Let the node's first descendant be the remainder modulo X^h - z. If the caller then multiplies
/// each x[r] by z^-r, which "untwists" it, the result is that of merge(), in a fifth fewer
/// operations at radix 32.
template <int Radix, class Twiddles>
FHEGPU_HOST_DEVICE void inverse_dft(Complex (&x)[Radix], const Twiddles& twiddles) {
  FHEGPU_UNROLL
  for (int height = 0; height < kLog2<Radix>; ++height) inverse_dft_stage(x, twiddles, height);
}

}  // namespace fhegpu::kernels::fft
