#include "app/harness/evidence.hpp"

namespace fhegpu {

Evidence inputs_of(const Task& task) {
  Evidence evidence;
  const auto add_rows = [&](const char* name, const auto& rows) {
    evidence.push_back(Exhibit::of(name, rows.values(), rows.width()));
  };
  const auto add_indices = [&](const char* name, const IndexArray& array) {
    if (!array.indices.empty()) evidence.push_back(Exhibit::of(name, std::span(array.indices)));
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
          add_indices("output_indices", specific.output_indices);
        }
      },
      task);
  if (const auto* reversal = std::get_if<BitReverseTask>(&task)) {
    constexpr size_t kWordBytes = sizeof(std::uint32_t);
    std::vector<std::uint32_t> words(std::min(reversal->bytes(), kLargestExhibit) / kWordBytes);
    reversal->input(0, words);
    evidence.push_back(
        Exhibit::of<std::uint32_t>("inputs", words, reversal->element_bytes / kWordBytes));
  }
  return evidence;
}

}  // namespace fhegpu
