#pragma once

// The task (app/backends/task.hpp) of `bit-reverse`.

#include "app/backends/job.hpp"

namespace fhegpu::ops {

/// Permutes each of `batch` arrays of 2^log_size elements, so that an element moves to the index
/// whose bits are those of its own index in reverse. The output has the layout of the input.
struct BitReverseTask {
  int log_size = 0;
  size_t element_bytes = 0;
  size_t batch = 1;
  bool in_place = false;
  backends::JobArrays::Generator input;

  [[nodiscard]] size_t bytes() const { return (batch * element_bytes) << log_size; }
  /// Copies the start of the input, for a dump.
  [[nodiscard]] backends::ArrayCopies copy_inputs() const;

  void add_stages(const backends::JobBuilder& job) const;
};

}  // namespace fhegpu::ops
