#pragma once

// The parallel loops of a host context.
//
// They run on a pool of the library's own. OpenMP's would end the process when the system refuses
// it a thread, and hang in the child of a fork(), and a library may do neither to its caller.

#include <algorithm>
#include <functional>

#include "kernels/core/portable.hpp"

namespace fhegpu::kernels {

/// The vector instructions for which the host's hot loops are compiled (vectorized.hpp). Each set
/// includes those before it. The baseline is what the compiler assumes of every processor: SSE2 on
/// x86-64, and NEON on AArch64.
enum class InstructionSet : u8 { kBaseline, kAvx2, kAvx512 };

/// The threads that a host context may use, and the instructions that they run.
struct Threads {
  int count;  ///< This includes the calling thread.
  InstructionSet instructions = InstructionSet::kBaseline;

  /// Returns `count` threads or, for 0, as many as OpenMP would use: one for each processor that
  /// the process may run on, unless OMP_NUM_THREADS says otherwise. They run the best instructions
  /// that the processor has and FHEGPU_MAX_ISA allows. Throws InvalidArgument if that variable
  /// names no instruction set.
  static Threads of_this_machine(u32 count);

  /// Calls `body` with each index below `items`, and returns when all calls have. A thread takes
  /// the next index when it is free, since cores may differ in speed. If the system refuses more
  /// threads, those that exist do the work. An exception from `body` is thrown again here.
  void for_each(size_t items, const std::function<void(size_t)>& body) const;

  /// Does for_each() on runs of `run` consecutive items, for items that are too small to hand out
  /// singly. It calls body(first, end) with the first index of a run and the one past its last.
  template <class Body>
  void for_each_run(size_t items, size_t run, const Body& body) const {
    for_each(ceil_div(items, run), [&](size_t index) {
      const size_t first = index * run;
      body(first, first + std::min(run, items - first));
    });
  }
};

}  // namespace fhegpu::kernels
