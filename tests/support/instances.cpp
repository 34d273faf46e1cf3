#include "tests/support/instances.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "app/model/error.hpp"
#include "app/noise/advice.hpp"
#include "app/noise/formulas.hpp"
#include "app/reference/random_stream.hpp"
#include "kernels/bootstrap/tuning.hpp"

namespace fhegpu::test {
namespace {

using kernels::bootstrap::kSettingNames;

/// Returns a set of one bit with little noise, and with the six steps that a split tail takes.
Parameters short_set(size_t glwe_dimension, size_t polynomial_size, size_t grouping_factor,
                     Decomposition pbs, int torus_bits) {
  Parameters set;
  set.lwe_dimension = 6 * grouping_factor;
  set.glwe_dimension = glwe_dimension;
  set.polynomial_size = polynomial_size;
  set.grouping_factor = grouping_factor;
  set.torus_bits = torus_bits;
  set.lwe_noise = TUniform{2};
  set.glwe_noise = TUniform{torus_bits == kWordBits ? 17 : 1};
  set.pbs = pbs;
  set.keyswitch = {4, 5};
  set.message_modulus = 2;
  set.carry_modulus = 1;
  set.max_noise_level = 1;
  return set;
}

Instance instance_of(const backends::Planning& planning, const Parameters& set,
                     const std::string& configuration) {
  const double waves = planning.rank(set, configuration, 1).waves;
  return {set, configuration, static_cast<size_t>(std::lround(1 / waves))};
}

}  // namespace

std::vector<Instance> built_in_instances(const backends::Planning& planning) {
  std::set<std::string> seen;
  std::vector<Instance> instances;
  for (kernels::bootstrap::TuningRow row : kernels::bootstrap::built_in_rows()) {
    const kernels::bootstrap::StepShape& shape = row.shape;
    row.batch = row.step_nanoseconds = 0;
    if (!seen.insert(row.text()).second) continue;
    // Several levels have half words only on the 32-bit torus.
    const bool is_32_bit = shape.word_bytes == 4 && shape.levels > 1;
    const int levels = static_cast<int>(shape.levels);
    const int bits = is_32_bit ? 21 : levels == 1 ? 22 : 30;
    Parameters set = short_set(shape.glwe_dimension, shape.polynomial_size, shape.grouping_factor,
                               {bits / levels, levels}, is_32_bit ? 32 : kWordBits);
    set.name = row.text();
    try {
      instances.push_back(instance_of(planning, set, row.configuration.text()));
    } catch (const BackendError&) {
      continue;  // The card lacks the clusters or the shared memory.
    }
  }
  return instances;
}

Instance random_instance(const backends::Planning& planning, size_t index) {
  // The reference works through one step's GGSWs on the host.
  constexpr size_t kMostStepWords = size_t{1} << 20;
  reference::RandomStream stream(index);
  const auto between = [&](int least, int most) {
    return least + static_cast<int>(stream.word() % (most - least + 1));
  };
  const bool is_integer = index % 3 == 0;
  while (true) {
    const int torus_bits = between(0, 3) == 0 ? 32 : kWordBits;
    const int levels = between(1, between(2, 6));
    const int base_log = between(1, std::min(31, (torus_bits - 1) / levels));
    const int glwe_dimension = between(1, between(1, 8));
    const int log_size = between(8, is_integer ? 12 : 15);
    Parameters set = short_set(glwe_dimension, size_t{1} << log_size, std::max(1, between(-1, 4)),
                               {base_log, levels}, torus_bits);
    // With little noise of its own, a set needs a third prime.
    if (torus_bits == kWordBits) set.glwe_noise = TUniform{between(0, 20)};
    set.name = "random-instance-" + std::to_string(index);
    // The checks allow for a table whose rounding errors all add up over the secret key.
    const bool is_too_coarse =
        std::ldexp(1.0, set.pbs.bits()) < 16.0 * static_cast<double>(set.large_dimension());
    if (is_too_coarse || set.ggsws_per_step() * set.ggsw_words() > kMostStepWords ||
        noise::log2_failure_probability(set) > noise::kLog2FrequentFailure) {
      continue;
    }
    std::vector<backends::Candidate> candidates;
    try {
      candidates =
          planning.rank(set, is_integer ? "integer" : "fixed-shape", 1, backends::Listing::kAll)
              .candidates;
    } catch (const BackendError&) {
      continue;  // No instance fits the card, or the digits are too wide.
    }
    std::ranges::sort(candidates, {}, &backends::Candidate::configuration);
    std::string configuration = candidates[stream.word() % candidates.size()].configuration;
    // A user may give settings that the planner never lists, so every fourth instance has some.
    for (int changes = 0; index % 4 == 1 && changes < 12; ++changes) {
      const auto& [name, member] = kSettingNames[stream.word() % kSettingNames.size()];
      const int value = between(1, 1 << between(1, 5)) * (name.ends_with("threads") ? 32 : 1);
      const std::string changed = fmt::format("{}:{}={}", configuration, name, value);
      try {
        configuration = planning.rank(set, changed, 1).candidates.front().configuration;
      } catch (const BackendError&) {
        continue;  // The change breaks a rule of the kernel.
      }
    }
    return instance_of(planning, set, configuration);
  }
}

}  // namespace fhegpu::test
