#pragma once

// The linear part of a circuit, which the executable does on behalf of any backend that runs the
// circuit round by round. For each instance, a sum is the LWE
//
//   sum over its terms of coefficient * wire  +  (0, ..., 0, constant * delta)

#include "app/backends/job.hpp"
#include "app/backends/library_terms.hpp"

namespace fhegpu::backends {

/// Forms linear combinations ("sums") of a circuit's wires, which are the inputs of the next
/// round's bootstraps or the circuit's outputs. The layouts are those of circuit::Executor, in
/// kernels/circuit/circuit.hpp.
struct Combination {
  std::span<const circuit::Sum> sums;
  size_t instances;
  Word delta;  ///< The torus value of a message of 1, which scales each sum's constant.
  std::span<const Operand> wires;       ///< The input blocks, and then each round so far.
  std::span<const size_t> first_wires;  ///< The number of the first wire of each of those arrays.
  Operand outputs;
  circuit::Executor::Target target;
};

/// Plans a circuit's sums for a backend, which then needs only a keyswitch and a bootstrap to run
/// circuits. The reference uses this too, so in host memory it shares no code with the library.
Launch plan_combination(const Combination& stage, JobArrays& arrays);

/// Where one wire's ciphertexts lie: that of instance i starts `i * stride` words after `first`.
struct WireRows {
  const std::byte* first;
  size_t stride;  ///< In words, from one instance to the next.
};

/// Returns the work that plan_combination() queues if the device is a GPU. `sums` are the stage's,
/// with each term's wire as an index into `wires`.
Device::Enqueue sums_on_gpu(const Combination& stage, const std::vector<circuit::Sum>& sums,
                            std::span<const WireRows> wires, std::byte* outputs, const Device& gpu);

}  // namespace fhegpu::backends
