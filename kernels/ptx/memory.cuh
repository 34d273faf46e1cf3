#pragma once

#include "kernels/math/complex.hpp"

namespace fhegpu::kernels::ptx {

FHEGPU_DEVICE u32 shared_address(const void* pointer) {
  return static_cast<u32>(__cvta_generic_to_shared(pointer));
}

/// Loads a value that this multiprocessor will not read again, bypassing L1.
FHEGPU_DEVICE Complex load_once(const Complex* global) {
  const double2 value = __ldcg(reinterpret_cast<const double2*>(global));
  return {value.x, value.y};
}

/// Starts a copy of 16 bytes that passes through neither registers nor L1.
template <class T>
FHEGPU_DEVICE void copy_async(T* shared, const T* global) {
  static_assert(sizeof(T) == 16 && alignof(T) == 16);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(shared)),
               "l"(global)
               : "memory");
}

/// Closes a group of this thread's copies.
FHEGPU_DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

/// Waits until at most `Pending` of this thread's groups are unfinished.
template <int Pending>
FHEGPU_DEVICE void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

/// A barrier among `Threads` threads of the block. Barrier 0 is __syncthreads().
template <int Threads>
FHEGPU_DEVICE void sync_threads(u32 barrier) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

}  // namespace fhegpu::kernels::ptx
