#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__CUDACC__)
#define FHEGPU_HOST_DEVICE __host__ __device__ __forceinline__
#define FHEGPU_DEVICE __device__ __forceinline__
#else
#define FHEGPU_HOST_DEVICE __attribute__((always_inline)) inline
#endif

// An array stays in registers only if every loop over it is unrolled.
#if defined(__CUDA_ARCH__)
#define FHEGPU_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define FHEGPU_UNROLL
#else
#define FHEGPU_UNROLL _Pragma("GCC unroll 32")
#endif

namespace fhegpu::kernels {

using std::size_t;
using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using u128 = unsigned __int128;
using i32 = std::int32_t;
using i64 = std::int64_t;
using i128 = __int128;

inline constexpr u32 kWarpSize = 32;

/// The items of a loop that fall to one of several workers.
struct Share {
  u32 first;
  u32 stride;
};

}  // namespace fhegpu::kernels
