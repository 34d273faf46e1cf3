// The list is made in four passes: CaseLister asks each selected operation for its cases, options
// that had no effect are refused, `--shard` keeps its part, and `--cases` picks from that.

#include "app/cli/case_list.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "app/cli/replay.hpp"
#include "app/model/error.hpp"
#include "app/model/seed.hpp"
#include "app/ops/operations.hpp"
#include "app/params/builtins.hpp"
#include "app/reference/keys.hpp"

namespace fhegpu::cli {
namespace {

/// Between them, these sets differ in every field that a kernel could take for a constant.
constexpr std::array<std::string_view, 6> kShapeSets{"toy-small-key", "toy-ks32", "toy-drift",
                                                     "toy-mb2",       "toy-mb3",  "toy-bool"};
/// This set is so small that even the host can run each operation on a batch past 16 bits.
constexpr std::string_view kSetForLargeBatches = "toy-tiny";

/// Returns why the set does not suit the backend's torus or its conventions, or an empty string.
std::string why_unsuited(const backends::Backend& backend, const Parameters& set) {
  if (!backend.takes_torus(set.torus_bits)) {
    return fmt::format(
        "{} is on the {}-bit torus, which the plugin does not ask for in its member torus",
        set.name, set.torus_bits);
  }
  try {
    static_cast<void>(backend.conventions().applied_to(set));
    return {};
  } catch (const Unsupported& error) {
    return error.what();
  }
}

}  // namespace

std::vector<std::string> default_sets(const RunOptions& options, const backends::Backend& backend) {
  std::vector<std::string> sets{"2_2", "2_2-mb4"};
  if (!backend.takes_torus(kWordBits)) sets = {"tfhelib-128", "bool"};
  if (options.selection.purpose == harness::Purpose::kVerify) {
    if (backend.takes_torus(kWordBits))
      sets.insert(sets.end(), {"toy", "valid-128", "tfhelib-128"});
    sets.insert(sets.end(), kShapeSets.begin(), kShapeSets.end());
    if (options.selection.thorough) sets.emplace_back(kSetForLargeBatches);
  }
  std::string cause;
  std::erase_if(sets, [&](const std::string& name) {
    cause = why_unsuited(backend, params::find_builtin(name)->parameters);
    return !cause.empty();
  });
  if (sets.empty())
    throw Unsupported("no default set suits the plugin, so name one with --params: " + cause);
  const auto is_declined = [&](const std::string& name) {
    const Parameters& set = params::find_builtin(name)->parameters;
    return !backend.why_declined(backend.conventions().applied_to(set)).empty();
  };
  if (std::ranges::all_of(sets, is_declined))
    spdlog::warn("the plugin declines every default set, so name its own with --params");
  return sets;
}

bool is_added_for_its_shape(const RunOptions& options, const std::string& set) {
  return options.params.empty() && options.only_set.empty() &&
         (set == kSetForLargeBatches || std::ranges::count(kShapeSets, set) > 0);
}

void keep_sets_for(const backends::Backend& backend, const std::string& only_set,
                   params::LoadedSets& sets) {
  std::erase_if(sets.sets, [&](const Parameters& set) {
    const std::string cause = why_unsuited(backend, set);
    if (cause.empty()) return false;
    if (only_set.empty() ? sets.named.contains(set.name) : set.name == only_set)
      throw Unsupported(cause);
    return true;
  });
}

namespace {

constexpr std::string_view kAllVariants = "all";

/// Returns whether the user asked for all operations, named some (directly, or through an option
/// that only they have), or left the choice to the command.
harness::Scope scope_of(const RunOptions& options) {
  if (options.names_all_operations()) return harness::Scope::kAll;
  const bool names_some = !options.ops.empty() || !options.selection.kinds.empty() ||
                          options.selection.names_a_circuit_option();
  return names_some ? harness::Scope::kNamed : harness::Scope::kDefault;
}

/// Returns whether `--streams` applies to the operation, as it does to those on ciphertexts.
bool takes_streams(const harness::Operation& operation) {
  return operation.uses != harness::Uses::kNoKeys && &operation != &ops::kKeygen;
}

/// Collects the cases of the selected operations, one parameter set at a time and without repeats.
class CaseLister {
 public:
  CaseLister(const RunOptions& options, const backends::Backend& backend)
      : options_(options),
        selection_(options.selection),
        backend_(backend),
        execution_options_(execution_options(options, backend.name())) {
    selection_.scope = scope_of(options);
    selection_.backend = backend.traits();
  }

  /// Adds the cases of the set that `keys` belongs to or, if `keys` is null, of the operations that
  /// use no keys. `set_options` are the options that select the set in a replay command. `is_named`
  /// says whether `--params` names the set itself.
  void add(const SharedKeys& keys, const std::string& set_options, bool is_named) {
    const Parameters* const set = keys ? &keys->parameters() : nullptr;
    // A plugin may decline any set that the user did not name without failing the run.
    const std::string declined = keys ? backend_.why_declined(*set) : "";
    const bool is_excused = !declined.empty() && !is_named && options_.only_set.empty();
    for (const harness::Operation* operation : ops::operations_for(selection_.purpose)) {
      if (!is_selected(*operation) ||
          (operation->uses == harness::Uses::kNoKeys) != (set == nullptr)) {
        continue;
      }
      for (const std::string& variant : variants_of(*operation, keys)) {
        for (const harness::CaseId& id : on_streams(operation->cases(selection_, set))) {
          if (!seen_.emplace(id, variant).second) continue;
          cases_.push_back({operation, id, keys, variant, is_asked_for(id) && !is_excused,
                            replay(id, set_options, variant),
                            set == nullptr || !declined.empty()
                                ? declined
                                : why_too_costly(*operation, *set, is_named)});
        }
      }
    }
  }

  std::vector<harness::PlannedCase> take() { return std::move(cases_); }

 private:
  /// Returns the cases once for each number of `--streams`. One stream is the plain case.
  [[nodiscard]] std::vector<harness::CaseId> on_streams(std::vector<harness::CaseId> ids) const {
    if (selection_.streams.empty()) return ids;
    std::vector<harness::CaseId> all;
    for (harness::CaseId& id : ids) {
      for (const size_t streams : selection_.streams) {
        id.streams = streams > 1 ? std::optional(streams) : std::nullopt;
        all.push_back(id);
      }
    }
    return all;
  }

  /// Returns whether the run includes the operation. Without `--op`, it includes the operations
  /// that the other options apply to.
  [[nodiscard]] bool is_selected(const harness::Operation& operation) const {
    if (!selection_.streams.empty() && !takes_streams(operation)) return false;
    if (selection_.scope == harness::Scope::kAll) return true;
    if (!options_.ops.empty()) return std::ranges::count(options_.ops, operation.name) > 0;
    if (!selection_.netlists.empty() && &operation == &ops::kCircuit) return true;
    if (!selection_.kinds.empty()) {
      return std::ranges::find_first_of(operation.kinds, selection_.kinds) != operation.kinds.end();
    }
    if (selection_.names_a_circuit_option()) return &operation == &ops::kCircuit;
    if (!operation.measured_by_default && selection_.purpose != harness::Purpose::kVerify)
      return false;
    const bool sets_named = !options_.params.empty();
    if (operation.uses != harness::Uses::kNoKeys) return sets_named || !selection_.names_a_size();
    return selection_.names_a_size() || (!sets_named && selection_.batches.empty());
  }

  /// Returns whether the user asked for this case explicitly. If so, a backend that declines it
  /// fails the run, where otherwise the case is merely skipped.
  [[nodiscard]] bool is_asked_for(const harness::CaseId& id) const {
    return !is_added_for_its_shape(options_, id.params) &&
           (selection_.scope == harness::Scope::kNamed ||
            std::ranges::count(options_.ops, id.op) > 0);
  }

  /// Returns why the operation is skipped on this set, or an empty string. No small batch makes a
  /// case quick if its companion's key takes minutes to make, or more memory than a common machine
  /// has. Such a case runs only if an option names its operation. The limit is 128 MiB, times 8 on
  /// a GPU, and times 8 for a set that the user named.
  [[nodiscard]] std::string why_too_costly(const harness::Operation& operation,
                                           const Parameters& set, bool is_named) const {
    if (selection_.scope != harness::Scope::kDefault || operation.companion_key_bytes == nullptr)
      return {};
    const size_t mebibytes = operation.companion_key_bytes(set) >> 20;
    const size_t limit = size_t{128} * (selection_.on_gpu ? 8 : 1) * (is_named ? 8 : 1);
    if (mebibytes <= limit) return {};
    return fmt::format("its key has {} MiB, so it runs only with --op {}", mebibytes,
                       operation.name);
  }

  [[nodiscard]] std::vector<std::string> variants_of(const harness::Operation& operation,
                                                     const SharedKeys& keys) const {
    if (operation.uses != harness::Uses::kBootstrap) return {""};
    if (options_.variant != kAllVariants) return {options_.variant};
    const std::vector<std::string> variants = backend_.variants_for(keys->parameters());
    // If no variant can run the set, the backend's own choice fails and says why.
    return variants.empty() ? std::vector<std::string>{""} : variants;
  }

  [[nodiscard]] std::string replay(const harness::CaseId& id, const std::string& set_options,
                                   const std::string& variant) const {
    std::string command = fmt::format("fhegpu {} {} {}", harness::command_name(selection_.purpose),
                                      id.options(set_options), execution_options_);
    if (!variant.empty()) command += " --variant " + harness::shell_word(variant);
    return command;
  }

  const RunOptions& options_;
  harness::Selection selection_;
  const backends::Backend& backend_;
  std::string execution_options_;
  std::vector<harness::PlannedCase> cases_;
  std::set<std::pair<harness::CaseId, std::string>> seen_;
};

/// Reports each requested circuit that no set can run, with the reason why the first set cannot.
/// This throws InputError, but only warns if `--kind` is absent and another circuit of that width
/// runs.
void refuse_impossible_circuits(const RunOptions& options, std::span<const Parameters> sets,
                                std::span<const harness::PlannedCase> cases) {
  const harness::Selection& selection = options.selection;
  const auto set = std::ranges::find_if(sets, [&](const Parameters& candidate) {
    return options.only_set.empty() || candidate.name == options.only_set;
  });
  const bool is_named = std::ranges::count(options.ops, ops::kCircuit.name) > 0;
  const bool is_implied =
      options.ops.empty() && (!selection.kinds.empty() || selection.names_a_circuit_option());
  if (set == sets.end() || (!is_named && !is_implied)) return;
  for (const harness::CaseId& wanted : ops::circuits_asked_for(selection)) {
    const auto has_its_width = [&](const harness::PlannedCase& c) {
      return c.id.bits == wanted.bits && c.id.netlist == wanted.netlist;
    };
    const auto is_wanted = [&](const harness::PlannedCase& c) {
      return has_its_width(c) && c.id.kind == wanted.kind && c.id.bound == wanted.bound;
    };
    if (std::ranges::any_of(cases, is_wanted)) continue;
    const std::string text =
        fmt::format("no set can run the circuit {}; for {}, {}", wanted.subject(), set->name,
                    ops::why_no_circuit(wanted, *set));
    if (!selection.kinds.empty() || std::ranges::none_of(cases, has_its_width))
      throw InputError(text);
    spdlog::warn("{}", text);
  }
}

/// Throws InputError for an option that applies to no case. Such an option is a mistake, and would
/// let a run pass without checking what the user meant.
void refuse_unused_options(const RunOptions& options, std::span<const harness::PlannedCase> cases) {
  const auto require = [&](bool given, const std::string& option, std::string_view hint,
                           auto uses) {
    if (given && std::ranges::none_of(cases, uses)) {
      throw InputError(fmt::format("{} applies to no case: {}", option, hint));
    }
  };
  const harness::Selection& selection = options.selection;
  require(!options.only_set.empty(), "--only " + options.only_set,
          "it takes the name of one of the sets",
          [](const harness::PlannedCase& c) { return c.keys != nullptr; });
  require(!options.keys.empty(), "--keys", "it is for the operations that use a set's keys",
          [](const harness::PlannedCase& c) {
            return c.keys != nullptr && c.operation != &ops::kKeygen;
          });
  constexpr std::string_view kStreamsHint = "--streams is for the operations on ciphertexts";
  for (const std::string& op : options.ops) {
    if (op == kAllOperations) continue;
    const harness::Operation& operation = *ops::find_operation(selection.purpose, op);
    require(true, "--op " + op,
            selection.streams.empty() || takes_streams(operation) ? operation.needs : kStreamsHint,
            [&](const harness::PlannedCase& c) { return c.id.op == op; });
  }
  for (const std::string& kind : selection.kinds) {
    const harness::Operation* const owner =
        *std::ranges::find_if(ops::kOperations, [&](const harness::Operation* operation) {
          return std::ranges::count(operation->kinds, kind) > 0;
        });
    require(true, "--kind " + kind, fmt::format("it is for {}", owner->name),
            [&](const harness::PlannedCase& c) { return c.id.kind == kind; });
  }
  require(!selection.bits.empty(), "--bits", "it is for circuits",
          [](const harness::PlannedCase& c) { return c.id.bits.has_value(); });
  for (const std::string& file : selection.netlists) {
    require(true, "--circuit " + harness::shell_word(file),
            "it is for --op circuit, with a set that can run it",
            [&](const harness::PlannedCase& c) { return c.id.netlist == file; });
  }
  for (const Word bound : selection.bounds) {
    require(true, fmt::format("--bound {}", bound),
            "it is for the circuit rand-range, whose --bits must hold the values below it",
            [&](const harness::PlannedCase& c) { return c.id.bound == bound; });
  }
  require(
      !options.variant.empty(), "--variant",
      "it is for blind-rotate, pbs, ks-pbs, gates, rand, decompress and circuit",
      [](const harness::PlannedCase& c) { return c.operation->uses == harness::Uses::kBootstrap; });
  require(selection.in_place, "--in-place", "it is for bit-reverse",
          [](const harness::PlannedCase& c) { return c.id.in_place.has_value(); });
  require(selection.names_a_size(), "a size",
          "--log-size and --element-bytes are for bit-reverse and rng",
          [](const harness::PlannedCase& c) { return c.id.log_size.has_value(); });
}

/// Returns a hash of the cases' labels. Variants are left out, since GPUs differ in which they
/// have.
std::string digest_of(std::span<const harness::PlannedCase> cases) {
  std::set<std::string> labels;
  for (const harness::PlannedCase& planned : cases) labels.insert(planned.id.label());
  return sha256_of_text(fmt::to_string(fmt::join(labels, "\n")));
}

/// Deals the cases out to the shards in turn, and keeps those of `shard`. All variants of a case go
/// to the same shard, since GPUs differ in which variants they have.
void keep_shard(std::vector<harness::PlannedCase>& cases, Shard shard) {
  std::map<harness::CaseId, size_t> turns;
  for (const harness::PlannedCase& planned : cases) turns.emplace(planned.id, turns.size());
  if (shard.count > 1 && shard.index > turns.size()) {
    throw InputError(fmt::format("--shard {}/{} is empty: there are only {} cases", shard.index,
                                 shard.count, turns.size()));
  }
  std::erase_if(cases, [&](const harness::PlannedCase& planned) {
    return turns.at(planned.id) % shard.count != shard.index - 1;
  });
}

/// Returns the cases at the positions in `ranges`, in that order, or all cases if there is no
/// range.
std::vector<ListedCase> pick_cases(std::vector<harness::PlannedCase> cases,
                                   std::vector<CaseRange> ranges) {
  if (ranges.empty()) ranges = {{1, cases.size()}};
  std::vector<ListedCase> picked;
  std::vector<bool> taken(cases.size());
  for (const auto& [first, last] : ranges) {
    if (last > cases.size()) {
      throw InputError(fmt::format("--cases {}: there are only {} cases", last, cases.size()));
    }
    for (size_t position = first; position <= last; ++position) {
      // A result file holds one result for each case.
      if (taken[position - 1]) throw InputError(fmt::format("--cases names {} twice", position));
      taken[position - 1] = true;
      picked.push_back({std::move(cases[position - 1]), position});
    }
  }
  return picked;
}

}  // namespace

CaseList list_cases(const RunOptions& options, const params::LoadedSets& sets,
                    const backends::Backend& backend, Seed seed, const SharedKeys& own_keys) {
  const std::vector<std::string> variants = backend.variants();
  // A backend with a planner takes a configuration, which starts with a variant's name.
  const std::string name =
      backend.planning() ? options.variant.substr(0, options.variant.find(':')) : options.variant;
  if (name != options.variant) backends::check_configuration(options.variant);
  if (!options.variant.empty() && options.variant != kAllVariants &&
      std::ranges::count(variants, name) == 0) {
    throw InputError(fmt::format("--variant {}: the {} backend has {}, or all", options.variant,
                                 backend.name(), fmt::join(variants, ", ")));
  }
  for (const size_t streams : options.selection.streams) {
    if (streams <= backend.most_streams()) continue;
    throw Unsupported(fmt::format(
        "--streams {}: each takes a state of the plugin, which allows {} at once; see most_states "
        "in fhegpu/plugin.h",
        streams, backend.most_streams()));
  }
  std::map<std::string, size_t> sets_of_argument;
  for (const std::string& argument : sets.arguments | std::views::values)
    ++sets_of_argument[argument];

  CaseLister lister(options, backend);
  for (const Parameters& set : sets.sets) {
    if (!options.only_set.empty() && set.name != options.only_set) continue;
    const std::string& argument = sets.arguments.at(set.name);
    std::string set_options = "--params " + harness::shell_word(argument);
    if (sets_of_argument[argument] > 1 || (set.name != argument && !options.only_set.empty()))
      set_options += " --only " + harness::shell_word(set.name);
    if (own_keys) set_options += " --keys " + harness::shell_word(options.keys);
    const SharedKeys keys =
        own_keys ? own_keys
                 : std::make_shared<reference::Keys>(backend.conventions().applied_to(set), seed,
                                                     backend.traits());
    lister.add(keys, set_options, !options.params.empty() && sets.named.contains(set.name));
  }
  lister.add(nullptr, {}, false);
  std::vector<harness::PlannedCase> cases = lister.take();
  refuse_impossible_circuits(options, sets.sets, cases);
  refuse_unused_options(options, cases);
  const std::string digest = options.shard.count > 1 ? digest_of(cases) : "";
  keep_shard(cases, options.shard);
  return {pick_cases(std::move(cases), options.cases), digest};
}

}  // namespace fhegpu::cli
