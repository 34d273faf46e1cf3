#include "app/backends/cuda/job_builder.hpp"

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

const u32* upload_indices(GuardedJob& job, const IndexArray& array) {
  return job.upload(std::span(array.indices));
}

template <class View, class List>
View upload_list(GuardedJob& job, const List& list, const IndexArray& array = {}) {
  return {job.upload(list.values()), list.width(), upload_indices(job, array)};
}

LweOutputs allocate_lwes(GuardedJob& job, size_t count, size_t width) {
  return {job.allocate<Word>(count * width), width};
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

kernels::Degrees allocate_degrees(GuardedJob& job, size_t count,
                                  const kernels::BootstrapShape& shape) {
  return {job.allocate<Degree>(count * kernels::Degrees::per_ciphertext(shape)), shape};
}

}  // namespace

JobBuilder::Built JobBuilder::new_job(size_t output_words) const {
  return std::make_unique<GuardedJob>(device_, output_words * sizeof(Word));
}

kernels::DeviceLimits JobBuilder::limits() const {
  kernels::DeviceLimits now = device_.limits();
  now.free_bytes = kernels::free_device_bytes();
  return now;
}

void JobBuilder::make_room(size_t bytes, const std::string& purpose) {
  if (bytes > kernels::free_device_bytes()) {
    fourier_keys_.clear();
    keyswitch_keys_.clear();
  }
  kernels::require_device_bytes(bytes, purpose);
}

std::shared_ptr<const FourierKey> JobBuilder::fourier_key(const SharedKeys& keys,
                                                          kernels::KeyForm form) {
  keyswitch_keys_.clear_unless(keys);
  return fourier_keys_.get(keys, form.id(),
                           [&] { return std::make_shared<FourierKey>(keys, form, stream_); });
}

std::shared_ptr<const FourierKey> JobBuilder::fourier_key(const SharedKeys& keys,
                                                          const std::string& variant) {
  // Planning first refuses an impossible variant before any key is made.
  const kernels::BootstrapShape shape = bootstrap_shape(keys->parameters());
  return fourier_key(keys, kernels::plan_bootstrap(shape, 1, device_.limits(), variant).key);
}

JobBuilder::Keyswitcher JobBuilder::keyswitcher(GuardedJob& job, const SharedKeys& keys,
                                                size_t batch) {
  fourier_keys_.clear_unless(keys);
  const auto key =
      keyswitch_keys_.get(keys, 0, [&] { return std::make_shared<KeyswitchKey>(keys, stream_); });
  const auto plan = kernels::plan_keyswitch(keyswitch_shape(keys->parameters()), batch, limits());
  return [key, plan, scratch = kernels::Scratch(job.allocate_scratch(plan.scratch_bytes)),
          stream = stream_](LweInputs inputs, LweOutputs outputs) {
    kernels::keyswitch(plan, key->view(), inputs, outputs, scratch, stream);
  };
}

JobBuilder::Built JobBuilder::build(const KeyswitchTask& task, const std::string& /*variant*/) {
  const size_t width = lwe_words(task.keys->parameters(), KeyChoice::kSmall);
  Built job = new_job(task.inputs.count() * width);
  const auto inputs = upload_list<LweInputs>(*job, task.inputs, task.input_indices);
  const LweOutputs outputs{job->output(), width, upload_indices(*job, task.output_indices)};
  const Keyswitcher switch_key = keyswitcher(*job, task.keys, task.inputs.count());
  job->define("int8", [=] { switch_key(inputs, outputs); });
  return job;
}

JobBuilder::Built JobBuilder::build(const ModulusSwitchTask& task, const std::string& /*variant*/) {
  const Parameters& set = task.keys->parameters();
  const kernels::BootstrapShape shape = bootstrap_shape(set);
  const size_t count = task.inputs.count();
  Built job = std::make_unique<GuardedJob>(
      device_, count * kernels::Degrees::per_ciphertext(shape) * sizeof(Degree));
  const auto inputs = upload_list<LweInputs>(*job, task.inputs);
  const kernels::Degrees degrees(job->output<Degree>(), shape);
  job->define("direct", [=, kind = modulus_switch_of(set), stream = stream_] {
    kernels::switch_modulus(shape, kind, inputs, count, degrees, stream);
  });
  return job;
}

JobBuilder::Built JobBuilder::build(const RotationTask& task, const std::string& variant) {
  const Parameters& set = task.keys->parameters();
  const std::string chosen = safe_variant(set, variant);
  const auto key = fourier_key(task.keys, chosen);
  Built job = new_job(task.inputs.count() * set.glwe_words());
  const kernels::BootstrapInputs inputs{
      upload_list<LweInputs>(*job, task.inputs),
      upload_list<GlweInputs>(*job, task.tables, task.table_indices), modulus_switch_of(set)};
  const kernels::GlweOutputs outputs{job->output(), set.glwe_words()};
  const auto plan = kernels::plan_bootstrap(bootstrap_shape(set, task.inputs), task.inputs.count(),
                                            limits(), chosen);
  const kernels::Scratch scratch(job->allocate_scratch(plan.rotation.scratch_bytes));
  const size_t first_ggsw = task.first_step * set.ggsws_per_step();
  job->define(plan.variant, [=, stream = stream_] {
    kernels::blind_rotate(plan, key->view(first_ggsw), inputs, outputs, scratch, stream);
  });
  return job;
}

JobBuilder::Built JobBuilder::build(const BootstrapTask& task, const std::string& variant) {
  const Parameters& set = task.keys->parameters();
  const size_t count = task.inputs.count();
  const std::string chosen = safe_variant(set, variant);
  const auto key = fourier_key(task.keys, chosen);
  Built job = new_job(count * task.output_words());
  const auto first = upload_list<LweInputs>(*job, task.inputs, task.input_indices);
  const LweOutputs last{job->output(), task.output_words(),
                        upload_indices(*job, task.output_indices)};
  const auto between =
      task.with_keyswitch ? allocate_lwes(*job, count, task.words_between()) : last;
  const auto switch_key = task.with_keyswitch ? keyswitcher(*job, task.keys, count) : nullptr;
  const kernels::BootstrapInputs inputs{
      task.keyswitches_first() ? between.as_inputs() : first,
      upload_list<GlweInputs>(*job, task.tables, task.table_indices), modulus_switch_of(set)};
  const auto plan = kernels::plan_bootstrap(bootstrap_shape(set), count, limits(), chosen);
  const kernels::Scratch scratch(job->allocate_scratch(plan.rotation.scratch_bytes));
  job->define(plan.variant, [=, &task, stream = stream_] {
    if (task.keyswitches_first()) switch_key(first, between);
    kernels::bootstrap(plan, key->view(), inputs, task.keyswitches_last() ? between : last, scratch,
                       stream);
    if (task.keyswitches_last()) switch_key(between.as_inputs(), last);
  });
  return job;
}

JobBuilder::Built JobBuilder::build_through_fourier(const KeybundleTask& task) {
  const kernels::BootstrapShape shape = bootstrap_shape(task.keys->parameters(), task.inputs);
  const auto count = static_cast<u32>(task.inputs.count());
  const size_t ggsws = count * task.steps();
  const auto key = fourier_key(
      task.keys, kernels::KeyForm{{}, kernels::interleaves_key(shape, device_.limits())});
  Built job = new_job(ggsws * shape.ggsw_words());
  const auto inputs = upload_list<LweInputs>(*job, task.inputs);
  const kernels::CoefficientGgsws<Word> bundles{job->output(), shape};
  const kernels::FourierGgsws terms = key->view().ggsws;
  const kernels::FourierBundling work{
      terms,
      key->view().fourier,
      allocate_degrees(*job, count, shape),
      count,
      shape.steps(),
      terms.bundles(job->allocate<kernels::Complex>(ggsws * terms.ggsw_size()))};
  const kernels::Scratch scratch(
      job->allocate_scratch(kernels::from_fourier_scratch_bytes(work.bundles, ggsws)));
  job->define("fourier", [=, blocks = device_.limits().multiprocessors, stream = stream_] {
    kernels::switch_modulus(shape, {}, inputs, count, work.degrees, stream);
    if (terms.order == kernels::SlotOrder::kInterleaved) {
      kernels::stream_keybundles(work, blocks, scratch, stream);
    } else {
      kernels::fourier_keybundles(work, stream);
    }
    kernels::from_fourier(work.bundles, ggsws, bundles, key->view().fourier, scratch, stream);
  });
  return job;
}

JobBuilder::Built JobBuilder::build(const KeybundleTask& task, const std::string& /*variant*/) {
  if (task.through_fourier) return build_through_fourier(task);
  const Parameters& set = task.keys->parameters();
  const kernels::BootstrapShape shape = bootstrap_shape(set, task.inputs);
  const auto count = static_cast<u32>(task.inputs.count());
  const size_t bundle_words = count * task.steps() * shape.ggsw_words();
  const size_t key_words = shape.ggsws() * shape.ggsw_words();
  make_room((key_words + bundle_words) * sizeof(Word) + KeyMaker::working_bytes(set, {}),
            "the key and its bundles");
  Built job = new_job(bundle_words);
  const auto inputs = upload_list<LweInputs>(*job, task.inputs);
  const kernels::Degrees degrees = allocate_degrees(*job, count, shape);
  const kernels::CoefficientGgsws<Word> bundles{job->output(), shape};

  Word* const key = job->allocate<Word>(key_words);
  KeyMaker maker(task.keys, stream_);
  maker.write_ggsws(0, shape.ggsws(), key);
  stream_.synchronize();
  job->define("direct", [=, device = device_.limits(), stream = stream_] {
    kernels::switch_modulus(shape, {}, inputs, count, degrees, stream);
    kernels::keybundles({key, shape}, degrees, count, bundles, device, stream);
  });
  return job;
}

JobBuilder::Built JobBuilder::build(const RandTask& task, const std::string& variant) {
  const Parameters& set = task.keys->parameters();
  const size_t count = task.integers.count * task.integers.blocks;
  const std::string chosen = safe_variant(set, variant);
  const auto key = fourier_key(task.keys, chosen);
  Built job = new_job(count * lwe_words(set, set.key_choice));
  const LweOutputs outputs{job->output(), lwe_words(set, set.key_choice)};
  const bool to_small_key = set.key_choice == KeyChoice::kSmall;
  const auto large =
      to_small_key ? allocate_lwes(*job, count, lwe_words(set, KeyChoice::kBig)) : outputs;
  const auto switch_key = to_small_key ? keyswitcher(*job, task.keys, count) : nullptr;
  const auto plan = kernels::plan_rand(bootstrap_shape(set), random_integers_of(set, task.integers),
                                       limits(), chosen);
  const kernels::Scratch scratch(job->allocate_scratch(plan.scratch_bytes));
  job->define(plan.bootstrap.variant, [=, &task, &set, stream = stream_] {
    kernels::encrypted_rand(plan, key->view(), rand_mask_stream(set, task.integers), large.words,
                            scratch, stream);
    if (to_small_key) switch_key(large.as_inputs(), outputs);
  });
  return job;
}

JobBuilder::Built JobBuilder::build(const KeygenTask& task, const std::string& /*variant*/) {
  const Parameters& set = task.keys->parameters();
  make_room(task.output_bytes() + KeyMaker::working_bytes(set, {}), "the keys");
  Built job = std::make_unique<GuardedJob>(device_, task.output_bytes());
  Word* const words = job->output();
  job->define(
      "aes-ctr", [words, &task, &set, maker = std::make_shared<KeyMaker>(task.keys, stream_)] {
        maker->write_secrets({words, words + set.large_dimension()});
        maker->write_keyswitch_rows(
            {words + task.keyswitch_key_start(), 0, static_cast<u32>(set.large_dimension())});
        maker->write_ggsws(0, set.ggsw_count(), words + task.bootstrap_key_start());
      });
  return job;
}

JobBuilder::Built JobBuilder::build(const RngTask& task, const std::string& /*variant*/) {
  const size_t bytes = task.request.count * task.request.value_bytes;
  make_room(bytes, "the values");
  Built job = std::make_unique<GuardedJob>(device_, bytes);
  job->define("curand", [request = request_of(task.request), values = job->output(),
                         stream = stream_] { kernels::generate_random(request, values, stream); });
  return job;
}

JobBuilder::Built JobBuilder::build(const BitReverseTask& task, const std::string& /*variant*/) {
  make_room(task.bytes() * (task.in_place ? 1 : 2), "the arrays");
  Built job = std::make_unique<GuardedJob>(device_, task.bytes());
  const kernels::BitReversal reversal{job->upload(task), job->output(), size_t{1} << task.log_size,
                                      task.element_bytes, task.batch};
  job->define("tiles",
              [reversal, stream = stream_] { kernels::bit_reverse(reversal, {}, stream); });
  return job;
}

}  // namespace fhegpu::cuda
