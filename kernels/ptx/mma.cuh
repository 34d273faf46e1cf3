#pragma once

// Named wrappers for the matrix products of the tensor cores: on bytes for the keyswitch, and on
// doubles for FFTs, keybundles and the squash.
//
// The first half has the products of one warp (mma.sync). All 32 lanes call them together, and each
// holds a few entries of each matrix. To say which, the comments call lane / 4 a lane's `group`,
// and lane % 4 its `quad`.
//
// The second half has the asynchronous products (wgmma) of a warpgroup, which is four consecutive
// warps. They need compute capability 9.0 exactly, and the target sm_90a.

#include "kernels/core/complex.hpp"
#include "kernels/core/portable.hpp"
#include "kernels/core/warp.cuh"
#include "kernels/ptx/memory.cuh"

namespace fhegpu::kernels::ptx {

/// Computes sums += a * b, for a matrix a of 16 x 32 unsigned bytes and b of 32 x 8 signed ones.
/// With q for 4 * `quad`, a lane holds:
///
///     a.x, a.z       row `group`, the four columns from q and from 16 + q
///     a.y, a.w       row `group` + 8, the same columns
///     b.x, b.y       column `group`, the four rows from q and from 16 + q
///     sums[2h + c]   row `group` + 8h, column 2 * `quad` + c
FHEGPU_DEVICE void multiply_bytes(i32 (&sums)[4], uint4 a, uint2 b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#else
  // Compute capability 7.5 multiplies only 8 x 16 by 16 x 8. Each register of `a` and `b` is a
  // lane's whole operand of such a product, so four of them make up the large one.
  const auto add_quarter = [](i32& even_column, i32& odd_column, u32 rows, u32 columns) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(even_column), "+r"(odd_column)
        : "r"(rows), "r"(columns));
  };
  add_quarter(sums[0], sums[1], a.x, b.x);
  add_quarter(sums[2], sums[3], a.y, b.x);
  add_quarter(sums[0], sums[1], a.z, b.y);
  add_quarter(sums[2], sums[3], a.w, b.y);
#endif
}

/// A lane's share of a complex 4 x 4 matrix, which is spread over the warp as a real 8 x 8 one. The
/// two members multiply the real and the imaginary part of input `quad`. They add to output
/// `group` / 2: to its real part if `group` is even, and else to its imaginary part.
struct alignas(16) QuadMatrix {
  double times_re;
  double times_im;

  /// Returns a lane's share of the matrix whose complex entries entry(output, input) gives.
  template <class Entry>
  FHEGPU_DEVICE static QuadMatrix of(u32 lane, Entry entry) {
    const u32 group = lane / 4;
    const Complex w = entry(group / 2, lane % 4);
    return group % 2 == 0 ? QuadMatrix{w.re, -w.im} : QuadMatrix{w.im, w.re};
  }
};

/// Computes x = matrix * x and y = matrix * y, where x and y are vectors with one element in each
/// of four neighbouring lanes. A warp thus multiplies 16 vectors. Needs compute capability 9.0.
FHEGPU_DEVICE void multiply_across_quad(Complex& x, Complex& y, QuadMatrix matrix) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %10, %10, %10};"
      : "=d"(x.re), "=d"(x.im), "=d"(y.re), "=d"(y.im)
      : "d"(x.re), "d"(y.re), "d"(x.im), "d"(y.im), "d"(matrix.times_re), "d"(matrix.times_im),
        "d"(0.0));
}

/// Computes products = a * b, for a complex matrix a of 8 x 16 and a real one b of 16 x 8. Needs
/// compute capability 9.0. A lane holds:
///
///     a[i]           row `group`, column `quad` + 4i
///     b[i]           row `quad` + 4i, column `group`
///     products[c]    row `group`, column 2 * `quad` + c
FHEGPU_DEVICE void multiply_rows(Complex (&products)[2], const Complex (&a)[4],
                                 const double (&b)[4]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
      "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%16, %16, %16, %16};"
      : "=d"(products[0].re), "=d"(products[1].re), "=d"(products[0].im), "=d"(products[1].im)
      : "d"(a[0].re), "d"(a[0].im), "d"(a[1].re), "d"(a[1].im), "d"(a[2].re), "d"(a[2].im),
        "d"(a[3].re), "d"(a[3].im), "d"(b[0]), "d"(b[1]), "d"(b[2]), "d"(b[3]), "d"(0.0));
}

/// A lane's entry of a sum of complex matrix products, 8 x 4 by 4 x 4, on the FP64 tensor cores.
/// The entry is in row `group` and column `quad`.
struct ComplexSums {
  /// The tensor cores multiply only real matrices. So the first factor's real parts and its
  /// imaginary parts each multiply the whole second factor, and total() combines the two sums.
  Complex of_real;
  Complex of_imaginary;

  /// Adds one matrix product. `first` is the first factor's entry in row `group` and column `quad`.
  /// `second` is of the second factor's entry in row `quad` and column `group` / 2: its real part
  /// if `group` is even, and else its imaginary part.
  FHEGPU_DEVICE void add_products(Complex first, double second) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(of_real.re), "+d"(of_real.im), "+d"(of_imaginary.re), "+d"(of_imaginary.im)
        : "d"(first.re), "d"(first.im), "d"(second));
#elif __CUDA_ARCH__ >= 800
    asm volatile(
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%4}, {%6}, {%0, %1};"
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2, %3}, {%5}, {%6}, {%2, %3};"
        : "+d"(of_real.re), "+d"(of_real.im), "+d"(of_imaginary.re), "+d"(of_imaginary.im)
        : "d"(first.re), "d"(first.im), "d"(second));
#else
    // Compute capability 7.5 has no FP64 tensor cores, so each lane fetches its row of the first
    // factor and its column of the second from the lanes that hold them. Those cards have so few
    // FP64 units that neither the shuffles nor the loop cost much beside the multiply-adds.
    const auto from = [](u32 group, u32 quad, double value) {
      return __shfl_sync(~0U, value, static_cast<int>(4 * group + quad));
    };
    const u32 row = lane() / 4;
    const u32 column = lane() % 4;
#pragma unroll 1
    for (u32 i = 0; i < 4; ++i) {
      const Complex left{from(row, i, first.re), from(row, i, first.im)};
      const Complex right{from(2 * column, i, second), from(2 * column + 1, i, second)};
      of_real = {fma(left.re, right.re, of_real.re), fma(left.re, right.im, of_real.im)};
      of_imaginary = {fma(left.im, right.re, of_imaginary.re),
                      fma(left.im, right.im, of_imaginary.im)};
    }
#endif
  }

  [[nodiscard]] FHEGPU_DEVICE Complex total() const { return of_real + times_i(of_imaginary); }
};

inline constexpr u32 kWarpgroupThreads = 4 * kWarpSize;
/// The columns of a warpgroup's product, which is 64 x 32 by 32 x 192.
inline constexpr u32 kWarpgroupColumns = 192;

/// The second factor of a warpgroup's product, in shared memory. Each column has 32 signed bytes,
/// and they lie as [half of those bytes][column].
struct WarpgroupColumns {
  uint4 halves[2][kWarpgroupColumns];

  /// Returns wgmma's matrix descriptor. It has the address from bit 0, the distance between the
  /// halves from bit 16, and the distance between eight columns and the next eight from bit 32, all
  /// in units of 16 bytes.
  [[nodiscard]] FHEGPU_DEVICE u64 descriptor() const {
    return low_bits(shared_address(this) / 16, 14) | u64{kWarpgroupColumns} << 16 | u64{8} << 32;
  }
};

/// A thread's entries of the result: four for every eight columns.
using WarpgroupSums = i32[kWarpgroupColumns / 8][4];

// Inline PTX takes no arrays.
#define FHEGPU_SUMS_4(i) "+r"(sums[i][0]), "+r"(sums[i][1]), "+r"(sums[i][2]), "+r"(sums[i][3])
#define FHEGPU_SUMS_16(i) \
  FHEGPU_SUMS_4(i), FHEGPU_SUMS_4((i) + 1), FHEGPU_SUMS_4((i) + 2), FHEGPU_SUMS_4((i) + 3)

/// Starts sums += a * b. Each warp has 16 rows of its own, with `a` and each sums[i] laid out as
/// for multiply_bytes(). Neither `a` nor `sums` may be touched until await_products() has seen the
/// product end.
FHEGPU_DEVICE void start_product(WarpgroupSums& sums, uint4 a, const WarpgroupColumns& b) {
  asm volatile(
      "{ .reg .pred adds; setp.eq.u32 adds, 0, 0;"
      "wgmma.mma_async.sync.aligned.m64n192k32.s32.u8.s8 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, "
      "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "
      "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
      "}, {%96, %97, %98, %99}, %100, adds; }"
      : FHEGPU_SUMS_16(0), FHEGPU_SUMS_16(4), FHEGPU_SUMS_16(8), FHEGPU_SUMS_16(12),
        FHEGPU_SUMS_16(16), FHEGPU_SUMS_16(20)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b.descriptor())
      : "memory");
}

/// Keeps the compiler from moving an access to the sums across a fence or a wait next to this call.
/// It emits no instruction.
FHEGPU_DEVICE void pin(WarpgroupSums& sums) {
  asm volatile(""
               : FHEGPU_SUMS_16(0), FHEGPU_SUMS_16(4), FHEGPU_SUMS_16(8), FHEGPU_SUMS_16(12),
                 FHEGPU_SUMS_16(16), FHEGPU_SUMS_16(20)::"memory");
}

#undef FHEGPU_SUMS_16
#undef FHEGPU_SUMS_4

/// Orders this thread's accesses to registers before the products that it starts next.
FHEGPU_DEVICE void fence_product_registers() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/// Makes one group of the products that have been started since the last commit.
FHEGPU_DEVICE void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until all groups of products but the latest `Pending` have finished.
template <int Pending>
FHEGPU_DEVICE void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// The two functions below move registers between the warpgroups of a thread block. A whole
// warpgroup calls one to set its registers per thread to `Registers`. Lowering the number frees
// registers, and raising it waits until enough are free.

template <int Registers>
FHEGPU_DEVICE void lower_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
FHEGPU_DEVICE void raise_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

}  // namespace fhegpu::kernels::ptx
