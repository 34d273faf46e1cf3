#include "app/harness/array_copies.hpp"

namespace fhegpu {

ArrayCopies inputs_of(const Task& task) {
  ArrayCopies arrays;
  const auto add_rows = [&](const char* name, const auto& rows) {
    arrays.push_back(ArrayCopy::of(name, rows.values(), rows.width()));
  };
  const auto add_indices = [&](const char* name, const IndexArray& array) {
    if (!array.indices.empty()) arrays.push_back(ArrayCopy::of(name, std::span(array.indices)));
  };
  std::visit(
      [&](const auto& specific) {
        if constexpr (requires { specific.inputs; }) add_rows("inputs", specific.inputs);
        if constexpr (requires { specific.tables; }) {
          add_rows("tables", specific.tables);
          add_indices("table_indices", specific.table_indices);
        }
        if constexpr (requires { specific.input_indices; }) {
          add_indices("input_indices", specific.input_indices);
        }
        if constexpr (requires { specific.output_indices; }) {
          add_indices("output_indices", specific.output_indices);
        }
      },
      task);
  if (const auto* reversal = std::get_if<BitReverseTask>(&task)) {
    constexpr size_t kWordBytes = sizeof(std::uint32_t);
    std::vector<std::uint32_t> words(std::min(reversal->bytes(), kLargestArrayCopy) / kWordBytes);
    reversal->input(0, words);
    arrays.push_back(
        ArrayCopy::of<std::uint32_t>("inputs", words, reversal->element_bytes / kWordBytes));
  }
  return arrays;
}

}  // namespace fhegpu
