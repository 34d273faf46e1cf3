#pragma once

// Asynchronous tensor-core products by a warpgroup, which is four consecutive warps. They need
// compute capability 9.0 exactly, and the target sm_90a.

#include "kernels/core/bits.hpp"
#include "kernels/ptx/memory.cuh"

namespace fhegpu::kernels::ptx {

inline constexpr u32 kWarpgroupThreads = 4 * kWarpSize;
inline constexpr u32 kWarpgroupColumns = 192;

/// 32 signed bytes for each column, as [half of those bytes][column].
struct WarpgroupColumns {
  uint4 halves[2][kWarpgroupColumns];

  /// wgmma's matrix descriptor: the address, the distance between the halves, and that between
  /// eight columns and the next eight, all in units of 16 bytes.
  [[nodiscard]] FHEGPU_DEVICE u64 descriptor() const {
    return low_bits(shared_address(this) / 16, 14) | u64{kWarpgroupColumns} << 16 | u64{8} << 32;
  }
};

using WarpgroupSums = i32[kWarpgroupColumns / 8][4];

// Inline PTX takes no arrays.
#define FHEGPU_SUMS_4(i) "+r"(sums[i][0]), "+r"(sums[i][1]), "+r"(sums[i][2]), "+r"(sums[i][3])
#define FHEGPU_SUMS_16(i) \
  FHEGPU_SUMS_4(i), FHEGPU_SUMS_4((i) + 1), FHEGPU_SUMS_4((i) + 2), FHEGPU_SUMS_4((i) + 3)

/// Starts sums += a * b. Each warp has 16 rows of its own, with `a` and each sums[i] laid out as
/// for multiply_bytes(). Neither may be touched until await_products() has seen the product end.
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

/// Keeps the compiler from moving an access to the sums across a fence or a wait next to this.
FHEGPU_DEVICE void pin(WarpgroupSums& sums) {
  asm volatile(""
               : FHEGPU_SUMS_16(0), FHEGPU_SUMS_16(4), FHEGPU_SUMS_16(8), FHEGPU_SUMS_16(12),
                 FHEGPU_SUMS_16(16), FHEGPU_SUMS_16(20)::"memory");
}

#undef FHEGPU_SUMS_16
#undef FHEGPU_SUMS_4

/// Puts this thread's accesses to registers before the products that it starts next.
FHEGPU_DEVICE void fence_product_registers() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/// Closes a group of products.
FHEGPU_DEVICE void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until at most `Pending` groups are unfinished.
template <int Pending>
FHEGPU_DEVICE void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// A whole warpgroup calls these two, to pass registers to another or to wait for them.

template <int Registers>
FHEGPU_DEVICE void lower_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
FHEGPU_DEVICE void raise_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

}  // namespace fhegpu::kernels::ptx
