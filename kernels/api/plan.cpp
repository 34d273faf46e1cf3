// Beside the members of KeyedPlan, this file has the C functions that take a plan of any operation.

#include "kernels/api/plan.hpp"

#include "kernels/api/parameter_set.hpp"

namespace fhegpu::kernels {
namespace {

/// The size of fhegpu_plan_options in its first release; see read_sized().
constexpr size_t kFirstPlanOptionsBytes = 16;

}  // namespace

KeyedPlan::KeyedPlan(const fhegpu_context* owner, const fhegpu_parameter_set* given_set,
                     size_t items, const fhegpu_plan_options* options, Reads reads)
    : set(checked_set(given_set, reads)),
      count(items),
      options_(read_sized(options, "options", kFirstPlanOptionsBytes)),
      given_set_(read_set(given_set)) {
  context = context_of(owner);
  if (options_.scratch_limit != 0) context = context->with_scratch_limit(options_.scratch_limit);
  require_range("count", count, 0, kMostItems);
  require_known_variant(*context, options_.variant);
  require_range("options.reproducible", options_.reproducible, 0, 1);
  require_range("options.streams", options_.streams, 0, kMostStreams);
  if (options_.index_bytes != 0)
    require_power_of_two("options.index_bytes", options_.index_bytes, sizeof(u32), sizeof(u64));
  if (options_.variant != nullptr) requested_variant_ = options_.variant;
}

fhegpu_plan* KeyedPlan::finished(std::unique_ptr<KeyedPlan> plan, Maker maker) {
  const size_t limit = plan->options_.scratch_limit;
  if (limit != 0 && plan->scratch_bytes() > limit) {
    throw OutOfMemory("options.scratch_limit: is ", limit, ", but a count of ", plan->count,
                      " needs ", plan->scratch_bytes(), " bytes");
  }
  plan->maker_ = std::move(maker);
  return plan.release();
}

const fhegpu_plan& KeyedPlan::for_count(size_t items) const {
  if (!maker_) throw NoKernel("plan: is that of a builder's circuit, which has only one count");
  require_range("count", items, 0, count, "the plan's own count is its limit");
  if (items == count) return *this;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = of_count_.find(items); found != of_count_.end()) return *found->second;
  }
  // Planning may compile a kernel for seconds, so other threads must not wait for it. If two plan
  // the same count at once, the later one's plan is dropped.
  const fhegpu_context owner{context};
  const fhegpu_plan_options same_options = options();
  fhegpu_plan* made = nullptr;
  throw_if_failed(maker_(&owner, &given_set_, items, &same_options, &made));
  std::unique_ptr<fhegpu_plan> fitted(made);
  const std::scoped_lock lock(mutex_);
  return *of_count_.try_emplace(items, std::move(fitted)).first->second;
}

fhegpu_plan_options KeyedPlan::options() const {
  fhegpu_plan_options options = options_;
  options.variant = requested_variant_ ? requested_variant_->c_str() : nullptr;
  return options;
}

const Key& KeyedPlan::checked_key(const fhegpu_key* key, const char* name, const KeyLayout& layout,
                                  KeyForm form) const {
  require_not_null(key, name);
  key->key.require_fit(name, *context, layout, form);
  return key->key;
}

KeyswitchKey KeyedPlan::keyswitch_key(const fhegpu_key* key) const {
  return checked_key(key, "keyswitch_key", KeyLayout::of(set, FHEGPU_KEYSWITCH_KEY))
      .keyswitch_key();
}

BootstrapKey KeyedPlan::bootstrap_key(const fhegpu_key* key, const char* name, KeyForm form) const {
  return checked_key(key, name, KeyLayout::of(set, FHEGPU_BOOTSTRAP_KEY), form).bootstrap_key();
}

const u64* KeyedPlan::keybundle_key(const fhegpu_key* key) const {
  return checked_key(key, "keybundle_key", KeyLayout::of(set, FHEGPU_KEYBUNDLE_KEY)).words();
}

}  // namespace fhegpu::kernels

fhegpu_status fhegpu_plan_for_count(const fhegpu_plan* plan, size_t count,
                                    const fhegpu_plan** fitted) {
  using namespace fhegpu::kernels;
  return create(fitted, "fitted", [&] {
    require_not_null(plan, "plan");
    const auto* const keyed = dynamic_cast<const KeyedPlan*>(plan);
    if (keyed == nullptr) throw NoKernel("plan: takes no keys, and so has only one count");
    return &keyed->for_count(count);
  });
}

size_t fhegpu_plan_scratch_bytes(const fhegpu_plan* plan) {
  return plan == nullptr ? 0 : plan->scratch_bytes();
}

const char* fhegpu_plan_variant(const fhegpu_plan* plan) {
  return plan == nullptr ? "" : plan->choice().variant;
}

const char* fhegpu_plan_configuration(const fhegpu_plan* plan) {
  return plan == nullptr ? "" : plan->choice().configuration.c_str();
}

const char* fhegpu_plan_note(const fhegpu_plan* plan) {
  return plan == nullptr ? "" : plan->choice().note.c_str();
}

int fhegpu_plan_is_reproducible(const fhegpu_plan* plan) {
  return plan != nullptr && plan->choice().is_reproducible ? 1 : 0;
}

void fhegpu_plan_destroy(fhegpu_plan* plan) { delete plan; }
