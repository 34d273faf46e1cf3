#pragma once

#include <cstdlib>
#include <string_view>

namespace fhegpu::test::plugin {

/// The environment variable that switches on one fault, or one way of being right.
inline constexpr const char* kFaultVariable = "FHEGPU_TEST_FAULT";

/// The environment is read each time, so one process can try every fault.
inline bool has(std::string_view fault) {
  const char* const chosen = std::getenv(kFaultVariable);
  return chosen != nullptr && chosen == fault;
}

}  // namespace fhegpu::test::plugin
