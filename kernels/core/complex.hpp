#pragma once

// Complex numbers in doubles for the FFTs, on the host and on a GPU. The operations are written out
// as multiply-adds, so that a GPU runs each in the fewest instructions.

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// A complex number whose parts are doubles, or several whose parts are the lanes of two of the
/// host's vectors (runtime/vectorized.hpp). `Real` is that double or vector, here and below.
template <class Real>
struct alignas(sizeof(Real) < 16 ? 16 : sizeof(Real)) ComplexOf {
  Real re;
  Real im;
};

/// A complex number, aligned so that it moves in one 16-byte load or store.
using Complex = ComplexOf<double>;

/// Returns a * b + c. On a GPU that is one fused instruction. The host does not use fma(), which
/// would be a library call on a CPU that lacks the instruction; its compiler fuses where it can.
template <class Real>
FHEGPU_HOST_DEVICE Real multiply_add(Real a, Real b, Real c) {
#ifdef __CUDA_ARCH__
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

template <class Real>
FHEGPU_HOST_DEVICE ComplexOf<Real> operator+(ComplexOf<Real> a, ComplexOf<Real> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class Real>
FHEGPU_HOST_DEVICE ComplexOf<Real> operator-(ComplexOf<Real> a, ComplexOf<Real> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class Real>
FHEGPU_HOST_DEVICE ComplexOf<Real> operator*(ComplexOf<Real> a, Real b) {
  return {a.re * b, a.im * b};
}

template <class Real>
FHEGPU_HOST_DEVICE ComplexOf<Real> operator*(ComplexOf<Real> a, ComplexOf<Real> b) {
  return {multiply_add(a.re, b.re, -a.im * b.im), multiply_add(a.re, b.im, a.im * b.re)};
}

template <class Real>
FHEGPU_HOST_DEVICE ComplexOf<Real> multiply_add(ComplexOf<Real> a, ComplexOf<Real> b,
                                                ComplexOf<Real> c) {
  return {multiply_add(a.re, b.re, multiply_add(-a.im, b.im, c.re)),
          multiply_add(a.re, b.im, multiply_add(a.im, b.re, c.im))};
}

/// Loads a value of a key. On a GPU it is marked to leave the L1 cache first, so that the key does
/// not push out the twiddles. The running kernel must not write the value.
FHEGPU_HOST_DEVICE Complex load_streaming(const Complex* global) {
#ifdef __CUDA_ARCH__
  Complex value;
  asm("ld.global.nc.L1::evict_first.v2.f64 {%0, %1}, [%2];"
      : "=d"(value.re), "=d"(value.im)
      : "l"(global));
  return value;
#else
  return *global;
#endif
}

FHEGPU_HOST_DEVICE Complex conjugate(Complex a) { return {a.re, -a.im}; }

template <class Real>
FHEGPU_HOST_DEVICE ComplexOf<Real> times_i(ComplexOf<Real> a) {
  return {-a.im, a.re};
}

template <class Real>
FHEGPU_HOST_DEVICE ComplexOf<Real> over_i(ComplexOf<Real> a) {
  return {a.im, -a.re};
}

}  // namespace fhegpu::kernels
