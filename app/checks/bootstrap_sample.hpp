#pragma once

#include "app/checks/phase_check.hpp"

namespace fhegpu::ops {

/// Some items of a bootstrap task, as the reference sees them.
struct BootstrapSample {
  BootstrapSample(const BootstrapTask& of, std::vector<size_t> chosen)
      : BootstrapSample(of, std::move(chosen), of.input_indices) {}

  /// As if the task had other input indices.
  BootstrapSample(const BootstrapTask& of, std::vector<size_t> chosen,
                  const IndexArray& input_indices);

  /// What the items' outputs decrypt to.
  [[nodiscard]] std::vector<ExpectedPhase> phases() const {
    return phases(task.table_indices, task.output_indices);
  }
  [[nodiscard]] std::vector<ExpectedPhase> phases(const IndexArray& table_indices,
                                                  const IndexArray& output_indices) const;

  [[nodiscard]] KeyChoice output_key() const {
    return task.keyswitches_last() ? KeyChoice::kSmall : KeyChoice::kBig;
  }

  /// What the modulus switch starts from.
  [[nodiscard]] const LweList& before_switch() const {
    return reduced.count() > 0 ? reduced : small;
  }

  const BootstrapTask& task;
  std::vector<size_t> items;
  LweList small;    ///< Each item's input, after any keyswitch.
  LweList reduced;  ///< The same with less drift; empty unless the set has that technique.
  DegreeList degrees;
};

}  // namespace fhegpu::ops
