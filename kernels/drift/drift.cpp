// The drift technique on the host, the DriftReduction that other operations embed, and the C
// interface's functions that run the technique by itself.

#include "kernels/drift/drift.hpp"

#include <limits>

#include "kernels/api/plan.hpp"
#include "kernels/drift/candidate.hpp"

namespace fhegpu::kernels::drift {
namespace {

/// Writes, for each input, the first of its candidates with the least measure. The search stops at
/// a candidate that is within the bound, since none can measure less.
void reduce_drift(Threads threads, const DriftShape& shape, const u64* zeros, LweInputs inputs,
                  size_t count, LweOutputs outputs) {
  threads.for_each(count, [&](size_t c) {
    u32 best = 0;
    double least = std::numeric_limits<double>::infinity();
    for (u32 index = 0; index <= shape.zeros && least > shape.bound; ++index) {
      const double measure = DriftCandidate(shape, zeros, inputs[c], index).measure();
      if (measure < least) {
        least = measure;
        best = index;
      }
    }
    const DriftCandidate chosen(shape, zeros, inputs[c], best);
    for (u32 i = 0; i <= shape.lwe_dimension; ++i) outputs[c].store(i, chosen[i]);
  });
}

class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] PlannedDriftReduction plan(const DriftShape& shape, size_t count) const override {
    return {kHostVariant, 0,
            [=, threads = threads_](const u64* zeros, LweInputs inputs, LweOutputs outputs, Scratch,
                                    void*) {
              reduce_drift(threads, shape, zeros, inputs, count, outputs);
            }};
  }

 private:
  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

DriftReduction::DriftReduction(SharedContext context, const fhegpu_parameter_set* set,
                               fhegpu_key_kind kind, size_t count)
    : context_(std::move(context)), count_(count) {
  const bool before_squash = kind == FHEGPU_SQUASHING_DRIFT_KEY;
  const fhegpu_parameter_set values = read_set(set);
  if ((before_squash ? values.squashing_drift : values.drift).zeros == 0) return;
  key_layout_ = KeyLayout::of(set, kind);
  planned_ = Implementation::on(*context_)->plan(
      before_squash ? checked_squashing_drift(set) : checked_drift(set), count);
}

const u64* DriftReduction::required_zeros(const Key& bootstrap_key, const char* name) const {
  if (key_layout_ && bootstrap_key.drift_key() == nullptr) {
    throw InvalidArgument(name,
                          ": has no drift key, but the set has the drift technique; give it one "
                          "with fhegpu_key_set_drift_key()");
  }
  return optional_zeros(bootstrap_key);
}

const u64* DriftReduction::optional_zeros(const Key& bootstrap_key) const {
  const Key* const zeros = bootstrap_key.drift_key();
  if (zeros == nullptr) return nullptr;
  if (!key_layout_)
    throw InvalidArgument(
        "drift_key: the key carries one, but the plan's set has no drift technique");
  zeros->require_fit("drift_key", *context_, *key_layout_, {});
  return zeros->words();
}

LweOutputs DriftReduction::take_outputs(Scratch& scratch) const {
  if (!key_layout_) return {};
  const ParameterSet& set = key_layout_->set;
  return take_lwes(scratch, count_, set.small_words(), set.word_width());
}

size_t DriftReduction::scratch_bytes() const {
  return Scratch::measure([&](Scratch& scratch) { take_outputs(scratch); });
}

LweInputs DriftReduction::run(const u64* zeros, LweInputs inputs, Scratch& scratch,
                              void* stream) const {
  if (zeros == nullptr) return inputs;
  const LweOutputs outputs = take_outputs(scratch);
  planned_.run(zeros, inputs, outputs, {}, stream);
  return outputs.as_inputs();
}

}  // namespace fhegpu::kernels::drift

using namespace fhegpu::kernels;

using DriftCall = PlanOf<CompanionPlan, drift::PlannedDriftReduction>;

fhegpu_status fhegpu_plan_drift_reduction(const fhegpu_context* context,
                                          const fhegpu_parameter_set* set, size_t count,
                                          const fhegpu_plan_options* options, fhegpu_plan** plan) {
  return create_plan(plan, fhegpu_plan_drift_reduction, [&] {
    auto made = std::make_unique<DriftCall>(context, set, count, options, FHEGPU_DRIFT_KEY);
    made->planned = drift::Implementation::on(*made->context)->plan(checked_drift(set), count);
    return made;
  });
}

fhegpu_status fhegpu_reduce_drift(const fhegpu_plan* plan, const fhegpu_key* drift_key,
                                  fhegpu_input inputs, fhegpu_output outputs,
                                  fhegpu_workspace workspace) {
  return status_of([&] {
    const auto& own = plan_from<DriftCall>("fhegpu_plan_drift_reduction", plan);
    const u64* const zeros = own.checked_key(drift_key, "drift_key", own.key_layout).words();
    ArrayChecks arrays = own.array_checks();
    const LweInputs before = arrays.inputs(inputs, own.set.small_words());
    const LweOutputs after = arrays.outputs(outputs, own.set.small_words());
    own.planned.run(zeros, before, after, arrays.scratch(workspace, own.scratch_bytes()),
                    workspace.stream);
  });
}
