// The bootstrap on the 128-bit torus. One ciphertext's spectra would fill a multiprocessor, and a
// step's key is ten times as large. So a step has two phases, which exchange the spectra through
// L2. In the polynomial phase a block transforms one polynomial of one ciphertext. In the slot
// phase a warp multiplies one slot of all its team's ciphertexts.

#include <algorithm>

#include "kernels/bootstrap/modulus_switch.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/runtime/buffer.hpp"
#include "kernels/runtime/launch.cuh"
#include "kernels/squash/identity_table.hpp"
#include "kernels/squash/instance.hpp"
#include "kernels/squash/polynomial_phase.cuh"
#include "kernels/squash/slot_phase.cuh"
#include "kernels/squash/squash.hpp"

namespace fhegpu::kernels::squashing {
namespace {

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
    degree = polynomial.load_degree(min(step + 1, steps - 1));
    if (Instance::kTeams > 1 && step + 1 < steps) team.await_turn(step + 1);
    team.await_slot_phase(step);
    polynomial.add_products();
  }
  polynomial.store();
}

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

__global__ void write_identity_table(SquashShape shape, OutputWords table) {
  store_wide(table, grid_thread(), identity_table_word(shape, static_cast<u32>(grid_thread())));
}

/// Half a base added to every digit settles all carries in one addition.
u128 digit_offset(Gadget gadget) {
  u128 offset = 0;
  for (int level = 0; level <= gadget.levels; ++level)
    offset += u128{1} << (127 - level * gadget.base_log);
  return offset;
}

}  // namespace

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
                        .digit_offset = digit_offset(shape.gadget),
                        .key = key.ggsws.values,
                        .fourier = key.fourier,
                        .degrees = {arrays.degrees, shape},
                        .tables = tables.from(first),
                        .outputs = outputs,
                        .arrays = arrays};
    arguments.outputs.rows = outputs.rows.from(first);
    if (!stream.is_dry_run()) fill_bytes_async(arrays.counters, plan.teams, 0, stream);
    switch_modulus(shape, plan.shape.modulus_switch, inputs.from(first), count, arguments.degrees,
                   nullptr, stream);
    launch(kernel_for(plan),
           {.blocks = ceil_div(count, arguments.team_ciphertexts) * plan.team_blocks,
            .threads = block_threads(shape.slots()),
            .shared_bytes = plan.shared_bytes,
            .cooperative = true},
           stream, arguments);
  }
}

void squash(const Plan& plan, const BootstrapKey& key, LweInputs inputs, LweOutputs outputs,
            Scratch scratch, StreamView stream) {
  if (plan.count == 0) return;
  Scratch arrays = scratch;
  u64* const table = plan.take_arrays(arrays).identity_table;
  const BootstrapShape& shape = plan.shape.bootstrap;
  // N is a multiple of a block's threads.
  launch(write_identity_table, thread_per_item(shape.glwe_words()), stream, plan.shape,
         OutputWords{table});
  rotate(plan, key, inputs, {table}, outputs, scratch, stream);
}

}  // namespace fhegpu::kernels::squashing
