#pragma once

// What a stage (task.hpp) has in order to plan itself on the `reference` backend. Such a stage
// gathers its items' rows, calls the reference, and scatters the results.

#include <cstring>

#include "app/backends/job.hpp"

namespace fhegpu::backends {

/// An operand in host memory, which is copied to and from the reference's lists of ciphertexts.
/// List is such a list, for example LweList. The copies follow the operand's indices, and convert
/// between stored words of the 32-bit torus and the top halves of the reference's 64-bit words.
class HostRows {
 public:
  HostRows(const Operand& operand, JobArrays& arrays)
      : operand_(operand), memory_(arrays.memory(operand).data()) {}

  template <class List>
  [[nodiscard]] List gather(size_t count) const {
    using Value = std::ranges::range_value_t<decltype(List().values())>;
    List list(count, operand_.width * sizeof(Word) / sizeof(Value));
    for (size_t item = 0; item < count; ++item) {
      if (has_32_bit_words()) {
        std::ranges::copy(widened(row<HalfWord>(item)), list[item].begin());
      } else {
        std::memcpy(list[item].data(), row<Word>(item).data(), list[item].size_bytes());
      }
    }
    return list;
  }

  template <class List>
  void scatter(const List& list) const {
    for (size_t item = 0; item < list.count(); ++item) {
      if (has_32_bit_words()) {
        std::ranges::copy(top_halves(as_words(list[item])), row<HalfWord>(item).begin());
      } else {
        std::memcpy(row<Word>(item).data(), list[item].data(), list[item].size_bytes());
      }
    }
  }

 private:
  [[nodiscard]] bool has_32_bit_words() const { return operand_.word_bytes == sizeof(HalfWord); }

  /// Returns an item's row. Stored is the type of its words in memory, Word or HalfWord.
  template <class Stored>
  [[nodiscard]] std::span<Stored> row(size_t item) const {
    return {reinterpret_cast<Stored*>(memory_) + operand_.row_of(item) * operand_.width,
            operand_.width};
  }

  Operand operand_;
  std::byte* memory_;
};

/// Returns the work of a stage that maps inputs to outputs. Inputs is the type of list into which
/// the inputs are gathered, and Compute is a callable that turns that list into a list of outputs.
template <class Inputs = LweList, class Compute>
Device::Enqueue mapping(const Batch& batch, JobArrays& arrays, const Compute& compute) {
  return [compute, count = batch.count, inputs = HostRows(batch.inputs, arrays),
          outputs = HostRows(batch.outputs, arrays)] {
    outputs.scatter(compute(inputs.template gather<Inputs>(count)));
  };
}

}  // namespace fhegpu::backends
