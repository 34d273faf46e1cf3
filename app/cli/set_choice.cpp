#include "app/cli/set_choice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/ops/operations.hpp"

namespace fhegpu::cli {

std::vector<std::string> default_sets(const RunOptions& options, const Backend& backend) {
  if (!backend.takes_torus(kWordBits)) return {"tfhelib-128", "bool"};
  if (options.selection.purpose != Purpose::kVerify) return {"2_2", "2_2-mb4"};
  std::vector<std::string> sets{"2_2", "2_2-mb4", "toy", "valid-128"};
  const bool names_gates =
      std::ranges::count(options.ops, ops::kGates.name) > 0 || options.names_all_operations();
  if (backend.takes_torus(32) && (options.selects_no_cases() || names_gates))
    sets.emplace_back(kSetForGates);
  return sets;
}

void keep_sets_for(const Backend& backend, const std::string& only_set, io::LoadedSets& sets) {
  std::erase_if(sets.sets, [&](const Parameters& set) {
    if (backend.takes_torus(set.torus_bits)) return false;
    if (only_set.empty() ? sets.named.contains(set.name) : set.name == only_set) {
      throw Unsupported(fmt::format(
          "{} is on the {}-bit torus, which the plugin does not ask for in its member torus",
          set.name, set.torus_bits));
    }
    return true;
  });
}

}  // namespace fhegpu::cli
