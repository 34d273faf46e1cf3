// Chooses the squash kernel's instance, and divides a batch among launches and teams.

#include "kernels/squash/plan.hpp"

#include <algorithm>

#include "kernels/core/modulus_switch.hpp"
#include "kernels/squash/layout.hpp"

namespace fhegpu::kernels::squash {

Plan Plan::of(const SquashShape& shape, size_t count, const DeviceLimits& device) {
  const BootstrapShape& bootstrap = shape.bootstrap;
  const Layout layout{bootstrap, shape.limbs};
  const bool is_tuned = (TunedClassic::fits(layout) || TunedMultiBit::fits(layout)) &&
                        TunedClassic::kSharedBytes <= device.shared_bytes_per_block;
  const size_t shared_bytes =
      is_tuned ? TunedClassic::kSharedBytes : fft_shared_bytes(bootstrap.slots());
  if (shared_bytes > device.shared_bytes_per_block) {
    throw NoKernel("squashing at N = ", bootstrap.polynomial_size, " needs ", shared_bytes,
                   " bytes of shared memory, and this GPU has ", device.shared_bytes_per_block);
  }
  // Each team puts a thread block on every multiprocessor, whose registers and shared memory thus
  // limit the teams.
  size_t teams = std::min<size_t>(most_teams(bootstrap.slots(), bootstrap.multi_bit()),
                                  (device.shared_bytes_per_block + kReservedSharedBytes) /
                                      (shared_bytes + kReservedSharedBytes));

  // `most` is the most ciphertexts in a team. Each of their polynomials needs its own thread block.
  size_t most = device.multiprocessors / bootstrap.glwe_size;
  if (most == 0) throw NoKernel("squashing needs ", bootstrap.glwe_size, " multiprocessors");
  // A multi-bit key is too large for L2, so a step should pass over its terms only once, and one
  // pass takes at most this many ciphertexts.
  if (bootstrap.multi_bit()) most = std::min(most, size_t{kMultiBitOctets} * kOctet);

  Plan plan{.shape = shape,
            .count = count,
            .is_tuned = is_tuned,
            .shared_bytes = shared_bytes,
            .team_blocks = device.multiprocessors,
            .team_ciphertexts = 1,
            .teams = 1};
  // So far the plan is for one ciphertext at a time, and the memory must hold that for each.
  const size_t room = std::max<size_t>(1, device.free_bytes / plan.scratch_bytes());
  teams = std::min(teams, room);
  most = std::min(most, room / teams);

  // The fewest launches share the ciphertexts evenly, and so do the fewest teams within a launch.
  const size_t launches = std::max<size_t>(1, ceil_div(count, teams * most));
  const size_t per_launch = std::max<size_t>(1, ceil_div(count, launches));
  plan.teams = static_cast<u32>(ceil_div(per_launch, most));
  plan.team_ciphertexts = static_cast<u32>(ceil_div(per_launch, plan.teams));
  return plan;
}

Plan::Arrays Plan::take_arrays(Scratch& scratch) const {
  const BootstrapShape& bootstrap = shape.bootstrap;
  const size_t cells = size_t{bootstrap.glwe_size} * bootstrap.slots();
  return {.counters = scratch.take<TeamCounters>(teams),
          .degrees =
              scratch.take<u32>(size_t{launch_ciphertexts()} * Degrees::per_ciphertext(bootstrap)),
          .identity_table = scratch.take<u64>(size_t{2} * bootstrap.glwe_words()),
          .accumulators = scratch.take<u128>(
              is_tuned ? 0 : size_t{launch_ciphertexts()} * bootstrap.glwe_words()),
          .digits = scratch.take<Complex>(launch_ciphertexts() * cells * layout().digit_count()),
          .products = scratch.take<Complex>(launch_ciphertexts() * cells * layout().limb_count())};
}

size_t Plan::scratch_bytes() const {
  return Scratch::measure([&](Scratch& scratch) { take_arrays(scratch); });
}

}  // namespace fhegpu::kernels::squash
