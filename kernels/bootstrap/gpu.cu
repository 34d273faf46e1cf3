// The bootstrap on a GPU, as the rest of the library sees it. The planner chooses one of the blind
// rotation kernels in this folder's subfolders, and enqueue() hands it the batch a chunk at a time.

#include <algorithm>

#include "kernels/api/gpu_context.hpp"
#include "kernels/bootstrap/bootstrap.hpp"
#include "kernels/bootstrap/chunk.hpp"
#include "kernels/bootstrap/fixed_shape/instance.hpp"
#include "kernels/fft/transform.hpp"
#include "kernels/ntt/key_transform.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels::bootstrap {
namespace {

/// Queues the modulus switch, the blind rotation and, for LWE outputs, the sample extraction of the
/// batch that `plan` is for. The key is in the plan's form, and the outputs overlap no input.
void enqueue(const BootstrapPlan& plan, const BootstrapKey& key, const BootstrapInputs& inputs,
             const BootstrapOutputs& outputs, Scratch scratch, StreamView stream) {
  const auto run_chunk = [&](size_t first, size_t count, const SplitTail& tail) {
    Scratch rest = scratch;
    const ChunkArrays arrays(plan.shape, count, tail.count > 0, rest);
    const Chunk chunk{.rotation = {.shape = plan.shape,
                                   .count = static_cast<u32>(count),
                                   .degrees = arrays.degrees,
                                   .tables = inputs.tables.from(first),
                                   .outputs = outputs.rows.from(first),
                                   .extract = outputs.extract,
                                   .key = key.ggsws,
                                   .ggsws_per_ciphertext = 0,
                                   .fourier = key.fourier,
                                   .ntt_key = key.ntt_ggsws,
                                   .ntt_tables = key.ntt_tables},
                      .inputs = inputs.ciphertexts.from(first),
                      .modulus_switch = inputs.modulus_switch,
                      .tail = tail,
                      .saved_accumulators = arrays.saved_accumulators};
    std::visit([&](const auto& kernel) { rotate(kernel, chunk, rest, stream); }, plan.kernel);
  };

  const Schedule& schedule = plan.schedule();
  const size_t before_tail = plan.count - schedule.tail.count;
  for (size_t first = 0; first < before_tail; first += schedule.chunk) {
    run_chunk(first, std::min<size_t>(schedule.chunk, before_tail - first), {});
  }
  if (schedule.tail.count > 0) run_chunk(before_tail, schedule.tail.count, schedule.tail);
}

constexpr u32 kThreads = 512;

/// The sample extraction of a many-LUT. Output f * count + i is the LWE of coefficient h = f *
/// stride of accumulator i. For each mask polynomial A, negacyclic, and the body B, it is
///
///     mask word j = A[h - j]        body = B[h]
///
/// A thread block writes one output, and its threads take the words in turn. The extraction
/// follows Chillotti et al. (2020), and the layout of the functions in a table follows TFHE-rs.
__global__ __launch_bounds__(kThreads) void extract(BootstrapShape shape, u32 count, u32 stride,
                                                    GlweInputs accumulators, LweOutputs outputs) {
  const InputWords glwe = accumulators[blockIdx.x % count];
  const OutputWords output = outputs[blockIdx.x];
  for (u32 i = threadIdx.x; i <= shape.large_dimension(); i += kThreads) {
    output.store(i, extracted_word(glwe, shape.polynomial_size, shape.large_dimension(),
                                   blockIdx.x / count * stride, i));
  }
}

/// Returns a key of the right sizes with no memory behind it, for the dry run in which
/// GpuContext::loaded() loads a plan's kernels.
BootstrapKey placeholder_key(const BootstrapShape& shape, KeyForm form) {
  return {FourierGgsws::key(placeholder<Complex>(), shape, form),
          fft::FourierTables(placeholder<Complex>(), shape.polynomial_size),
          ntt::Ggsws::of(placeholder<ntt::Cell>(), shape, form.primes)};
}

/// Forms keybundles in the Fourier domain with the kernels that a bootstrap uses, and transforms
/// them back to coefficients, where they can be checked. The key has one limb.
struct KeybundleRoundTrip {
  BootstrapShape shape;
  u32 count;
  u32 multiprocessors;

  struct Arrays {
    Degrees degrees;
    u32* step_counters;
    Complex* spectra;

    Arrays(const BootstrapShape& shape, size_t count, Scratch& scratch)
        : degrees(scratch.take<u32>(count * Degrees::per_ciphertext(shape)), shape),
          step_counters(scratch.take<u32>(shape.steps())),
          spectra(scratch.take<Complex>(count * shape.steps() * shape.ggsw_words() / 2)) {}
  };

  [[nodiscard]] size_t scratch_bytes() const {
    return Scratch::measure([&](Scratch& scratch) { return Arrays(shape, count, scratch); }) +
           fft::from_fourier_scratch_bytes(FourierGgsws::key(nullptr, shape, {}),
                                           size_t{count} * shape.steps());
  }

  void operator()(const BootstrapKey& key, LweInputs inputs, u64* bundles, Scratch scratch,
                  StreamView stream) const {
    const Arrays arrays(shape, count, scratch);
    const FourierBundling work{.key = key.ggsws,
                               .tables = key.fourier,
                               .degrees = arrays.degrees,
                               .count = count,
                               .steps = shape.steps(),
                               .bundles = key.ggsws.bundles(arrays.spectra)};
    switch_modulus(shape, {}, inputs, count, arrays.degrees, arrays.step_counters, stream);
    if (key.ggsws.order == SlotOrder::kInterleaved) {
      stream_keybundles(work, multiprocessors, arrays.step_counters, stream);
    } else {
      fourier_keybundles(work, stream, /*may_vary=*/true);
    }
    fft::from_fourier(work.bundles, size_t{count} * shape.steps(), {bundles, shape}, key.fourier,
                      scratch, stream);
  }
};

/// The bootstrap's Implementation for a GPU context.
class OnGpu final : public Implementation {
 public:
  explicit OnGpu(const GpuContext& gpu) : gpu_(gpu) {}

  [[nodiscard]] std::vector<const char*> variants() const override { return gpu_variant_names(); }

  [[nodiscard]] KeyForm key_form(const BootstrapShape& shape,
                                 const Variant& variant) const override {
    return Planner(shape, gpu_.limits(), variant, resources()).key_form();
  }

  [[nodiscard]] KeyForm fft_key_form(const BootstrapShape& shape) const override {
    return {.limbs = {}, .interleaved = interleaves_key(shape, gpu_.limits())};
  }

  [[nodiscard]] size_t transform_scratch_bytes(const FourierGgsws& key,
                                               size_t count) const override {
    return fft::to_fourier_scratch_bytes(key, count);
  }

  void transform_key(const CoefficientGgsws<const u64>& source, size_t count,
                     const BootstrapKey& target, const fft::FixedTwiddle* twiddles,
                     Scratch scratch) const override {
    gpu_.on_import_stream([&](StreamView stream) {
      if (target.ntt_ggsws.primes > 0) {
        ntt::transform_key(source, count, target.ntt_ggsws, target.ntt_tables, stream);
      } else {
        fft::to_fourier(source, count, target.ggsws, twiddles, scratch, stream);
      }
    });
  }

  [[nodiscard]] PlannedBootstrap plan(const BootstrapShape& shape, size_t count,
                                      const Variant& variant) const override {
    KernelChoice choice;
    const BootstrapPlan chosen = compiled_plan(shape, count, variant, resources(), choice.note);
    choice.variant = chosen.chosen.configuration.name();
    choice.configuration = chosen.chosen.configuration.text();
    choice.is_reproducible = chosen.is_reproducible;
    return gpu_.loaded(choice, chosen.scratch_bytes(), std::bind_front(enqueue, chosen),
                       placeholder_key(shape, chosen.key), BootstrapInputs{},
                       BootstrapOutputs(LweOutputs{}));
  }

  [[nodiscard]] PlannedExtraction plan_extraction(const BootstrapShape& shape, size_t count,
                                                  Extraction extraction) const override {
    const auto run = [=](GlweInputs accumulators, LweOutputs outputs, Scratch, StreamView stream) {
      launch(extract, {extraction.functions * count, kThreads}, stream, shape,
             static_cast<u32>(count), extraction.stride, accumulators, outputs);
    };
    return gpu_.loaded("direct", 0, run, GlweInputs{}, LweOutputs{});
  }

  [[nodiscard]] PlannedKeybundle plan_keybundle(const BootstrapShape& shape,
                                                size_t count) const override {
    const size_t degree_count = count * Degrees::per_ciphertext(shape);
    const auto run = [=, device = gpu_.limits()](const u64* key, LweInputs inputs, u64* bundles,
                                                 Scratch scratch, StreamView stream) {
      const Degrees degrees(scratch.take<u32>(degree_count), shape);
      switch_modulus(shape, {}, inputs, count, degrees, nullptr, stream);
      keybundles({key, shape}, degrees, static_cast<u32>(count), {bundles, shape}, device, stream);
    };
    return gpu_.loaded("direct", Scratch::bytes_for<u32>(degree_count), run,
                       placeholder<const u64>(), LweInputs{}, placeholder<u64>());
  }

  [[nodiscard]] PlannedModulusSwitch plan_modulus_switch(const BootstrapShape& shape,
                                                         ModulusSwitch kind,
                                                         size_t count) const override {
    const auto run = [=](LweInputs inputs, const Degrees& degrees, Scratch, StreamView stream) {
      switch_modulus(shape, kind, inputs, count, degrees, nullptr, stream);
    };
    return gpu_.loaded("direct", 0, run, LweInputs{}, Degrees{});
  }

  [[nodiscard]] PlannedFourierKeybundle plan_fourier_keybundle(const BootstrapShape& shape,
                                                               size_t count) const override {
    const KeybundleRoundTrip trip{shape, static_cast<u32>(count), gpu_.limits().multiprocessors};
    return gpu_.loaded("fourier", trip.scratch_bytes(), trip,
                       placeholder_key(shape, fft_key_form(shape)), LweInputs{},
                       placeholder<u64>());
  }

 private:
  [[nodiscard]] PlanningResources resources() const {
    return PlanningResources::of_this_machine(gpu_.limits(), gpu_.architecture());
  }

  /// Plans the batch, and finds or compiles the machine code of the instance that it chooses. If
  /// that cannot be compiled, it plans again with what is precompiled. `note` gets the reason for
  /// any such shortfall.
  [[nodiscard]] BootstrapPlan compiled_plan(const BootstrapShape& shape, size_t count,
                                            Variant variant, PlanningResources allowed,
                                            std::string& note) const {
    const Planner planner(shape, gpu_.limits_now(), variant, allowed);
    BootstrapPlan plan = planner.plan(count);
    note = planner.note();
    auto* const fixed = std::get_if<FixedPlan>(&plan.kernel);
    if (fixed == nullptr) return plan;
    try {
      const DeviceScope scope(gpu_.gpu().value_or(0));
      fixed->kernel = fixed_shape::kernel_of(fixed->config, gpu_.architecture());
      return plan;
    } catch (const NoKernel& error) {
      // The key may already be in the form of this arithmetic.
      variant.arithmetic = plan.chosen.configuration.arithmetic;
      allowed.why_no_compiler = [&] { return std::string(error.what()); };
      return compiled_plan(shape, count, variant, allowed, note);
    }
  }

  const GpuContext& gpu_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_gpu(const GpuContext& gpu) {
  return std::make_unique<OnGpu>(gpu);
}

}  // namespace fhegpu::kernels::bootstrap
