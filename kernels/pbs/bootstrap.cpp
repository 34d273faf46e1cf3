#include "kernels/pbs/bootstrap.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/keybundle/streamed.hpp"
#include "kernels/pbs/modulus_switch.hpp"
#include "kernels/pbs/rotation_kernels.hpp"
#include "kernels/pbs/streaming.hpp"

namespace fhegpu::kernels {
namespace {

/// Takes room for the keybundles of some steps, and has `rotation` read them in place of the key.
FourierBundling redirect_to_bundles(Rotation& rotation, u32 first_step, u32 steps,
                                    Scratch& scratch) {
  const FourierGgsws key = rotation.key;
  rotation.key =
      key.bundles(scratch.take<Complex>(size_t{rotation.count} * steps * key.ggsw_size()));
  rotation.ggsws_per_ciphertext = steps;
  return {key.from(size_t{first_step} * rotation.shape.terms()),
          rotation.fourier,
          rotation.degrees.from_step(first_step),
          rotation.count,
          steps,
          rotation.key};
}

/// `step_counters` is null unless the plan streams its keybundles.
void rotate(Rotation rotation, const RotationPlan& plan, const RelayRound& round,
            u32* step_counters, Scratch scratch, StreamView stream) {
  const BootstrapShape& shape = rotation.shape;
  BundleProgress progress;
  if (plan.streams_bundles()) {
    const FourierBundling work = redirect_to_bundles(rotation, 0, shape.steps(), scratch);
    progress =
        stream_keybundles(work, streaming_blocks(plan.kernel, rotation.count, plan.multiprocessors),
                          step_counters, stream);
  } else if (plan.bundled_steps > 0 && plan.kernel != RotationKernel::kStaged) {
    rotation = with_bundles(rotation, 0, shape.steps(), scratch, stream);
  }
  switch (plan.kernel) {
    case RotationKernel::kWide:
      return shape.multi_bit() ? rotate_wide_multi_bit(rotation, round, stream)
                               : rotate_wide_classic(rotation, round, stream);
    case RotationKernel::kNarrow:
    case RotationKernel::kNarrowCluster:
      return rotate_narrow(rotation, plan, round, progress, stream);
    case RotationKernel::kResident:
      return rotate_resident(rotation, plan, stream);
    case RotationKernel::kStaged:
      return rotate_staged(rotation, plan, scratch, stream);
  }
}

void rotate_in_relay(const Rotation& rotation, const RotationPlan& plan, Scratch scratch,
                     StreamView stream) {
  const size_t words = rotation.shape.glwe_words();
  const GlweOutputs batons{scratch.take<u64>(rotation.count * words), words};
  for (u32 round = 0; round < plan.relay.rounds(); ++round) {
    rotate(rotation, plan, plan.relay.round(round, batons), nullptr, scratch, stream);
  }
}

void run_chunks(const BootstrapPlan& plan, const BootstrapKey& key, const BootstrapInputs& inputs,
                GlweOutputs outputs, bool extract, Scratch scratch, StreamView stream) {
  if (key.ggsws.limbs.count != plan.key.limbs.count ||
      (key.ggsws.order == SlotOrder::kInterleaved) != plan.key.interleaved) {
    throw std::invalid_argument("the bootstrap key is in another form than the plan needs");
  }
  const RotationPlan& rotations = plan.rotation;
  const size_t unbroken = rotations.count - rotations.relay.count;
  for (size_t first = 0; first < rotations.count;) {
    const bool relayed = first == unbroken;
    const u32 count = relayed
                          ? rotations.relay.count
                          : static_cast<u32>(std::min<size_t>(rotations.chunk, unbroken - first));
    Scratch rest = scratch;
    const Degrees degrees(rest.take<u32>(size_t{count} * Degrees::per_ciphertext(plan.shape)),
                          plan.shape);
    u32* const step_counters =
        rotations.streams_bundles() ? rest.take<u32>(plan.shape.steps()) : nullptr;
    switch_modulus(plan.shape, inputs.modulus_switch, inputs.ciphertexts.from(first), count,
                   degrees, step_counters, stream);
    const Rotation rotation{.shape = plan.shape,
                            .count = count,
                            .degrees = degrees,
                            .tables = inputs.tables.from(first),
                            .outputs = outputs.from(first),
                            .extract = extract,
                            .key = key.ggsws,
                            .ggsws_per_ciphertext = 0,
                            .fourier = key.fourier};
    if (relayed) {
      rotate_in_relay(rotation, rotations, rest, stream);
    } else {
      const auto teams = static_cast<u32>(ceil_div(count, rotations.team_size));
      rotate(rotation, rotations, RelayRound::unbroken(teams, plan.shape.steps()), step_counters,
             rest, stream);
    }
    first += count;
  }
}

}  // namespace

Rotation with_bundles(Rotation rotation, u32 first_step, u32 steps, Scratch scratch,
                      StreamView stream) {
  fourier_keybundles(redirect_to_bundles(rotation, first_step, steps, scratch), stream);
  return rotation;
}

void bootstrap(const BootstrapPlan& plan, const BootstrapKey& key, const BootstrapInputs& inputs,
               LweOutputs outputs, Scratch scratch, StreamView stream) {
  run_chunks(plan, key, inputs, {outputs.words, outputs.stride, outputs.indices}, true, scratch,
             stream);
}

void blind_rotate(const BootstrapPlan& plan, const BootstrapKey& key, const BootstrapInputs& inputs,
                  GlweOutputs outputs, Scratch scratch, StreamView stream) {
  run_chunks(plan, key, inputs, outputs, false, scratch, stream);
}

}  // namespace fhegpu::kernels
