#pragma once

// Checks of the library's public interface that hold for any context, so that the host's tests and
// the GPU's can share them.

#include "app/backends/library_terms.hpp"
#include "app/model/keys.hpp"

namespace fhegpu::test {

inline fhegpu_plan_options options_for(const char* variant) {
  fhegpu_plan_options options{};
  options.variant = variant;
  return options;
}

/// Imports one whole key of `source`, its keyswitch or its bootstrap key, into the library.
Key imported_key(const Context& context, const KeyMaterial& source, fhegpu_key_kind kind,
                 const char* variant = nullptr);

/// Imports a set's keys in pieces of odd sizes, once complete and once seeded (bodies only), and
/// checks that both compute the same correct results.
void check_key_imports(const Context& context, const std::string& set_name);

/// Applies a lookup table twice in place, first through index arrays and then without.
void check_bootstrap_in_place(const Context& context, const std::string& set_name);

/// Shows that every operation which bootstraps applies the drift technique, or refuses to run.
void check_drift_technique(const Context& context, const std::string& set_name);

/// Checks that one plan gives plans for smaller counts, which keep within one limited scratch, take
/// 64-bit indices, and give the words of plans that were made for their count.
void check_plans_for_smaller_counts(const Context& context, const std::string& set_name,
                                    size_t most, size_t scratch_limit);

/// Checks a many-LUT with a stride of the caller's, and a squash with the caller's tables.
void check_own_table_layouts(const Context& context, const std::string& set_name);

}  // namespace fhegpu::test
