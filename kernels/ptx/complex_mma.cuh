#pragma once

#include "kernels/core/complex.hpp"

namespace fhegpu::kernels::ptx {

/// A lane's entry of a sum of complex matrix products, 8 x 4 by 4 x 4, on the FP64 tensor cores.
/// With `group` for lane / 4 and `quad` for lane % 4, it is in row `group` and column `quad`.
struct ComplexSums {
  /// The first factor's real parts and its imaginary parts each multiply the whole second factor.
  Complex of_real;
  Complex of_imaginary;

  /// The whole warp calls this. `first` is in row `group` and column `quad`. `second` is in row
  /// `quad` and column `group` / 2: the real part if `group` is even, and else the imaginary one.
  FHEGPU_DEVICE void add_products(Complex first, double second) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(of_real.re), "+d"(of_real.im), "+d"(of_imaginary.re), "+d"(of_imaginary.im)
        : "d"(first.re), "d"(first.im), "d"(second));
#else
    asm volatile(
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%4}, {%6}, {%0, %1};"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2, %3}, {%5}, {%6}, {%2, %3};"
        : "+d"(of_real.re), "+d"(of_real.im), "+d"(of_imaginary.re), "+d"(of_imaginary.im)
        : "d"(first.re), "d"(first.im), "d"(second));
#endif
  }

  [[nodiscard]] FHEGPU_DEVICE Complex total() const { return of_real + times_i(of_imaginary); }
};

}  // namespace fhegpu::kernels::ptx
