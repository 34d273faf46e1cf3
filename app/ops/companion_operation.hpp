#pragma once

// What the operations that use a set's companions have in common.

#include "app/checks/further_calls.hpp"
#include "app/harness/default_cases.hpp"

namespace fhegpu::ops {

/// None if the set lacks the companion, and else the batch_cases(). Throws InputError with the
/// `error` of a companion that could not be read.
inline std::vector<CaseId> companion_cases(std::string_view op, bool has_companion,
                                           const std::string& error, const Selection& selection,
                                           const Parameters& set,
                                           const Defaults<size_t>& defaults) {
  if (!error.empty()) throw InputError(error);
  if (!has_companion) return {};
  return batch_cases({std::string(op)}, selection, set, defaults);
}

template <class SpecificCase>
constexpr Operation companion_operation(std::string_view name, Uses uses,
                                        decltype(Operation::cases) cases,
                                        decltype(Operation::companion_key_bytes) key_bytes) {
  return {.name = name,
          .uses = uses,
          .kinds = {},
          .cases = cases,
          .make = make_case<SpecificCase>,
          .further_calls = redrawn_cases<make_case<SpecificCase>>,
          .on_request = true,
          .companion_key_bytes = key_bytes};
}

}  // namespace fhegpu::ops
