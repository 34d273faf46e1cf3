// The C interface's functions that list the built-in parameter sets and look one up by its name
// or by its members.

#include <algorithm>
#include <optional>
#include <tuple>

#include "fhegpu/circuit.h"
#include "kernels/api/c_calls.hpp"
#include "kernels/api/parameter_set.hpp"

using namespace fhegpu::kernels;

namespace {

struct NamedSet {
  const char* name;
  fhegpu_parameter_set set;
  double log2_p_fail = 0;  ///< The noise model's prediction for one bootstrap, rounded up.
};

// The library has no reader of parameter files, so the executable writes this table from params/:
//
//     fhegpu params all --c kernels/setup/builtin_sets.inc
//
// A test fails when the two disagree.
constexpr NamedSet kSets[] = {
#include "kernels/setup/builtin_sets.inc"
};

/// Returns the members that decide how often a keyswitch and a bootstrap fail.
auto members_that_decide_failures(const fhegpu_parameter_set* given) {
  const fhegpu_parameter_set set = read_set(given);
  // The checked set has the defaults of the members that a caller may leave at zero.
  const ParameterSet checked = checked_set(given);
  return std::tuple(set.lwe_dimension, set.glwe_dimension, set.polynomial_size, set.pbs_base_log,
                    set.pbs_levels, set.keyswitch_base_log, set.keyswitch_levels,
                    checked.plaintext_bits, checked.bootstrap.grouping_factor,
                    set.centered_modulus_switch, checked.keyswitch.modulus_bits,
                    set.small_key_choice, set.glwe_noise_deviation, checked.word_width(),
                    checked.max_noise_level, set.drift.zeros, set.drift.bound,
                    set.drift.sigma_factor, set.drift.input_variance);
}

}  // namespace

const char* fhegpu_builtin_set_name(size_t index) {
  return index < std::size(kSets) ? kSets[index].name : nullptr;
}

fhegpu_status fhegpu_builtin_set(const char* name, fhegpu_parameter_set* set) {
  return status_of([&] {
    require_not_null(name, "name");
    const NamedSet* const found = std::ranges::find(kSets, std::string_view(name), &NamedSet::name);
    if (found == std::end(kSets)) {
      throw InvalidArgument("name: is \"", name, "\"; expected a built-in set, such as \"2_2\"");
    }
    write_sized(found->set, set, "set");
  });
}

double fhegpu_builtin_log2_failure_probability(const fhegpu_parameter_set* set) {
  std::optional<double> worst;
  // A set that is refused is no built-in one.
  status_of([&] {
    const auto members = members_that_decide_failures(set);
    for (const NamedSet& builtin : kSets) {
      if (members_that_decide_failures(&builtin.set) == members)
        worst = std::max(worst, std::optional(builtin.log2_p_fail));
    }
  });
  return worst.value_or(0);
}
