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
      options_(read_sized(options, "options", kFirstPlanOptionsBytes)) {
  context = context_of(owner);
  require_range("count", count, 0, kMostItems);
  require_known_variant(*context, options_.variant);
  require_range("options.reproducible", options_.reproducible, 0, 1);
  require_range("options.streams", options_.streams, 0, kMostStreams);
  if (options_.variant != nullptr) requested_variant_ = options_.variant;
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
