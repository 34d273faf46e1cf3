// The squash on a GPU: the kernel of its blind rotation, that kernel's launches, and the transform
// of its key. squash.hpp has the formulas, and layout.hpp the terms.
//
// A thread block cannot keep a ciphertext to itself here. For the built-in sets one ciphertext's
// spectra would fill a multiprocessor's shared memory, and a step's key is about ten times as
// large, so the block would spend its time reading the key. A step therefore has two phases, which
// divide the work in different ways and exchange the spectra through global memory, in effect
// through L2:
//
//     POLYNOMIAL PHASE (polynomial_phase.cuh)                SLOT PHASE (slot_phase.cuh)
//     a thread block has one polynomial                      a warp has one slot
//     of one ciphertext                                      of all its team's ciphertexts
//
//     rotate, decompose, FFT of each digit  --- digits -->   (ciphertexts x rows) times
//                                                            the key's (rows x columns),
//     inverse FFT of each limb, round, add  <- products --   on the FP64 tensor cores
//
// A team is one thread block for each multiprocessor. The same blocks run both phases, and wait for
// each other twice in a step (team.cuh).
//
// The squash follows TFHE-rs, and is the bootstrap of Chillotti et al. (2020) on 128-bit words.

#include <algorithm>

#include "kernels/api/gpu_context.hpp"
#include "kernels/bootstrap/modulus_switch.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/fft/transform.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/launch.cuh"
#include "kernels/squash/layout.hpp"
#include "kernels/squash/plan.hpp"
#include "kernels/squash/polynomial_phase.cuh"
#include "kernels/squash/slot_phase.cuh"
#include "kernels/squash/squash.hpp"

namespace fhegpu::kernels::squash {
namespace {

// The block size of the two kernels that transform the key. They take whole spectra, of a multiple
// of 128 values each, so their grids have no threads to spare and need no bounds check.
constexpr u32 kThreads = 128;

/// Cuts the key's polynomials into limbs, as the input of their FFTs:
///
///     cell j = (limb(coefficient j) + i * limb(coefficient j + N/2)) / (N / 2)
///
/// The division cancels the factor that the inverse FFT leaves. A thread writes one cell, and
/// `cells` is [GGSW][row][polynomial][limb][cell].
__global__ void load_limbs(Layout layout, InputWords words, Complex* cells) {
  const u32 slots = layout.shape.slots();
  const size_t spectrum = grid_thread() / slots;
  const size_t low = spectrum / layout.limb_count() * 2 * slots + grid_thread() % slots;
  const auto limb = static_cast<u32>(spectrum % layout.limb_count());
  cells[grid_thread()] = Complex{layout.limbs.limb(load_128(words, low), limb),
                                 layout.limbs.limb(load_128(words, low + slots), limb)} *
                         (1.0 / slots);
}

/// Permutes the key's spectra into the order of Layout. A thread writes one value:
///
///     spectra   [GGSW][level, lowest first][input polynomial][output polynomial][limb][slot]
///     key       [GGSW][position][output polynomial][limb][input polynomial][level, highest first]
__global__ void reorder(Layout layout, const Complex* spectra, Complex* key) {
  const BootstrapShape& shape = layout.shape;
  const size_t run = grid_thread() / layout.position_values();
  const auto value = static_cast<u32>(grid_thread() % layout.position_values());
  const u32 level = layout.digit_count() - 1 - value % layout.digit_count();
  const u32 row = level * shape.glwe_size + value % shape.rows() / layout.digit_count();
  const size_t spectrum =
      (run / shape.slots() * shape.rows() + row) * shape.glwe_size * layout.limb_count() +
      value / shape.rows();
  key[grid_thread()] =
      spectra[spectrum * shape.slots() + slot_at(run % shape.slots(), shape.slots())];
}

/// Transforms `count` GGSWs into the order of Layout, whatever SlotOrder the target names. It takes
/// as much scratch as the transformed GGSWs fill in the target.
void transform_ggsws(const Layout& layout, const u64* source, size_t count,
                     const BootstrapKey& target, Scratch scratch, StreamView stream) {
  const size_t size = count * target.ggsws.ggsw_size();
  auto* const spectra = scratch.take<Complex>(size);
  launch(load_limbs, thread_per_item(size, kThreads), stream, layout, InputWords{source}, spectra);
  fft::forward_transform({spectra, size}, target.fourier, stream);
  launch(reorder, thread_per_item(size, kThreads), stream, layout, spectra, target.ggsws.values);
}

/// Runs the whole blind rotation of a launch's ciphertexts, and stores the accumulators or their
/// extracted samples. `Instance` is a squash::Instance. Each step computes
///
///     classic (a CMUX)   accumulator += GGSW x (accumulator * X^d - accumulator)
///     multi-bit          accumulator  = sum over terms j of X^d_j * (GGSW_j x accumulator)
///
/// where x is the external product. The grid is one or two teams, in a cooperative launch. The
/// first k + 1 thread blocks of a team own the polynomials of its first ciphertext, the next k + 1
/// those of the second, and so on. Every block, with a polynomial or without, takes part in the
/// slot phase:
///
///     an owner:   write digits | multiply slots | add products, write digits | multiply slots ...
///     any other:               | multiply slots |                            | multiply slots ...
///
/// Each bar is a wait for the team's blocks to end the phase before it.
template <class Instance>
__global__ __launch_bounds__(Instance::kThreads, Instance::kTeams) void rotate_by_teams(
    const __grid_constant__ Arguments arguments) {
  using Shared = typename QuartetFft<Instance::kLogSlots>::Shared;
  static_assert(sizeof(Shared) == fft_shared_bytes(Instance::kSlots));
  Shared& shared = *dynamic_shared<Shared>();
  const Team team(arguments);
  const auto multiply = [&](u32 step) {
    SlotPhase<Instance>(arguments, team, shared.cells).run(step);
    team.end_slot_phase();
  };
  const u32 steps = arguments.layout.shape.steps();
  if (team.rank() >= team.polynomials()) {
    for (u32 step = 0; step < steps; ++step) multiply(step);
    return;
  }
  const PolynomialPhase<Instance> polynomial(arguments, team, shared);
  if constexpr (Instance::kTeams > 1) team.await_turn(0);
  u32 degree = polynomial.load_degree(0);
  for (u32 step = 0; step < steps; ++step) {
    polynomial.write_digits(degree);
    team.end_polynomial_phase();
    multiply(step);
    // The next step's degree loads during the waits.
    degree = polynomial.load_degree(min(step + 1, steps - 1));
    if (Instance::kTeams > 1 && step + 1 < steps) team.await_turn(step + 1);
    team.await_slot_phase(step);
    polynomial.add_products();
  }
  polynomial.store();
}

/// Returns the instance of rotate_by_teams() that a plan runs.
auto* kernel_for(const Plan& plan) {
  const bool multi_bit = plan.shape.bootstrap.multi_bit();
  if (plan.is_tuned)
    return multi_bit ? &rotate_by_teams<TunedMultiBit> : &rotate_by_teams<TunedClassic>;
  return with_constant<kFewestLogSlots, kMostLogSlots>(
      exact_log2(plan.shape.bootstrap.slots()), [&](auto log_slots) {
        return multi_bit ? &rotate_by_teams<Instance<log_slots, true>>
                         : &rotate_by_teams<Instance<log_slots, false>>;
      });
}

/// Writes the GLWE that a squash rotates, one 128-bit word for each thread.
__global__ void write_identity_table(SquashShape shape, OutputWords table) {
  store_128(table, grid_thread(), identity_table_word(shape, static_cast<u32>(grid_thread())));
}

/// Queues the blind rotation of a plan's batch. Each launch has its counters zeroed and its inputs'
/// modulus switch done first.
void rotate(const Plan& plan, const BootstrapKey& key, LweInputs inputs, GlweInputs tables,
            const BootstrapOutputs& outputs, Scratch scratch, StreamView stream) {
  const BootstrapShape& shape = plan.shape.bootstrap;
  const Plan::Arrays arrays = plan.take_arrays(scratch);
  for (size_t first = 0; first < plan.count; first += plan.launch_ciphertexts()) {
    const auto count =
        static_cast<u32>(std::min<size_t>(plan.launch_ciphertexts(), plan.count - first));
    Arguments arguments{.layout = plan.layout(),
                        .ggsws = static_cast<u32>(shape.ggsws()),
                        .count = count,
                        .team_blocks = plan.team_blocks,
                        .team_ciphertexts = plan.team_ciphertexts,
                        .digit_offset = digit_offset_128(shape.pbs),
                        .key = key.ggsws.values,
                        .fourier = key.fourier,
                        .degrees = {arrays.degrees, shape},
                        .tables = tables.from(first),
                        .outputs = outputs,
                        .arrays = arrays};
    arguments.outputs.rows = outputs.rows.from(first);
    if (!stream.is_dry_run()) fill_bytes_async(arrays.counters, plan.teams, 0, stream);
    bootstrap::switch_modulus(shape, plan.shape.modulus_switch, inputs.from(first), count,
                              arguments.degrees, nullptr, stream);
    launch(kernel_for(plan),
           {.blocks = ceil_div(count, arguments.team_ciphertexts) * plan.team_blocks,
            .threads = block_threads(shape.slots()),
            .shared_bytes = plan.shared_bytes,
            .cooperative = true},
           stream, arguments);
  }
}

/// Queues a whole squash. Without the caller's tables, it first writes the identity's to the
/// scratch.
void squash(const Plan& plan, const BootstrapKey& key, LweInputs inputs, GlweInputs tables,
            LweOutputs outputs, Scratch scratch, StreamView stream) {
  if (plan.count == 0) return;
  if (tables.words == nullptr) {
    Scratch arrays = scratch;
    u64* const table = plan.take_arrays(arrays).identity_table;
    // N is a multiple of the block size, so the kernel needs no bounds check.
    launch(write_identity_table, thread_per_item(plan.shape.bootstrap.glwe_words()), stream,
           plan.shape, OutputWords{table});
    tables = {table};
  }
  rotate(plan, key, inputs, tables, outputs, scratch, stream);
}

class OnGpu final : public Implementation {
 public:
  explicit OnGpu(const GpuContext& gpu) : gpu_(gpu) {}

  void transform_key(const CoefficientGgsws<const u64>& source, size_t count,
                     const BootstrapKey& target, Scratch scratch) const override {
    const Layout layout{source.shape, Limbs128::of(target.ggsws.limbs)};
    gpu_.on_import_stream([&](StreamView stream) {
      transform_ggsws(layout, source.words, count, target, scratch, stream);
    });
  }

  [[nodiscard]] PlannedSquash plan(const SquashShape& shape, size_t count) const override {
    const Plan chosen = Plan::of(shape, count, gpu_.limits_now());
    return gpu_.loaded(kVariant, chosen.scratch_bytes(), std::bind_front(squash, chosen),
                       BootstrapKey{}, LweInputs{}, GlweInputs{}, LweOutputs{});
  }

  [[nodiscard]] PlannedRotation plan_rotation(const SquashShape& shape,
                                              size_t count) const override {
    const Plan chosen = Plan::of(shape, count, gpu_.limits());
    return gpu_.loaded(kVariant, chosen.scratch_bytes(), std::bind_front(rotate, chosen),
                       BootstrapKey{}, LweInputs{}, GlweInputs{}, GlweOutputs{});
  }

 private:
  const GpuContext& gpu_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_gpu(const GpuContext& gpu) {
  return std::make_unique<OnGpu>(gpu);
}

}  // namespace fhegpu::kernels::squash
