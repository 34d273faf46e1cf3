#pragma once

// Turns the options of `verify`, `bench` or `noise` into the list of cases that the run will
// execute, and that `--list` prints. A case is one operation with a parameter set, a batch size and
// a variant. The default parameter sets are chosen here too, since they depend on the backend.

#include "app/backends/backend.hpp"
#include "app/cli/commands.hpp"
#include "app/harness/runner.hpp"
#include "app/params/sets.hpp"

namespace fhegpu::cli {

/// Returns the `--params` values to use when the user gave none.
std::vector<std::string> default_sets(const RunOptions& options, const backends::Backend& backend);

/// Returns whether `set` is one of the tiny sets that `verify` adds by itself to cover unusual
/// dimensions. A backend may decline those without failing the run, even for an operation that
/// `--op` names.
bool is_added_for_its_shape(const RunOptions& options, const std::string& set);

/// Removes the sets that do not suit the backend's torus (32 or 64 bits) or its conventions, as
/// `--params all` needs. Throws Unsupported if the user named such a set.
void keep_sets_for(const backends::Backend& backend, const std::string& only_set,
                   params::LoadedSets& sets);

struct ListedCase {
  harness::PlannedCase planned;
  /// The case's line in `--list`, counted from 1, when neither `--cases` nor `--resume` is given.
  size_t position;
};

struct CaseList {
  std::vector<ListedCase> cases;
  /// A hash of all cases before they are divided among shards, by which the shards of one sweep
  /// recognise each other when they are merged. It is empty without `--shard`.
  std::string sweep_digest;
};

/// Returns every case that the options select, grouped by set so that each key is made once. The
/// keys come from the seed, unless `own_keys` holds the user's keys for the only set. Throws
/// InputError if the variant is unknown, an option applies to no case, or `--cases` is past the
/// list.
CaseList list_cases(const RunOptions& options, const params::LoadedSets& sets,
                    const backends::Backend& backend, Seed seed, const SharedKeys& own_keys);

}  // namespace fhegpu::cli
