#pragma once

// Runs one of TFHE-rs's calls on libfhegpu, or hands it back.

#include <functional>

#include "integrations/tfhe-rs/drop-in/src/shape.hpp"

namespace fhegpu::drop_in {

/// An array of ciphertexts as TFHE-rs passes it: without its size, and with a 64-bit index for each
/// item of the batch. Without indices, item i is row i, and a squash has one table for all items.
template <class Memory>
struct Rows {
  Memory* words = nullptr;
  const void* indices = nullptr;
};

/// One call of TFHE-rs's backend. All its arrays are on the GPU.
struct Call {
  void* stream;
  std::uint32_t gpu;
  Shape shape;
  std::uint32_t count;
  const void* key;
  Rows<const void> inputs;
  Rows<const void> tables;
  Rows<void> outputs;
};

/// Queues the call on libfhegpu, or else calls `run_own`, which queues it on TFHE-rs's own kernel.
/// Before the first such call with a key, it calls `prepare_own_key`.
///
/// TFHE-rs's functions return no errors, but abort the program. So does this, with a message.
void run(
    const Call& call, const std::function<void()>& run_own,
    const std::function<void()>& prepare_own_key = [] {}) noexcept;

}  // namespace fhegpu::drop_in
