#pragma once

// The parameter sets of a run, as far as they depend on its backend.

#include "app/backends/backend.hpp"
#include "app/cli/commands.hpp"
#include "app/params/sets.hpp"

namespace fhegpu::cli {

/// Without `--params`, this set adds one case of `gates` to a `verify` of 64-bit sets.
inline constexpr std::string_view kSetForGates = "tfhelib-128";

/// The `--params` values of a run that has none.
std::vector<std::string> default_sets(const RunOptions& options, const Backend& backend);

/// Leaves out the sets of `--params all` whose torus the backend does not take. Throws Unsupported
/// if it was given such a set by name.
void keep_sets_for(const Backend& backend, const std::string& only_set, io::LoadedSets& sets);

}  // namespace fhegpu::cli
