// A result file has a single RunContext, the record of where and how its cases were run. So
// before two files are merged, this code checks that their RunContexts
// agree in everything that gives a case its meaning.

#include "app/harness/merged_run.hpp"

#include <algorithm>
#include <ranges>
#include <sstream>

#include <fmt/format.h>

#include "app/harness/run_results.hpp"

namespace fhegpu::harness {

MergedRun::MergedRun(const RunResults& first) : whole_{first.context} {
  whole_.context.sets.clear();
  whole_.context.unfinished = 0;
  add(first);
}

std::optional<std::string> MergedRun::try_to_add(const RunResults& part) {
  if (auto cause = why_not_one_run(whole_.context, part.context)) return cause;
  for (const Parameters& set : part.context.sets) {
    const auto place = set_places_.find(set.name);
    if (place != set_places_.end() && sets_[place->second] != set) return sets_differ(set.name);
  }
  for (const CaseResult& result : part.cases) {
    if (keys_.contains(result.key())) return "both have the case " + result.key().label();
  }
  add(part);
  // A mixture of several commands' results is attributed to `report`, the command that merges.
  if (whole_.context.command != part.context.command) whole_.context.command = "report";
  whole_.context.shard.clear();
  whole_.context.sweep_digest.clear();
  return {};
}

void MergedRun::add(const RunResults& part) {
  whole_.cases.insert(whole_.cases.end(), part.cases.begin(), part.cases.end());
  whole_.context.unfinished += part.context.unfinished;
  for (const CaseResult& result : part.cases) keys_.insert(result.key());
  for (const Parameters& set : part.context.sets) {
    if (set_places_.emplace(set.name, sets_.size()).second) sets_.push_back(set);
  }
  const std::set<std::string>& unrecorded = part.context.unrecorded_companions;
  whole_.context.unrecorded_companions.insert(unrecorded.begin(), unrecorded.end());
  size_t index = 0;
  char slash = 0;
  size_t count = 0;
  if (std::istringstream(part.context.shard) >> index >> slash >> count) {
    ++shards_[{part.context.command + part.context.sweep_digest, count}][index];
  }
}

std::optional<std::string> MergedRun::why_incomplete() const {
  for (const auto& [sweep, parts] : shards_) {
    const size_t count = sweep.second;
    // Files without a sweep digest may come from several sweeps that share this entry. Each such
    // sweep has one file for every shard index, so all indices must occur equally often.
    const size_t sweeps = std::ranges::max(parts | std::views::values);
    size_t index = 1;
    while (index <= count && parts.contains(index) && parts.at(index) == sweeps) ++index;
    if (index > count) continue;
    if (sweeps == 1) {
      return fmt::format("only {} of {} shards are here; shard {}/{} is missing", parts.size(),
                         count, index, count);
    }
    const size_t repeated =
        std::ranges::max_element(parts, {}, [](const auto& entry) { return entry.second; })->first;
    return fmt::format("{} files are shard {}/{}, so a shard {}/{} is missing", sweeps, repeated,
                       count, index, count);
  }
  return {};
}

RunResults MergedRun::take() && {
  whole_.context.sets = std::move(sets_);
  return std::move(whole_);
}

namespace {

constexpr std::string_view kKeptNote = "kept from the run of ";

/// Returns the baseline with only those cases that `run` selects, or only the others, and with only
/// their sets.
RunResults part_of(RunResults baseline, const RunResults& run, Variants variants, bool selected) {
  const auto key_of = [&](const CaseResult& result) {
    CaseKey key = result.key();
    if (variants == Variants::kAll && !key.requested_variant.empty()) key.requested_variant = "all";
    return key;
  };
  std::set<CaseKey> keys;
  for (const CaseResult& result : run.cases) keys.insert(key_of(result));
  std::erase_if(baseline.cases, [&](const CaseResult& result) {
    return keys.contains(key_of(result)) != selected;
  });
  std::set<std::string> names;
  for (const CaseResult& result : baseline.cases) names.insert(result.id.params);
  std::erase_if(baseline.context.sets,
                [&](const Parameters& set) { return !names.contains(set.name); });
  return baseline;
}

/// Returns whether the merged file must list the set of the old case `kept` among its
/// `unrecorded_companions`. It must if the baseline, `earlier`, did not record that set's
/// companions, and `run` either lacks the set or gives it a companion that the case would use.
bool leaves_companions_unknown(const CaseResult& kept, const RunContext& earlier,
                               const RunContext& run) {
  if (!earlier.unrecorded_companions.contains(kept.id.params)) return false;
  const auto set = std::ranges::find(run.sets, kept.id.params, &Parameters::name);
  return set == run.sets.end() || uses_companions(kept.id.op, set->companions);
}

}  // namespace

RunResults selected_part(const RunResults& baseline, const RunResults& run, Variants variants) {
  return part_of(baseline, run, variants, /*selected=*/true);
}

RunResults merged_baseline(const RunResults& baseline, const RunResults& run, Variants variants) {
  RunResults kept = part_of(baseline, run, variants, /*selected=*/false);
  if (kept.cases.empty()) return run;
  const RunContext& earlier = kept.context;
  if (const auto cause = why_not_comparable(earlier, run.context)) throw InputError(*cause);
  if (const auto cause = why_other_companions(kept.cases, earlier, run.context))
    throw InputError(*cause);
  if (!have_the_same_keys(earlier, run.context)) throw InputError("their seeds or --keys differ");
  if (earlier.reproducible != run.context.reproducible) {
    throw InputError("only one has --reproducible");
  }

  RunResults merged = run;
  merged.context.shard.clear();
  merged.context.sweep_digest.clear();
  add_sets(merged.context, earlier.sets);
  for (CaseResult& result : kept.cases) {
    if (leaves_companions_unknown(result, earlier, run.context))
      merged.context.unrecorded_companions.insert(result.id.params);
    const auto is_kept_note = [](const std::string& note) { return note.starts_with(kKeptNote); };
    if (std::ranges::none_of(result.notes, is_kept_note))
      result.notes.push_back(fmt::format("{}{}: {}", kKeptNote, earlier.date, earlier.identity()));
    merged.cases.push_back(std::move(result));
  }
  return merged;
}

}  // namespace fhegpu::harness
