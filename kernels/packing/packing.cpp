// The C interface's functions for packed lists (packing.hpp): their size, the compression of
// ordinary and of squashed ciphertexts, and the decompression, which is an unpacking and then a
// bootstrap.

#include "kernels/packing/packing.hpp"

#include "kernels/api/plan.hpp"
#include "kernels/bootstrap/bootstrap.hpp"
#include "kernels/packing/words.hpp"

using namespace fhegpu::kernels;

namespace {

/// The plan of a compression. `Kind` is FHEGPU_PACKING_KEY for ordinary ciphertexts, and
/// FHEGPU_SQUASHED_PACKING_KEY for squashed ones. The two differ only in the shape, with its size
/// of word, which the kind of key decides.
template <fhegpu_key_kind Kind>
struct CompressionCall final : PlanOf<CompanionPlan, packing::PlannedPacking> {
  CompressionCall(const fhegpu_context* owner, const fhegpu_parameter_set* given, size_t items,
                  const fhegpu_plan_options* options)
      : PlanOf(owner, given, items, options, Kind) {
    planned = packing::Implementation::on(*context)->plan(key_layout.packing, count);
  }

  void run(const fhegpu_key* key, const char* key_name, fhegpu_input inputs, fhegpu_output list,
           fhegpu_workspace workspace) const {
    const KeyswitchKey rows = checked_key(key, key_name, key_layout).keyswitch_key();
    const PackingShape& shape = key_layout.packing;
    ArrayChecks arrays = array_checks();
    const LweInputs lwes =
        arrays.inputs(inputs, (shape.is_128_bit() ? 2 : 1) * (shape.input_dimension + 1));
    auto* const words =
        static_cast<u64*>(arrays.whole("list", list, shape.list_words(count) * sizeof(u64)));
    planned.run(rows, lwes, words, arrays.scratch(workspace, scratch_bytes()), workspace.stream);
  }
};

using PlannedDecompression = Planned<BootstrapKey, const u64* /*list*/, LweOutputs>;

/// Plans a decompression, which unpacks the values of a list into the scratch, and bootstraps them
/// from there.
PlannedDecompression plan_decompression(const KeyedPlan& plan, const DecompressionShape& shape) {
  const auto rotation = bootstrap::Implementation::on(*plan.context)
                            ->plan(shape.bootstrap, plan.count, bootstrap::variant_of(plan));
  const auto unpacking = packing::Implementation::on(*plan.context)->plan_unpacking(shape);
  const size_t word_count = packing::unpacked_words(shape, plan.count);
  const auto run = [=, count = plan.count](const BootstrapKey& key, const u64* list,
                                           LweOutputs outputs, Scratch scratch, void* stream) {
    if (count == 0) return;
    const std::span<u64> words(scratch.take<u64>(word_count), word_count);
    unpacking.run(list, words, scratch, stream);
    const GlweInputs table{words.data()};
    const LweInputs lwes{words.data() + shape.bootstrap.glwe_words(),
                         shape.bootstrap.lwe_dimension + 1};
    rotation.run(key, {lwes, table, {}}, outputs, scratch, stream);
  };
  return with_own_scratch_on_host(
      *plan.context,
      PlannedDecompression{rotation.choice,
                           Scratch::bytes_for<u64>(word_count) + rotation.scratch_bytes, run});
}

/// The plan of a decompression. Its `set` describes the decompression's own bootstrap, and not the
/// bootstrap of the caller's set.
struct DecompressionCall final : PlanOf<KeyedPlan, PlannedDecompression> {
  using PlanOf::PlanOf;
  KeyForm key_form;
  size_t list_bytes = 0;
};

}  // namespace

size_t fhegpu_packed_bytes(const fhegpu_packing* packing, size_t count) {
  if (packing == nullptr || packing->lwes_per_glwe == 0) return 0;
  // An upper bound in doubles, which cannot wrap, tells whether the exact sum below could.
  const double coefficients =
      (packing->glwe_dimension + 1.0) * packing->polynomial_size + packing->lwes_per_glwe;
  const double glwes = static_cast<double>(count) / packing->lwes_per_glwe + 1;
  const double most_bytes = glwes * (coefficients * packing->storage_bits / 8 + sizeof(u64));
  if (coefficients >= 0x1p32 || packing->storage_bits > 128 || most_bytes >= 0x1p63)
    return SIZE_MAX;
  return packing_shape(*packing, 0, 1).list_words(count) * sizeof(u64);
}

fhegpu_status fhegpu_plan_compression(const fhegpu_context* context,
                                      const fhegpu_parameter_set* set, size_t count,
                                      const fhegpu_plan_options* options, fhegpu_plan** plan) {
  return create_plan(plan, fhegpu_plan_compression, [&] {
    return std::make_unique<CompressionCall<FHEGPU_PACKING_KEY>>(context, set, count, options);
  });
}

fhegpu_status fhegpu_compress(const fhegpu_plan* plan, const fhegpu_key* packing_key,
                              fhegpu_input inputs, fhegpu_output list, fhegpu_workspace workspace) {
  return status_of([&] {
    plan_from<CompressionCall<FHEGPU_PACKING_KEY>>("fhegpu_plan_compression", plan)
        .run(packing_key, "packing_key", inputs, list, workspace);
  });
}

fhegpu_status fhegpu_plan_squashed_compression(const fhegpu_context* context,
                                               const fhegpu_parameter_set* set, size_t count,
                                               const fhegpu_plan_options* options,
                                               fhegpu_plan** plan) {
  return create_plan(plan, fhegpu_plan_squashed_compression, [&] {
    return std::make_unique<CompressionCall<FHEGPU_SQUASHED_PACKING_KEY>>(context, set, count,
                                                                          options);
  });
}

fhegpu_status fhegpu_compress_squashed(const fhegpu_plan* plan,
                                       const fhegpu_key* squashed_packing_key, fhegpu_input inputs,
                                       fhegpu_output list, fhegpu_workspace workspace) {
  return status_of([&] {
    plan_from<CompressionCall<FHEGPU_SQUASHED_PACKING_KEY>>("fhegpu_plan_squashed_compression",
                                                            plan)
        .run(squashed_packing_key, "squashed_packing_key", inputs, list, workspace);
  });
}

fhegpu_status fhegpu_plan_decompression(const fhegpu_context* context,
                                        const fhegpu_parameter_set* set, size_t count,
                                        const fhegpu_plan_options* options, fhegpu_plan** plan) {
  return create_plan(plan, fhegpu_plan_decompression, [&] {
    auto made = std::make_unique<DecompressionCall>(context, set, count, options, kForEncoding);
    made->set = checked_decompression(set);
    const DecompressionShape shape{checked_packing(set), made->set.bootstrap,
                                   made->set.message_bits, made->set.plaintext_bits};
    made->list_bytes = shape.packing.list_words(count) * sizeof(u64);
    made->key_form = bootstrap::Implementation::on(*made->context)
                         ->key_form(shape.bootstrap, bootstrap::variant_of(*made));
    made->planned = plan_decompression(*made, shape);
    return made;
  });
}

fhegpu_status fhegpu_decompress(const fhegpu_plan* plan, const fhegpu_key* decompression_key,
                                fhegpu_input list, fhegpu_output outputs,
                                fhegpu_workspace workspace) {
  return status_of([&] {
    const auto& own = plan_from<DecompressionCall>("fhegpu_plan_decompression", plan);
    const BootstrapKey key =
        own.bootstrap_key(decompression_key, "decompression_key", own.key_form);
    ArrayChecks arrays = own.array_checks();
    const auto* const words = static_cast<const u64*>(arrays.whole("list", list, own.list_bytes));
    const LweOutputs large = arrays.outputs(outputs, own.set.large_words());
    own.planned.run(key, words, large, arrays.scratch(workspace, own.scratch_bytes()),
                    workspace.stream);
  });
}
