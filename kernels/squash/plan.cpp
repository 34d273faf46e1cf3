#include "kernels/squash/plan.hpp"

#include <algorithm>

#include "kernels/bootstrap/any_shape/footprint.hpp"
#include "kernels/core/degrees.hpp"

namespace fhegpu::kernels::squashing {

Plan Plan::of(const SquashShape& shape, size_t count, const DeviceLimits& device) {
  const BootstrapShape& bootstrap = shape.bootstrap;
  const u32 slots = bootstrap.slots();
  const size_t fitting = (device.shared_bytes_per_block + kReservedSharedBytes) /
                         (shared_bytes(slots) + kReservedSharedBytes);
  if (exact_log2(slots) > kMostLogSlots || fitting == 0) {
    throw NoKernel("squashing at N = ", bootstrap.polynomial_size, " needs ", shared_bytes(slots),
                   " bytes of shared memory, and this GPU has ", device.shared_bytes_per_block);
  }
  // Each polynomial of each ciphertext takes a block.
  size_t of_team = device.multiprocessors / bootstrap.glwe_size;
  if (of_team == 0) throw NoKernel("squashing needs ", bootstrap.glwe_size, " multiprocessors");
  // With more, a multi-bit step would read its key twice, and that key is too large for L2.
  if (bootstrap.multi_bit()) of_team = std::min<size_t>(of_team, size_t{kMultiBitOctets} * kOctet);

  const size_t teams = std::min<size_t>(fitting, most_teams(slots, bootstrap.multi_bit()));
  const size_t wave = count == 0 ? 0 : ceil_div(count, ceil_div(count, teams * of_team));
  return {.shape = shape,
          .count = count,
          .team_blocks = device.multiprocessors,
          .teams = static_cast<u32>(ceil_div(wave, of_team)),
          .wave = static_cast<u32>(wave)};
}

Plan::Arrays Plan::take_arrays(Scratch& scratch) const {
  const BootstrapShape& bootstrap = shape.bootstrap;
  const auto take_spectra = [&](u32 members) {
    return scratch.take<Complex>(size_t{wave} * bootstrap.glwe_size * round_up(members, kQuartet) *
                                 bootstrap.slots());
  };
  Arrays arrays{.counters = scratch.take<TeamCounters>(teams),
                .degrees = scratch.take<u32>(size_t{wave} * Degrees::per_ciphertext(bootstrap)),
                .identity_table = scratch.take<u64>(size_t{2} * bootstrap.glwe_words()),
                .digits = take_spectra(layout().digit_count()),
                .products = nullptr};
  arrays.products =
      layout().multiplies_in_place() ? arrays.digits : take_spectra(layout().limb_count());
  return arrays;
}

size_t Plan::scratch_bytes() const {
  return Scratch::measure([&](Scratch& scratch) { take_arrays(scratch); });
}

}  // namespace fhegpu::kernels::squashing
