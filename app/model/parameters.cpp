#include "app/model/parameters.hpp"

namespace fhegpu {

Parameters without_companions(Parameters set) {
  set.companions = {.drift = set.companions.drift};
  return set;
}

Parameters decompression_set(const Parameters& set) {
  const auto& [pbs, grouping_factor] = set.companions.decompression;
  Parameters derived = set;
  derived.lwe_dimension = set.companions.packing.mask_words();
  derived.lwe_noise = set.companions.packing.noise;
  derived.pbs = {pbs.base_log, pbs.levels, set.pbs.digits};
  derived.grouping_factor = grouping_factor;
  if (set.switch_corrects_body()) derived.modulus_switch = ModulusSwitch::kStandard;
  derived.declared.small_lwe_bits = 0;
  derived.keyswitch32_bits.reset();
  derived.companions = {};
  return derived;
}

Parameters squashing_set(const Parameters& set) {
  const Squashing& squashing = set.companions.squashing;
  Parameters derived = set;
  derived.torus_bits = kTorus128Bits;
  derived.glwe_dimension = squashing.glwe_dimension;
  derived.polynomial_size = squashing.polynomial_size;
  derived.glwe_noise = squashing.noise;
  derived.pbs = {squashing.pbs.base_log, squashing.pbs.levels, set.pbs.digits};
  derived.grouping_factor = squashing.grouping_factor;
  derived.modulus_switch = squashing.modulus_switch;
  derived.companions = {.drift = squashing.drift};
  derived.declared = {.small_lwe_bits = set.declared.small_lwe_bits};
  return derived;
}

}  // namespace fhegpu
