#pragma once

// Tensor-core products. Below, a lane's `group` is lane / 4 and its `quad` is lane % 4.

#include "kernels/core/complex.hpp"

namespace fhegpu::kernels::ptx {

/// sums += a * b, for a of 16 x 32 unsigned bytes and b of 32 x 8 signed ones.
///
/// a.x and a.z are in row `group`, a.y and a.w in row `group` + 8. They meet b.x and b.y, which
/// are in column `group`, of lanes with the same quad. sums[2h + c] is row `group` + 8h, column
/// 2 * `quad` + c.
FHEGPU_DEVICE void multiply_bytes(i32 (&sums)[4], uint4 a, uint2 b) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

/// A lane's share of a complex 4 x 4 matrix, spread over the warp as a real 8 x 8 one.
struct QuadMatrix {
  double times_re;
  double times_im;

  /// `entry(output, input)` gives the matrix.
  template <class Entry>
  FHEGPU_DEVICE static QuadMatrix of(u32 lane, Entry entry) {
    const u32 group = lane / 4;
    const Complex w = entry(group / 2, lane % 4);
    return group % 2 == 0 ? QuadMatrix{w.re, -w.im} : QuadMatrix{w.im, w.re};
  }
};

/// Multiplies two vectors by the matrix. Each has one element in each of four neighbouring lanes.
/// Needs compute capability 9.0.
FHEGPU_DEVICE void multiply_across_quad(Complex& x, Complex& y, QuadMatrix matrix) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %10, %10, %10};"
      : "=d"(x.re), "=d"(x.im), "=d"(y.re), "=d"(y.im)
      : "d"(x.re), "d"(y.re), "d"(x.im), "d"(y.im), "d"(matrix.times_re), "d"(matrix.times_im),
        "d"(0.0));
}

/// The products of 8 x 16 complex factors and 16 x 8 real ones. A lane gives row `group` of the
/// first and column `group` of the second, each at `quad` + 4 i. It gets row `group` at columns
/// 2 * `quad` and the next. Needs compute capability 9.0.
FHEGPU_DEVICE void multiply_rows(Complex (&products)[2], const Complex (&a)[4],
                                 const double (&b)[4]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
      "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%16, %16, %16, %16};"
      : "=d"(products[0].re), "=d"(products[1].re), "=d"(products[0].im), "=d"(products[1].im)
      : "d"(a[0].re), "d"(a[0].im), "d"(a[1].re), "d"(a[1].im), "d"(a[2].re), "d"(a[2].im),
        "d"(a[3].re), "d"(a[3].im), "d"(b[0]), "d"(b[1]), "d"(b[2]), "d"(b[3]), "d"(0.0));
}

}  // namespace fhegpu::kernels::ptx
