#pragma once

#include "app/cli/commands.hpp"
#include "app/harness/runner.hpp"
#include "app/io/parameter_sets.hpp"

namespace fhegpu::cli {

struct ListedCase {
  PlannedCase planned;
  size_t position;  ///< Its line of `--list`, when neither `--cases` nor `--resume` is given.
};

/// Every case that the options select, set by set so that each key is made once. Throws InputError
/// if the variant is unknown, an option applies to no case, or `--cases` is past the list.
std::vector<ListedCase> list_cases(const RunOptions& options, const io::LoadedSets& sets,
                                   const Backend& backend, Seed seed);

}  // namespace fhegpu::cli
