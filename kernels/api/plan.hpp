#pragma once

// What the plans of all operations share. A plan holds the kernels that were chosen for one
// operation, parameter set and batch size, and can be run many times. Each operation derives a plan
// type of its own in its folder, beside its two C functions: one that makes the plan, and one that
// runs it.

#include <map>
#include <mutex>

#include "kernels/api/array_checks.hpp"
#include "kernels/api/key.hpp"

/// The C interface's handle of a plan, and the base of every plan type.
struct fhegpu_plan {  // NOLINT(readability-identifier-naming): the C interface names it.
  virtual ~fhegpu_plan() = default;

  [[nodiscard]] virtual const fhegpu::kernels::KernelChoice& choice() const = 0;
  [[nodiscard]] virtual size_t scratch_bytes() const = 0;

  fhegpu::kernels::SharedContext context;
};

namespace fhegpu::kernels {

/// The largest batch of a plan. It keeps the items' indices well within their 32 bits.
inline constexpr size_t kMostItems = size_t{1} << 30;
/// The most runs at once that a plan can be made for.
inline constexpr u32 kMostStreams = 1024;

/// Casts a caller's plan to `SpecificPlan`, the type that the C function named `maker` creates.
/// Throws InvalidArgument if the plan is null or has another type.
template <class SpecificPlan>
const SpecificPlan& plan_from(const char* maker, const fhegpu_plan* plan) {
  require_not_null(plan, "plan");
  const auto* const specific = dynamic_cast<const SpecificPlan*>(plan);
  if (specific == nullptr) throw InvalidArgument("plan: was not made by ", maker, "()");
  return *specific;
}

/// A plan for `count` items of an operation that takes keys.
struct KeyedPlan : fhegpu_plan {
  /// The C function that made a plan, without the arguments that are particular to its operation.
  using Maker =
      std::function<fhegpu_status(const fhegpu_context*, const fhegpu_parameter_set*, size_t count,
                                  const fhegpu_plan_options*, fhegpu_plan**)>;

  /// Checks the arguments that all such plans have, and those members of the set that it `reads`.
  KeyedPlan(const fhegpu_context* owner, const fhegpu_parameter_set* given_set, size_t items,
            const fhegpu_plan_options* options, Reads reads);

  /// Turns a new plan into a caller's handle, and throws OutOfMemory if its scratch is over the
  /// caller's limit. Without a `maker`, it will give no plans for other counts.
  static fhegpu_plan* finished(std::unique_ptr<KeyedPlan> plan, Maker maker);

  /// Returns the plan for `items`, up to this plan's count, and keeps it for later calls.
  [[nodiscard]] const fhegpu_plan& for_count(size_t items) const;

  /// Starts checking the arrays of a run.
  [[nodiscard]] ArrayChecks array_checks() const {
    return {*context, count, set, options_.index_bytes == 8 ? WordWidth::k64 : WordWidth::k32};
  }

  /// Returns the caller's options, whose `variant` points into this plan unless it is null.
  [[nodiscard]] fhegpu_plan_options options() const;

  // The next four functions check a caller's key and return a view of it. Each throws
  // InvalidArgument unless the key is complete and fits the plan. checked_key() is the general one,
  // for a key of any layout.
  [[nodiscard]] KeyswitchKey keyswitch_key(const fhegpu_key* key) const;
  [[nodiscard]] BootstrapKey bootstrap_key(const fhegpu_key* key, const char* name,
                                           KeyForm form) const;
  [[nodiscard]] const u64* keybundle_key(const fhegpu_key* key) const;
  [[nodiscard]] const Key& checked_key(const fhegpu_key* key, const char* name,
                                       const KeyLayout& layout, KeyForm form = {}) const;

  /// Returns the words of an LWE as it is kept between operations, which is how it enters and
  /// leaves a keyswitch with a bootstrap.
  [[nodiscard]] size_t outer_words() const {
    return set.keyswitch_first ? set.large_words() : set.small_words();
  }

  ParameterSet set;
  size_t count;

 private:
  fhegpu_plan_options options_;
  std::optional<std::string> requested_variant_;  ///< A copy of the text of `options_.variant`.
  fhegpu_parameter_set given_set_;
  Maker maker_;
  mutable std::mutex mutex_;  ///< Guards `of_count_`.
  mutable std::map<size_t, std::unique_ptr<fhegpu_plan>> of_count_;
};

/// The body of a C function that makes a KeyedPlan, which make() returns. `maker` is as for
/// KeyedPlan::finished().
template <class Maker, class Make>
fhegpu_status create_plan(fhegpu_plan** plan, Maker maker, Make make) noexcept {
  return create(plan, "plan", [&] { return KeyedPlan::finished(make(), maker); });
}

/// A plan whose one key belongs to a companion of the set, such as a packing or a squashing key.
struct CompanionPlan : KeyedPlan {
  CompanionPlan(const fhegpu_context* owner, const fhegpu_parameter_set* given_set, size_t items,
                const fhegpu_plan_options* options, fhegpu_key_kind kind)
      : KeyedPlan(owner, given_set, items, options, read_by(kind)),
        key_layout(KeyLayout::of(given_set, kind)) {}

  KeyLayout key_layout;
};

/// The plan of an operation that is a single call of its Implementation. `Base` is fhegpu_plan or a
/// type derived from it, such as KeyedPlan, and `PlannedOperation` is the operation's Planned.
template <class Base, class PlannedOperation>
struct PlanOf : Base {
  using Base::Base;

  [[nodiscard]] const KernelChoice& choice() const final { return planned.choice; }
  [[nodiscard]] size_t scratch_bytes() const final { return planned.scratch_bytes; }

  PlannedOperation planned{};
};

}  // namespace fhegpu::kernels
