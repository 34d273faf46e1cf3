#include "app/backends/cuda/stage_planner.hpp"

#include "kernels/bit_reverse/bit_reverse.hpp"
#include "kernels/keybundle/streamed.hpp"
#include "kernels/pbs/modulus_switch.hpp"
#include "kernels/rand/rand.hpp"
#include "kernels/rng/rng.hpp"
#include "kernels/runtime/device.hpp"

namespace fhegpu::cuda {

using kernels::GlweInputs;
using kernels::LweInputs;
using kernels::LweOutputs;
using kernels::u32;

namespace {

template <class StageWithTables>
kernels::BootstrapInputs bootstrap_inputs(const StageWithTables& stage, JobArrays& arrays) {
  return {view_of<LweInputs>(stage.inputs, arrays), view_of<GlweInputs>(stage.tables, arrays),
          modulus_switch_of(stage.set())};
}

/// None if the output can lie where an earlier job's did.
size_t bytes_to_allocate(size_t output_bytes, const JobArrays& arrays) {
  return arrays.has_room_for_output(output_bytes) ? 0 : output_bytes;
}

kernels::RngRequest request_of(const RandomNumbers& numbers) {
  // The kernels' enumerators are in the model's order.
  return {.engine = static_cast<kernels::RngEngine>(numbers.engine),
          .distribution = static_cast<kernels::RngDistribution>(numbers.distribution),
          .doubles = numbers.value_bytes == sizeof(double),
          .seed = numbers.seed,
          .skipped_draws = numbers.skipped_draws,
          .count = numbers.count};
}

kernels::Degrees allocate_degrees(JobArrays& arrays, size_t count,
                                  const kernels::BootstrapShape& shape) {
  return {arrays.intermediate<Degree>("degrees", count * kernels::Degrees::per_ciphertext(shape)),
          shape};
}

}  // namespace

kernels::DeviceLimits StagePlanner::limits() const {
  kernels::DeviceLimits now = device_.limits();
  now.free_bytes = kernels::free_device_bytes();
  return now;
}

void StagePlanner::make_room(size_t bytes, const std::string& purpose) {
  if (bytes > kernels::free_device_bytes()) {
    fourier_keys_.clear();
    keyswitch_keys_.clear();
  }
  kernels::require_device_bytes(bytes, purpose);
}

std::shared_ptr<const FourierKey> StagePlanner::fourier_key(const SharedKeys& keys,
                                                            kernels::KeyForm form) {
  keyswitch_keys_.clear_unless(keys);
  return fourier_keys_.get(keys, form.id(),
                           [&] { return std::make_shared<FourierKey>(keys, form, stream_); });
}

std::shared_ptr<const FourierKey> StagePlanner::fourier_key(const SharedKeys& keys,
                                                            const std::string& variant) {
  // Planning first refuses an impossible variant before any key is made.
  const kernels::BootstrapShape shape = bootstrap_shape(keys->parameters());
  return fourier_key(keys, kernels::plan_bootstrap(shape, 1, device_.limits(), variant).key);
}

Launch StagePlanner::plan(const KeyswitchStage& stage, const std::string& /*variant*/,
                          JobArrays& arrays) {
  fourier_keys_.clear_unless(stage.keys);
  const auto key = keyswitch_keys_.get(
      stage.keys, 0, [&] { return std::make_shared<KeyswitchKey>(stage.keys, stream_); });
  const auto inputs = view_of<LweInputs>(stage.inputs, arrays);
  const auto outputs = view_of<LweOutputs>(stage.outputs, arrays);
  const auto plan = kernels::plan_keyswitch(keyswitch_shape(stage.set()), stage.count, limits());
  const kernels::Scratch scratch(arrays.scratch(plan.scratch_bytes));
  return {"int8", [=, stream = stream_] {
            kernels::keyswitch(plan, key->view(), inputs, outputs, scratch, stream);
          }};
}

Launch StagePlanner::plan(const ModulusSwitchStage& stage, const std::string& /*variant*/,
                          JobArrays& arrays) {
  const Parameters& set = stage.keys->parameters();
  const kernels::BootstrapShape shape = bootstrap_shape(set);
  const auto inputs = view_of<LweInputs>(stage.inputs, arrays);
  const kernels::Degrees degrees(arrays.output<Degree>(stage.output_bytes()), shape);
  return {"direct", [=, kind = modulus_switch_of(set), stream = stream_] {
            kernels::switch_modulus(shape, kind, inputs, stage.inputs.rows, degrees, nullptr,
                                    stream);
          }};
}

Launch StagePlanner::plan(const RotationStage& stage, const std::string& variant,
                          JobArrays& arrays) {
  const std::string chosen = safe_variant(stage.set(), variant);
  const auto key = fourier_key(stage.keys, chosen);
  const kernels::BootstrapInputs inputs = bootstrap_inputs(stage, arrays);
  const auto outputs = view_of<kernels::GlweOutputs>(stage.outputs, arrays);
  const auto plan = kernels::plan_bootstrap(bootstrap_shape(stage), stage.count, limits(), chosen);
  const kernels::Scratch scratch(arrays.scratch(plan.rotation.scratch_bytes));
  const size_t first_ggsw = stage.first_step * stage.set().ggsws_per_step();
  return {plan.variant, [=, stream = stream_] {
            kernels::blind_rotate(plan, key->view(first_ggsw), inputs, outputs, scratch, stream);
          }};
}

Launch StagePlanner::plan(const BootstrapStage& stage, const std::string& variant,
                          JobArrays& arrays) {
  const std::string chosen = safe_variant(stage.set(), variant);
  const auto key = fourier_key(stage.keys, chosen);
  const kernels::BootstrapInputs inputs = bootstrap_inputs(stage, arrays);
  const auto outputs = view_of<LweOutputs>(stage.outputs, arrays);
  const auto plan = kernels::plan_bootstrap(bootstrap_shape(stage), stage.count, limits(), chosen);
  const kernels::Scratch scratch(arrays.scratch(plan.rotation.scratch_bytes));
  return {plan.variant, [=, stream = stream_] {
            kernels::bootstrap(plan, key->view(), inputs, outputs, scratch, stream);
          }};
}

Launch StagePlanner::plan_through_fourier(const KeybundleStage& stage, JobArrays& arrays) {
  const kernels::BootstrapShape shape = bootstrap_shape(stage);
  const auto count = static_cast<u32>(stage.count);
  const size_t ggsws = stage.count * stage.steps();
  const auto key = fourier_key(
      stage.keys, kernels::KeyForm{{}, kernels::interleaves_key(shape, device_.limits())});
  const auto inputs = view_of<LweInputs>(stage.inputs, arrays);
  const kernels::CoefficientGgsws<Word> bundles{arrays.words(stage.outputs), shape};
  const kernels::FourierGgsws terms = key->view().ggsws;
  const kernels::FourierBundling work{
      terms,
      key->view().fourier,
      allocate_degrees(arrays, count, shape),
      count,
      shape.steps(),
      terms.bundles(arrays.intermediate<kernels::Complex>("spectra", ggsws * terms.ggsw_size()))};
  const kernels::Scratch scratch(
      arrays.scratch(kernels::from_fourier_scratch_bytes(work.bundles, ggsws)));
  u32* const step_counters = arrays.intermediate<u32>("step counters", shape.steps());
  const auto enqueue = [=, blocks = device_.limits().multiprocessors, stream = stream_] {
    kernels::switch_modulus(shape, {}, inputs, count, work.degrees, step_counters, stream);
    if (terms.order == kernels::SlotOrder::kInterleaved) {
      kernels::stream_keybundles(work, blocks, step_counters, stream);
    } else {
      kernels::fourier_keybundles(work, stream);
    }
    kernels::from_fourier(work.bundles, ggsws, bundles, key->view().fourier, scratch, stream);
  };
  return {"fourier", enqueue};
}

Launch StagePlanner::plan(const KeybundleStage& stage, const std::string& /*variant*/,
                          JobArrays& arrays) {
  if (stage.through_fourier) return plan_through_fourier(stage, arrays);
  const kernels::BootstrapShape shape = bootstrap_shape(stage);
  const auto count = static_cast<u32>(stage.count);
  const size_t key_words = shape.ggsws() * shape.ggsw_words();
  make_room(key_words * sizeof(Word) + KeyMaker::working_bytes(stage.set(), {}) +
                bytes_to_allocate(stage.count * stage.outputs.width * sizeof(Word), arrays),
            "the key and its bundles");
  const auto key = std::make_shared<kernels::DeviceBuffer<Word>>(key_words);
  KeyMaker maker(stage.keys, stream_);
  maker.write_ggsws(0, shape.ggsws(), key->data());
  stream_.synchronize();

  const auto inputs = view_of<LweInputs>(stage.inputs, arrays);
  const kernels::Degrees degrees = allocate_degrees(arrays, count, shape);
  const kernels::CoefficientGgsws<Word> bundles{arrays.words(stage.outputs), shape};
  return {"direct", [=, device = device_.limits(), stream = stream_] {
            kernels::switch_modulus(shape, {}, inputs, count, degrees, nullptr, stream);
            kernels::keybundles({key->data(), shape}, degrees, count, bundles, device, stream);
          }};
}

Launch StagePlanner::plan(const RandStage& stage, const std::string& variant, JobArrays& arrays) {
  const Parameters& set = stage.keys->parameters();
  const std::string chosen = safe_variant(set, variant);
  const auto key = fourier_key(stage.keys, chosen);
  Word* const outputs = arrays.words(stage.outputs);
  const auto plan = kernels::plan_rand(bootstrap_shape(set),
                                       random_integers_of(set, stage.integers), limits(), chosen);
  const kernels::Scratch scratch(arrays.scratch(plan.scratch_bytes));
  return {plan.bootstrap.variant, [=, &set, stream = stream_] {
            kernels::encrypted_rand(plan, key->view(), rand_mask_stream(set, stage.integers),
                                    outputs, scratch, stream);
          }};
}

Launch StagePlanner::plan(const KeygenTask& task, const std::string& /*variant*/,
                          JobArrays& arrays) {
  const Parameters& set = task.keys->parameters();
  make_room(bytes_to_allocate(task.output_bytes(), arrays) + KeyMaker::working_bytes(set, {}),
            "the keys");
  auto* const words = arrays.output<Word>(task.output_bytes());
  const auto maker = std::make_shared<KeyMaker>(task.keys, stream_);
  const auto enqueue = [=, &set] {
    maker->write_secrets({words, words + set.large_dimension()});
    maker->write_keyswitch_rows(
        {words + task.keyswitch_key_start(), 0, static_cast<u32>(set.large_dimension())});
    maker->write_ggsws(0, set.ggsw_count(), words + task.bootstrap_key_start());
  };
  return {"aes-ctr", enqueue};
}

Launch StagePlanner::plan(const RngTask& task, const std::string& /*variant*/, JobArrays& arrays) {
  const size_t bytes = task.request.count * task.request.value_bytes;
  make_room(bytes_to_allocate(bytes, arrays), "the values");
  auto* const values = arrays.output<std::byte>(bytes);
  return {"curand", [request = request_of(task.request), values, stream = stream_] {
            kernels::generate_random(request, values, stream);
          }};
}

Launch StagePlanner::plan(const BitReverseTask& task, const std::string& /*variant*/,
                          JobArrays& arrays) {
  make_room(bytes_to_allocate(task.bytes(), arrays) * (task.in_place ? 1 : 2), "the arrays");
  const kernels::BitReversal reversal{arrays.input(task), arrays.output<std::byte>(task.bytes()),
                                      size_t{1} << task.log_size, task.element_bytes, task.batch};
  return {"tiles", [reversal, stream = stream_] { kernels::bit_reverse(reversal, {}, stream); }};
}

}  // namespace fhegpu::cuda
