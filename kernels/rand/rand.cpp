// Encrypted random integers: the preparation and the finish on the host, the plan that runs the
// bootstraps between them on any context, and the C interface's functions.

#include "kernels/rand/rand.hpp"

#include "kernels/api/plan.hpp"
#include "kernels/bootstrap/bootstrap.hpp"

namespace fhegpu::kernels::rand {
namespace {

class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] PlannedPreparation plan_preparation(const BootstrapShape& shape,
                                                    const RandomIntegers& integers) const override {
    const auto run = [=, threads = threads_](const AesStream& masks, const Batch& batch, Scratch,
                                             void*) {
      constexpr size_t kItemsPerRun = 1 << 12;
      threads.for_each_run(
          items_to_prepare(shape, integers), kItemsPerRun, [&](size_t first, size_t end) {
            for (size_t item = first; item < end; ++item)
              prepare_item(shape, shape.degree_bits(), integers, masks, kAesTable, batch, item);
          });
    };
    return {kHostVariant, 0, run};
  }

  [[nodiscard]] PlannedFinish plan_finish(const RandomIntegers& integers) const override {
    const auto run = [=](LweOutputs outputs, Scratch, void*) {
      for (size_t row = 0; row < integers.count * integers.blocks; ++row) {
        const std::span<u64> lwe(outputs[row].as<u64>(), outputs.stride);
        const auto block = static_cast<u32>(row % integers.blocks);
        if (block < integers.random_blocks()) {
          lwe.back() += random_body_offset(integers.plaintext_bits, integers.bits_of(block));
        } else {
          std::ranges::fill(lwe, 0);
        }
      }
    };
    return {kHostVariant, 0, run};
  }

 private:
  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

}  // namespace fhegpu::kernels::rand

using namespace fhegpu::kernels;

namespace {

/// The whole operation, ready to run. Its last operand is the outputs: LWEs under the large key, as
/// [integer][block] with no gaps.
using PlannedRand = Planned<BootstrapKey, AesStream /*masks*/, u64*>;

/// Plans the preparation, the bootstraps and the finish. The Batch lies at the start of the
/// scratch, and the bootstraps write straight to their blocks of the outputs.
PlannedRand plan_rand(const KeyedPlan& plan, const rand::RandomIntegers& integers) {
  const BootstrapShape& shape = plan.set.bootstrap;
  const size_t count = integers.bootstraps();
  const size_t input_words = plan.set.small_words();
  const size_t output_words = plan.set.large_words();
  const auto rotation =
      bootstrap::Implementation::on(*plan.context)->plan(shape, count, bootstrap::variant_of(plan));
  const auto steps = rand::Implementation::on(*plan.context);
  const rand::PlannedPreparation preparation = steps->plan_preparation(shape, integers);
  const rand::PlannedFinish finish = steps->plan_finish(integers);

  const auto take_batch = [=](Scratch& scratch) {
    return rand::Batch{scratch.take<u64>(count * input_words),
                       scratch.take<u64>(size_t{rand::Batch::kTables} * shape.glwe_words()),
                       scratch.take<u32>(count), scratch.take<u32>(count)};
  };
  const auto run = [=](const BootstrapKey& key, const AesStream& masks, u64* outputs,
                       Scratch scratch, void* stream) {
    if (count > 0) {
      const rand::Batch batch = take_batch(scratch);
      preparation.run(masks, batch, scratch, stream);
      rotation.run(key,
                   {.ciphertexts = {batch.inputs, input_words},
                    .tables = {batch.tables, shape.glwe_words(), batch.table_indices},
                    .modulus_switch = {}},
                   LweOutputs{outputs, output_words, batch.output_indices}, scratch, stream);
    }
    finish.run(LweOutputs{outputs, output_words}, scratch, stream);
  };
  return with_own_scratch_on_host(
      *plan.context,
      PlannedRand{rotation.choice, Scratch::measure(take_batch) + rotation.scratch_bytes, run});
}

/// The plan behind the handle that fhegpu_plan_encrypted_rand() returns.
struct RandCall final : PlanOf<KeyedPlan, PlannedRand> {
  using PlanOf::PlanOf;
  rand::RandomIntegers integers{};
  KeyForm key_form;
};

}  // namespace

fhegpu_status fhegpu_plan_encrypted_rand(const fhegpu_context* context,
                                         const fhegpu_parameter_set* set, size_t count,
                                         uint32_t blocks, uint32_t random_bits,
                                         const fhegpu_plan_options* options, fhegpu_plan** plan) {
  const auto maker = [=](auto owner, auto values, size_t items, auto choices, auto made) {
    return fhegpu_plan_encrypted_rand(owner, values, items, blocks, random_bits, choices, made);
  };
  return create_plan(plan, maker, [&] {
    auto made = std::make_unique<RandCall>(context, set, count, options, kForBootstrap);
    require_64_bit_torus(made->set, "encrypted random integers");
    const auto bits_per_block = static_cast<u32>(made->set.message_bits);
    require_range("blocks", blocks, 1, (size_t{1} << 30) / std::max<size_t>(1, count),
                  "all integers together have at most 2^30 blocks");
    require_range("random_bits", random_bits, 0, u64{blocks} * bits_per_block,
                  "a block holds log2(message_modulus) bits");
    made->integers = {.count = count,
                      .random_bits = random_bits,
                      .blocks = blocks,
                      .bits_per_block = bits_per_block,
                      .plaintext_bits = made->set.plaintext_bits};
    made->key_form = bootstrap::Implementation::on(*made->context)
                         ->key_form(made->set.bootstrap, bootstrap::variant_of(*made));
    made->planned = plan_rand(*made, made->integers);
    return made;
  });
}

fhegpu_status fhegpu_encrypted_rand(const fhegpu_plan* plan, const fhegpu_key* bootstrap_key,
                                    const void* seed, size_t seed_bytes, fhegpu_output outputs,
                                    fhegpu_workspace workspace) {
  return status_of([&] {
    const auto& own = plan_from<RandCall>("fhegpu_plan_encrypted_rand", plan);
    const BootstrapKey key = own.bootstrap_key(bootstrap_key, "bootstrap_key", own.key_form);
    require_not_null(seed, "seed");
    require_range("seed_bytes", seed_bytes, 1, 1 << 20);
    ArrayChecks arrays = own.array_checks();
    arrays.set_count(own.count * own.integers.blocks);
    u64* const blocks = arrays.outputs_in_order(outputs, own.set.large_words());
    const Scratch scratch = arrays.scratch(workspace, own.scratch_bytes());
    own.planned.run(
        key, rand::mask_stream(own.integers, {static_cast<const std::byte*>(seed), seed_bytes}),
        blocks, scratch, workspace.stream);
  });
}
