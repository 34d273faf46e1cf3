// Each function plans one operation of an Implementation, and binds it to views of the arrays.

#include "kernels/setup/single_stages.hpp"

#include "kernels/api/key.hpp"
#include "kernels/bootstrap/bootstrap.hpp"
#include "kernels/setup/keys.hpp"
#include "kernels/squash/squash.hpp"

#ifdef FHEGPU_HAS_CUDA
#include "kernels/api/gpu_context.hpp"
#endif

namespace fhegpu::kernels::single_stages {
namespace {

std::unique_ptr<bootstrap::Implementation> bootstrap_on(const fhegpu_context* context) {
  return bootstrap::Implementation::on(*context->context);
}

/// Packs the members of a key's form into one number, which differs for different forms.
size_t number_of(KeyForm form) {
  return 2 * ((ntt::kMostPrimes + 1) * form.limbs.count + form.primes) + (form.interleaved ? 1 : 0);
}

/// Returns the shape, cut down to as many steps as the masks of the batch's inputs are long.
BootstrapShape cut_to(const Batch& batch, BootstrapShape shape) {
  shape.lwe_dimension = static_cast<u32>(batch.inputs.width - 1);
  return shape;
}

/// Returns the rows as a View, which is one of the views of core/torus.hpp, such as LweInputs.
template <class View>
View view_of(const Rows& rows) {
  return {rows.words, rows.width, rows.indices, static_cast<WordWidth>(rows.word_bytes)};
}

}  // namespace

PlannedStage plan_modulus_switch(const ParameterSet& set, const Batch& batch) {
  const auto inputs = view_of<LweInputs>(batch.inputs);
  const Degrees degrees(static_cast<u32*>(batch.outputs.words), set.bootstrap);
  const auto planned = bootstrap_on(batch.context)
                           ->plan_modulus_switch(set.bootstrap, set.modulus_switch, batch.count);
  return {planned.choice, planned.scratch_bytes,
          [=](const fhegpu_key* /*key*/, Scratch scratch, void* stream) {
            planned.run(inputs, degrees, scratch, stream);
          }};
}

PlannedStage plan_rotation(const ParameterSet& set, const Batch& batch, size_t first_step,
                           const fhegpu_plan_options& options) {
  const BootstrapInputs inputs{view_of<LweInputs>(batch.inputs), view_of<GlweInputs>(batch.tables),
                               set.modulus_switch};
  const auto outputs = view_of<GlweOutputs>(batch.outputs);
  const auto planned =
      bootstrap_on(batch.context)
          ->plan(cut_to(batch, set.bootstrap), batch.count, bootstrap::variant_of(set, options));
  const size_t first_ggsw = first_step * set.bootstrap.terms();
  return {planned.choice, planned.scratch_bytes,
          [=](const fhegpu_key* key, Scratch scratch, void* stream) {
            planned.run(key->key.bootstrap_key().from(first_ggsw), inputs, outputs, scratch,
                        stream);
          }};
}

PlannedStage plan_rotation_128(SquashShape shape, const Batch& batch, size_t first_step) {
  shape.bootstrap = cut_to(batch, shape.bootstrap);
  const auto inputs = view_of<LweInputs>(batch.inputs);
  const auto tables = view_of<GlweInputs>(batch.tables);
  const auto outputs = view_of<GlweOutputs>(batch.outputs);
  const auto planned =
      squash::Implementation::on(*batch.context->context)->plan_rotation(shape, batch.count);
  const size_t first_ggsw = first_step * shape.bootstrap.terms();
  return {planned.choice, planned.scratch_bytes,
          [=](const fhegpu_key* key, Scratch scratch, void* stream) {
            planned.run(key->key.bootstrap_key().from(first_ggsw), inputs, tables, outputs, scratch,
                        stream);
          }};
}

PlannedStage plan_fourier_keybundles(const ParameterSet& set, const Batch& batch) {
  const auto inputs = view_of<LweInputs>(batch.inputs);
  auto* const bundles = static_cast<u64*>(batch.outputs.words);
  const auto planned = bootstrap_on(batch.context)
                           ->plan_fourier_keybundle(cut_to(batch, set.bootstrap), batch.count);
  return {planned.choice, planned.scratch_bytes,
          [=](const fhegpu_key* key, Scratch scratch, void* stream) {
            planned.run(key->key.bootstrap_key(), inputs, bundles, scratch, stream);
          }};
}

size_t key_form(const fhegpu_context* context, const ParameterSet& set, const char* variant) {
  return number_of(
      bootstrap_on(context)->key_form(set.bootstrap, bootstrap::safe_variant(set, variant)));
}

PlanningTarget planning_target([[maybe_unused]] const fhegpu_context* context) {
#ifdef FHEGPU_HAS_CUDA
  if (const GpuContext* const gpu = context->context->as_gpu()) {
    return {gpu->limits(), gpu->architecture()};
  }
#endif
  throw NoKernel("only a GPU has a planner");
}

size_t fft_key_form(const fhegpu_context* context, const ParameterSet& set) {
  return number_of(bootstrap_on(context)->fft_key_form(set.bootstrap));
}

fhegpu_key* new_fft_key(const fhegpu_context* context, const ParameterSet& set) {
  return new_key(context->context, KeyLayout::of(set, FHEGPU_BOOTSTRAP_KEY),
                 bootstrap_on(context)->fft_key_form(set.bootstrap));
}

}  // namespace fhegpu::kernels::single_stages
