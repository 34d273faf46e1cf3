#include "kernels/api/parameter_set.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/api/c_calls.hpp"
#include "kernels/fft/precision.hpp"

namespace fhegpu::kernels {
namespace {

/// The size of fhegpu_parameter_set in its first release; see read_sized().
constexpr size_t kFirstSetBytes = 72;

void check_dimensions(const fhegpu_parameter_set& set) {
  require_range("set.lwe_dimension", set.lwe_dimension, 1, 16384);
  require_range("set.glwe_dimension", set.glwe_dimension, 1, 8);
  require_power_of_two("set.polynomial_size", set.polynomial_size, 256, 65536);
  require_range("set.grouping_factor", set.grouping_factor, 1, 4);
  if (set.lwe_dimension % set.grouping_factor != 0) {
    throw InvalidArgument("set.lwe_dimension: is ", set.lwe_dimension,
                          "; expected a multiple of the grouping_factor, ", set.grouping_factor);
  }
  require_power_of_two("set.word_bytes", set.word_bytes, sizeof(u32), sizeof(u64));
  if (set.word_bytes == sizeof(u32)) {
    require_range("set.small_modulus_bits", set.small_modulus_bits, 32, 32,
                  "only the 64-bit torus has KeySwitch32 sets");
  } else if (set.small_modulus_bits != 64) {
    require_range("set.small_modulus_bits", set.small_modulus_bits,
                  exact_log2(set.polynomial_size) + 2, 32,
                  "a KeySwitch32 modulus exceeds 2N and fits in 32 bits");
  }
}

void check_decompositions(const fhegpu_parameter_set& set) {
  const auto most = static_cast<u32>(8 * set.word_bytes - 1);
  require_range("set.pbs_base_log", set.pbs_base_log, 1, most);
  require_range("set.pbs_levels", set.pbs_levels, 1, most / set.pbs_base_log,
                "all digits together have fewer bits than a word");
  const u32 bits = std::min(set.small_modulus_bits, most);
  require_range("set.keyswitch_base_log", set.keyswitch_base_log, 1, bits);
  require_range("set.keyswitch_levels", set.keyswitch_levels, 1, bits / set.keyswitch_base_log,
                "all digits together have fewer bits than a word, and fit in the small modulus");
}

void check_encoding(const fhegpu_parameter_set& set) {
  constexpr const char* kWhy = "message_modulus * carry_modulus is at most N / 2";
  const u32 most = set.polynomial_size / 2;
  require_power_of_two("set.message_modulus", set.message_modulus, 2, most, kWhy);
  require_power_of_two("set.carry_modulus", set.carry_modulus, 1, most / set.message_modulus, kWhy);
  require_range("set.small_key_choice", set.small_key_choice, 0, 1);
  require_range("set.centered_modulus_switch", set.centered_modulus_switch, 0,
                set.grouping_factor == 1 ? 1 : 0, "it is a flag, and only for classic sets");
  const bool is_fraction = set.glwe_noise_deviation >= 0 && set.glwe_noise_deviation < 1;
  if (!is_fraction) {
    throw InvalidArgument("set.glwe_noise_deviation: is ", set.glwe_noise_deviation,
                          "; expected a fraction of the torus, at least 0 and below 1");
  }
}

/// Gives the members that are not read the smallest values that pass every check.
void fill_in_placeholders(fhegpu_parameter_set& set, Reads reads) {
  if (!reads.small_key) {
    set.lwe_dimension = 1;
    set.small_modulus_bits = 0;
  }
  if (!reads.keyswitch) set.keyswitch_base_log = set.keyswitch_levels = 1;
  if (!reads.bootstrap) {
    set.pbs_base_log = set.pbs_levels = set.grouping_factor = 1;
    set.centered_modulus_switch = 0;
  }
  if (!reads.encoding) {
    set.message_modulus = 2;
    set.carry_modulus = 1;
  }
}

}  // namespace

fhegpu_parameter_set read_set(const fhegpu_parameter_set* given) {
  require_not_null(given, "set");
  return read_sized(given, "set", kFirstSetBytes);
}

ParameterSet checked_set(const fhegpu_parameter_set* given, Reads reads) {
  fhegpu_parameter_set set = read_set(given);
  fill_in_placeholders(set, reads);
  // A member that the caller has left at zero gets its default.
  if (set.grouping_factor == 0) set.grouping_factor = 1;
  if (set.word_bytes == 0) set.word_bytes = sizeof(u64);
  if (set.small_modulus_bits == 0) set.small_modulus_bits = static_cast<u32>(8 * set.word_bytes);
  check_dimensions(set);
  check_decompositions(set);
  check_encoding(set);
  // The default is the largest factor by which any message can be multiplied without overflowing
  // the carry.
  if (set.max_noise_level == 0)
    set.max_noise_level = (set.message_modulus * set.carry_modulus - 1) / (set.message_modulus - 1);

  const auto gadget = [](u32 base_log, u32 levels) {
    return Gadget{static_cast<int>(base_log), static_cast<int>(levels)};
  };
  const KeyswitchShape keyswitch{.input_dimension = set.glwe_dimension * set.polynomial_size,
                                 .output_dimension = set.lwe_dimension,
                                 .keyswitch = gadget(set.keyswitch_base_log, set.keyswitch_levels),
                                 .modulus_bits = static_cast<int>(set.small_modulus_bits)};
  ParameterSet checked{.bootstrap = {.lwe_dimension = set.lwe_dimension,
                                     .glwe_size = set.glwe_dimension + 1,
                                     .polynomial_size = set.polynomial_size,
                                     .pbs = gadget(set.pbs_base_log, set.pbs_levels),
                                     .grouping_factor = set.grouping_factor,
                                     .word_bytes = static_cast<u32>(set.word_bytes)},
                       .keyswitch = keyswitch,
                       .modulus_switch = {.centered = set.centered_modulus_switch == 1,
                                          .word_bits = keyswitch.word_bits()},
                       .keyswitch_first = set.small_key_choice == 0,
                       .message_bits = exact_log2(set.message_modulus),
                       .plaintext_bits = exact_log2(set.message_modulus * set.carry_modulus) + 1,
                       .glwe_noise_deviation = set.glwe_noise_deviation,
                       .max_noise_level = set.max_noise_level};
  checked.bootstrap.primes = fft::integer_primes(checked);
  return checked;
}

void require_known_variant(const Context& context, const char* requested) {
  if (requested == nullptr) return;
  const std::string_view text = requested;
  const std::string_view name = context.gpu() ? text.substr(0, text.find(':')) : text;
  if (std::ranges::count(context.variants, name) > 0) return;
  std::string known;
  for (const char* variant : context.variants) known.append(" ").append(variant);
  throw InvalidArgument("options.variant: is \"", requested, "\"; this context has", known);
}

void require_64_bit_torus(const ParameterSet& set, const char* results) {
  if (set.word_width() != WordWidth::k64) throw NoKernel("only the 64-bit torus has ", results);
}

namespace {

/// Builds the name "set.owner.member", of a member of one of the set's structs, for an error
/// message.
class Member {
 public:
  Member(const char* owner, const char* member)
      : name_(std::string("set.") + owner + "." + member) {}
  operator const char*() const { return name_.c_str(); }

 private:
  std::string name_;
};

Gadget checked_gadget(const char* owner, u32 base_log, u32 levels, u32 most_bits) {
  require_range(Member(owner, "base_log"), base_log, 1, most_bits);
  require_range(Member(owner, "levels"), levels, 1, most_bits / base_log,
                "all digits together have fewer bits than a word");
  return {static_cast<int>(base_log), static_cast<int>(levels)};
}

/// Returns a companion's grouping factor, where 0 means 1. It must divide `key_bits`, the dimension
/// of the LWEs that the companion bootstraps.
u32 checked_grouping(const char* owner, u32 given, u32 key_bits) {
  const Member name(owner, "grouping_factor");
  require_range(name, given, 0, 4);
  const u32 grouping_factor = std::max(1U, given);
  if (key_bits % grouping_factor != 0) {
    throw InvalidArgument(name, ": is ", grouping_factor, "; expected a divisor of the ", key_bits,
                          " bits of its input key");
  }
  return grouping_factor;
}

void check_packing(const char* owner, const fhegpu_packing& packing, u32 word_bits) {
  require_range(Member(owner, "glwe_dimension"), packing.glwe_dimension, 1, 8);
  require_power_of_two(Member(owner, "polynomial_size"), packing.polynomial_size, 16,
                       16384 / packing.glwe_dimension, "the packing key has at most 16384 bits");
  checked_gadget(owner, packing.base_log, packing.levels, word_bits - 1);
  require_range(Member(owner, "lwes_per_glwe"), packing.lwes_per_glwe, 1, packing.polynomial_size);
}

/// Checks and converts the drift parameters called `owner`. `bootstrap` is the bootstrap whose
/// modulus switch follows the drift technique.
DriftShape drift_shape(const char* owner, const fhegpu_drift& drift, const ParameterSet& set,
                       const BootstrapShape& bootstrap) {
  require_range(Member(owner, "zeros"), drift.zeros, 1, 65536);
  for (const auto& [name, value] : {std::pair{"bound", drift.bound},
                                    {"sigma_factor", drift.sigma_factor},
                                    {"input_variance", drift.input_variance}}) {
    if (!std::isfinite(value) || value < 0) {
      throw InvalidArgument(Member(owner, name), ": is ", value,
                            "; expected a number of at least 0");
    }
  }
  const int word_bits = set.keyswitch.word_bits();
  require_range("set.small_modulus_bits", set.keyswitch.modulus_bits, word_bits, word_bits,
                "the drift technique needs a modulus of 2^32 or 2^64");
  return {.lwe_dimension = bootstrap.lwe_dimension,
          .zeros = drift.zeros,
          .degree_bits = bootstrap.degree_bits(),
          .word_bits = word_bits,
          .bound = drift.bound,
          .sigma_factor = drift.sigma_factor,
          .input_variance = std::ldexp(drift.input_variance, 2 * word_bits)};
}

}  // namespace

PackingShape packing_shape(const fhegpu_packing& packing, u32 input_dimension, u32 factor) {
  return {.input_dimension = input_dimension,
          .glwe_size = packing.glwe_dimension + 1,
          .polynomial_size = packing.polynomial_size,
          .decomposition = {static_cast<int>(packing.base_log), static_cast<int>(packing.levels)},
          .lwes_per_glwe = packing.lwes_per_glwe,
          .storage_bits = static_cast<int>(packing.storage_bits),
          .factor = factor};
}

DriftShape checked_drift(const fhegpu_parameter_set* given) {
  const ParameterSet set = checked_set(given, kForDrift);
  return drift_shape("drift", read_set(given).drift, set, set.bootstrap);
}

DriftShape checked_squashing_drift(const fhegpu_parameter_set* given) {
  return drift_shape("squashing_drift", read_set(given).squashing_drift,
                     checked_set(given, kForDrift), checked_squashing(given).bootstrap);
}

PackingShape checked_packing(const fhegpu_parameter_set* given) {
  const ParameterSet set = checked_set(given, kForEncoding);
  const fhegpu_parameter_set values = read_set(given);
  require_64_bit_torus(set, "compression");
  require_range("set.small_key_choice", values.small_key_choice, 0, 0,
                "only large LWEs are compressed");
  require_range("set.carry_modulus", values.carry_modulus, values.message_modulus,
                values.message_modulus, "compression moves a message into the carry's place");
  check_packing("packing", values.packing, 64);
  require_range("set.packing.storage_bits", values.packing.storage_bits, 1, 63);
  return packing_shape(values.packing, set.bootstrap.large_dimension(), values.message_modulus);
}

ParameterSet checked_decompression(const fhegpu_parameter_set* given) {
  const u32 key_bits = checked_packing(given).mask_coefficients();
  fhegpu_parameter_set derived = read_set(given);
  const auto [base_log, levels, grouping_factor] = derived.decompression;
  checked_gadget("decompression", base_log, levels, 63);
  derived.lwe_dimension = key_bits;
  derived.pbs_base_log = base_log;
  derived.pbs_levels = levels;
  derived.grouping_factor = checked_grouping("decompression", grouping_factor, key_bits);
  derived.centered_modulus_switch = 0;
  derived.small_modulus_bits = 0;
  return checked_set(&derived, kForBootstrap);
}

SquashShape checked_squashing(const fhegpu_parameter_set* given) {
  const ParameterSet set = checked_set(given, kForSquash);
  const fhegpu_squashing squashing = read_set(given).squashing;
  require_64_bit_torus(set, "squashing");
  require_range("set.squashing.glwe_dimension", squashing.glwe_dimension, 1, 8);
  require_power_of_two("set.squashing.polynomial_size", squashing.polynomial_size,
                       std::max(256, 1 << set.plaintext_bits),
                       std::min(u64{65536}, u64{1} << (set.keyswitch.modulus_bits - 2)));
  require_range("set.squashing.base_log", squashing.base_log, 1, 32);
  const BootstrapShape shape{
      .lwe_dimension = set.bootstrap.lwe_dimension,
      .glwe_size = squashing.glwe_dimension + 1,
      .polynomial_size = squashing.polynomial_size,
      .pbs = checked_gadget("squashing", squashing.base_log, squashing.levels, 127),
      .grouping_factor =
          checked_grouping("squashing", squashing.grouping_factor, set.bootstrap.lwe_dimension)};
  require_range("set.squashing.centered_modulus_switch", squashing.centered_modulus_switch, 0,
                shape.multi_bit() ? 0 : 1, "it is a flag, and only for a classic bootstrap");
  return {.bootstrap = shape,
          .limbs = fft::limbs_128(shape),
          .modulus_switch = {.centered = squashing.centered_modulus_switch == 1,
                             .word_bits = set.modulus_switch.word_bits},
          .plaintext_bits = set.plaintext_bits};
}

PackingShape checked_squashed_packing(const fhegpu_parameter_set* given) {
  const u32 input_dimension = checked_squashing(given).bootstrap.large_dimension();
  const fhegpu_packing packing = read_set(given).squashed_packing;
  check_packing("squashed_packing", packing, 128);
  require_range("set.squashed_packing.storage_bits", packing.storage_bits, 128, 128);
  return packing_shape(packing, input_dimension, 1);
}

}  // namespace fhegpu::kernels
