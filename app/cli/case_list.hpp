#pragma once

#include "app/cli/commands.hpp"
#include "app/harness/runner.hpp"
#include "app/params/sets.hpp"

namespace fhegpu::cli {

struct ListedCase {
  PlannedCase planned;
  size_t position;  ///< Its line of `--list`, when neither `--cases` nor `--resume` is given.
};

struct CaseList {
  std::vector<ListedCase> cases;
  /// Equal for the shards of one sweep, and empty without `--shard`.
  std::string sweep_digest;
};

/// Every case that the options select, set by set so that each key is made once. The keys come from
/// the seed, unless `own_keys` holds those of the only set. Throws InputError if the variant is
/// unknown, an option applies to no case, or `--cases` is past the list.
CaseList list_cases(const RunOptions& options, const io::LoadedSets& sets, const Backend& backend,
                    Seed seed, const SharedKeys& own_keys);

}  // namespace fhegpu::cli
