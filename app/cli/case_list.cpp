#include "app/cli/case_list.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/model/error.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/keys.hpp"

namespace fhegpu::cli {
namespace {

constexpr std::string_view kAllVariants = "all";

class CaseLister {
 public:
  CaseLister(const RunOptions& options, const Backend& backend, Seed seed)
      : options_(options), backend_(backend), seed_(seed) {}

  /// `keys` is null for the operations that use none.
  void add(const SharedKeys& keys, const std::string& params_argument) {
    for (const Operation* operation : ops::kOperations) {
      if (!is_selected(*operation) || (operation->uses == Uses::kNoKeys) != (keys == nullptr))
        continue;
      for (const std::string& variant : variants_of(*operation, keys)) {
        const bool asked_for = !options_.ops.empty() || !variant.empty();
        for (const CaseId& id :
             operation->cases(options_.selection, keys ? &keys->parameters() : nullptr)) {
          cases_.push_back(
              {operation, id, keys, variant, asked_for, replay(id, params_argument, variant)});
        }
      }
    }
  }

  std::vector<PlannedCase> take() { return std::move(cases_); }

 private:
  /// Without --op, naming sets leaves out the operations that use none.
  [[nodiscard]] bool is_selected(const Operation& operation) const {
    if (!options_.ops.empty()) return std::ranges::count(options_.ops, operation.name) > 0;
    const Selection& selection = options_.selection;
    const bool shaped =
        !selection.log_sizes.empty() || !selection.element_bytes.empty() || selection.in_place;
    return operation.uses != Uses::kNoKeys || shaped ||
           (options_.params.empty() && selection.batches.empty());
  }

  [[nodiscard]] std::vector<std::string> variants_of(const Operation& operation,
                                                     const SharedKeys& keys) const {
    if (operation.uses != Uses::kBootstrap) return {""};
    if (options_.variant != kAllVariants) return {options_.variant};
    const std::vector<std::string> variants = backend_.variants_for(keys->parameters());
    // If none can run the set, the backend's own choice fails and says why.
    return variants.empty() ? std::vector<std::string>{""} : variants;
  }

  [[nodiscard]] std::string replay(const CaseId& id, const std::string& params_argument,
                                   const std::string& variant) const {
    std::string command =
        fmt::format("fhegpu verify {} --backend {} --seed {}", id.options(params_argument),
                    shell_word(backend_.name()), seed_text(seed_));
    if (!variant.empty()) command += " --variant " + shell_word(variant);
    if (options_.backend.device) command += fmt::format(" --device {}", *options_.backend.device);
    return command;
  }

  const RunOptions& options_;
  const Backend& backend_;
  Seed seed_;
  std::vector<PlannedCase> cases_;
};

}  // namespace

std::vector<PlannedCase> list_cases(const RunOptions& options, const io::LoadedSets& sets,
                                    const Backend& backend, Seed seed) {
  const std::vector<std::string> variants = backend.variants();
  if (!options.variant.empty() && options.variant != kAllVariants &&
      std::ranges::count(variants, options.variant) == 0) {
    throw InputError(fmt::format("--variant {}: the {} backend has {}, or all", options.variant,
                                 backend.name(), fmt::join(variants, ", ")));
  }
  CaseLister lister(options, backend, seed);
  for (const Parameters& set : sets.sets) {
    lister.add(std::make_shared<reference::Keys>(set, seed), sets.arguments.at(set.name));
  }
  lister.add(nullptr, {});
  std::vector<PlannedCase> cases = lister.take();
  if (cases.empty()) {
    throw InputError(
        "these options select no case: keybundle needs a multi-bit set, rng takes elements of "
        "4 or 8 bytes, and a kind must be one of its operation's");
  }
  return cases;
}

}  // namespace fhegpu::cli
