#pragma once

// The sums of a circuit's wires (combination.hpp) on a GPU. The class has a header of its own
// because the executable also uses it, to keep ciphertexts on the GPU between a plugin's rounds.

#include "kernels/circuit/combination.hpp"
#include "kernels/core/torus.hpp"
#include "kernels/runtime/device.hpp"

namespace fhegpu::kernels::circuit {

/// The sums of a Combination in a GPU's memory, and the kernel that forms them.
class DeviceSums {
 public:
  /// Copies the sums to the GPU on `stream`, and waits for those copies.
  DeviceSums(const Combination& combination, StreamView stream);

  /// Queues the forming of the sums. `inputs` has the input blocks, and `wires` all the wires after
  /// them.
  void combine(const CombinationShape& shape, LweInputs inputs, LweInputs wires, LweOutputs outputs,
               StreamView stream) const;
  /// Queues the forming of the sums from wires that may lie anywhere. `wires` is an array in GPU
  /// memory, whose element w gives the instances of wire w.
  void combine(const CombinationShape& shape, const LweInputs* wires, LweOutputs outputs,
               StreamView stream) const;

  /// One sum. Its terms are a range of one array that holds the terms of all sums.
  struct Entry {
    u32 first_term;
    u32 terms;
    u64 constant;  ///< The sum's constant as a torus word.
  };

 private:
  /// Queues the kernel. `Wires` is one of the two ways to find a wire that device_sums.cu defines.
  template <class Wires>
  void launch_for(const CombinationShape& shape, const Wires& wires, LweOutputs outputs,
                  StreamView stream) const;

  DeviceBuffer<Entry> entries_;
  DeviceBuffer<Term> terms_;
};

}  // namespace fhegpu::kernels::circuit
