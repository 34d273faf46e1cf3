#pragma once

// Named wrappers for the loads, stores and copies that plain C++ cannot express: those with a cache
// policy, predicated ones, prefetches, and asynchronous copies to shared memory (cp.async). All run
// from compute capability 7.5.

#include "kernels/core/complex.hpp"

namespace fhegpu::kernels::ptx {

/// Converts a pointer into shared memory to the 32-bit address that PTX instructions take.
FHEGPU_DEVICE u32 shared_address(const void* pointer) {
  return static_cast<u32>(__cvta_generic_to_shared(pointer));
}

/// Loads a value that this multiprocessor will not read again, bypassing L1.
FHEGPU_DEVICE Complex load_once(const Complex* global) {
  const double2 value = __ldcg(reinterpret_cast<const double2*>(global));
  return {value.x, value.y};
}

/// Loads a double as load_once() does. The compiler leaves the load where it stands, and does not
/// sink it to the value's first use.
FHEGPU_DEVICE double load_once_here(const double* global) {
  double value = 0;
  asm volatile("ld.global.cg.f64 %0, [%1];" : "=d"(value) : "l"(global));
  return value;
}

/// Loads a value through L1, and marks it to leave the caches first.
FHEGPU_DEVICE Complex load_evict_first(const Complex* global) {
  const double2 value = __ldcs(reinterpret_cast<const double2*>(global));
  return {value.x, value.y};
}

/// Loads a value that no thread will read again.
FHEGPU_DEVICE Complex load_last_use(const Complex* global) {
  double2 value;
  asm("ld.global.lu.v2.f64 {%0, %1}, [%2];"
      : "=d"(value.x), "=d"(value.y)
      : "l"(global)
      : "memory");
  return {value.x, value.y};
}

/// Stores a word that is to leave the caches first.
FHEGPU_DEVICE void store_streaming(u64* global, u64 word) {
  asm volatile("st.global.cs.u64 [%0], %1;" ::"l"(global), "l"(word));
}

// Each function whose name ends in _if is one predicated instruction, which does nothing unless
// `wanted`. An `if` could become a branch, across which the compiler cannot mix instructions.

/// Stores a value that this multiprocessor will not read again, bypassing L1.
FHEGPU_DEVICE void store_once_if(bool wanted, Complex* global, Complex value) {
  asm volatile(
      "{ .reg .pred wanted; setp.ne.u32 wanted, %3, 0; @wanted st.global.cg.v2.f64 [%0], {%1, %2}; "
      "}" ::"l"(global),
      "d"(value.re), "d"(value.im), "r"(static_cast<u32>(wanted)));
}

FHEGPU_DEVICE void store_shared_if(bool wanted, u32* shared, u32 word) {
  asm volatile(
      "{ .reg .pred wanted; setp.ne.u32 wanted, %2, 0; @wanted st.shared.u32 [%0], %1; }" ::"r"(
          shared_address(shared)),
      "r"(word), "r"(static_cast<u32>(wanted))
      : "memory");
}

FHEGPU_DEVICE void add_atomically_if(bool wanted, u64* global, u64 word) {
  asm volatile(
      "{ .reg .pred wanted; setp.ne.u32 wanted, %2, 0; @wanted red.global.add.u64 [%0], %1; }" ::
          "l"(global),
      "l"(word), "r"(static_cast<u32>(wanted)));
}

FHEGPU_DEVICE void add_atomically_if(bool wanted, u32* global, u32 word) {
  asm volatile(
      "{ .reg .pred wanted; setp.ne.u32 wanted, %2, 0; @wanted red.global.add.u32 [%0], %1; }" ::
          "l"(global),
      "r"(word), "r"(static_cast<u32>(wanted)));
}

/// Brings the 128 bytes around `global` into L2.
FHEGPU_DEVICE void prefetch_line(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

FHEGPU_DEVICE void prefetch_line_if(bool wanted, const void* global) {
  asm volatile(
      "{ .reg .pred wanted; setp.ne.u32 wanted, %1, 0; @wanted prefetch.global.L2 [%0]; }" ::"l"(
          global),
      "r"(static_cast<u32>(wanted)));
}

/// Starts a copy of one 16-byte T from global to shared memory, which passes through neither
/// registers nor L1. Compute capability 7.5 has no asynchronous copies. There the copy goes through
/// registers and is done when this returns, so that nothing is left to commit or to await.
template <class T>
FHEGPU_DEVICE void copy_async(T* shared, const T* global) {
  static_assert(sizeof(T) == 16 && alignof(T) == 16);
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(shared)),
               "l"(global)
               : "memory");
#else
  asm volatile(
      "{ .reg .b32 a, b, c, d; ld.global.cg.v4.b32 {a, b, c, d}, [%1];"
      "st.shared.v4.b32 [%0], {a, b, c, d}; }" ::"r"(shared_address(shared)),
      "l"(global)
      : "memory");
#endif
}

/// Makes one group of the copies that this thread has started since its last commit.
FHEGPU_DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until all of this thread's groups of copies but the latest `Pending` have finished.
template <int Pending>
FHEGPU_DEVICE void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace fhegpu::kernels::ptx
