#include "integrations/tfhe-rs/drop-in/src/shape.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "fhegpu/fhegpu.hpp"

namespace fhegpu::drop_in {
namespace {

/// Returns a valid set whose every member is the least that it can be. An operation overwrites the
/// members that it reads.
fhegpu_parameter_set least_set() {
  fhegpu_parameter_set set{};
  set.struct_size = sizeof(set);
  set.lwe_dimension = set.glwe_dimension = 1;
  set.polynomial_size = 256;
  set.pbs_base_log = set.pbs_levels = set.keyswitch_base_log = set.keyswitch_levels = 1;
  set.message_modulus = 2;
  set.carry_modulus = 1;
  return set;
}

/// Returns a k and an N whose product is `dimension`, as the library asks for a large LWE's size.
/// N is the largest power of two that fits.
std::pair<std::uint32_t, std::uint32_t> as_glwe_key(std::uint32_t dimension) {
  constexpr int kMostLogSize = 16;
  const int log_size = std::min(std::countr_zero(dimension), kMostLogSize);
  return {dimension >> log_size, 1U << log_size};
}

/// Fills in the plaintext modulus and the noise, from which the library decides whether an FFT in
/// doubles is precise enough. TFHE-rs's calls carry neither.
///
/// The library has TFHE-rs's published sets built in, so this takes them from a set with the same
/// k, N, gadget and grouping factor, since a secure key's noise follows from k N. Of several it
/// takes the one with the most messages, which tolerates the least error. For any other shape it
/// assumes the most messages that a table can hold, and a key without noise. That can only make the
/// library choose more precision than the set needs.
void describe_precision(fhegpu_parameter_set& set) {
  const auto bootstrap_of = [](const fhegpu_parameter_set& any) {
    return std::tuple(any.glwe_dimension, any.polynomial_size, any.pbs_base_log, any.pbs_levels,
                      any.grouping_factor);
  };
  std::uint32_t most_messages = 0;
  for (size_t index = 0; const char* name = fhegpu_builtin_set_name(index); ++index) {
    const fhegpu_parameter_set known = builtin_set(name);
    const std::uint32_t messages = known.message_modulus * known.carry_modulus;
    if (known.word_bytes != sizeof(std::uint64_t) || bootstrap_of(known) != bootstrap_of(set) ||
        messages <= most_messages) {
      continue;
    }
    most_messages = messages;
    set.message_modulus = known.message_modulus;
    set.carry_modulus = known.carry_modulus;
    set.glwe_noise_deviation = known.glwe_noise_deviation;
    set.max_noise_level = known.max_noise_level;
  }
  // The library takes at most N / 2 messages.
  if (most_messages == 0) set.carry_modulus = set.polynomial_size / 2 / set.message_modulus;
}

}  // namespace

fhegpu_key_kind Shape::key_kind() const {
  switch (operation) {
    case Operation::kKeyswitch:
      return FHEGPU_KEYSWITCH_KEY;
    case Operation::kBootstrap:
    case Operation::kManyLut:
      return FHEGPU_BOOTSTRAP_KEY;
    case Operation::kSquash:
      return FHEGPU_SQUASHING_KEY;
    case Operation::kCompression:
      return FHEGPU_PACKING_KEY;
    case Operation::kSquashedCompression:
      break;
  }
  return FHEGPU_SQUASHED_PACKING_KEY;
}

fhegpu_packing Shape::packing() const {
  return {glwe_dimension, polynomial_size, base_log, levels, lwes_per_glwe, storage_bits};
}

fhegpu_parameter_set Shape::set() const {
  fhegpu_parameter_set set = least_set();
  const std::uint32_t centered = centered_modulus_switch ? 1 : 0;
  switch (key_kind()) {
    case FHEGPU_KEYSWITCH_KEY:
      std::tie(set.glwe_dimension, set.polynomial_size) = as_glwe_key(input_dimension);
      set.lwe_dimension = output_dimension;
      set.keyswitch_base_log = base_log;
      set.keyswitch_levels = levels;
      break;
    case FHEGPU_BOOTSTRAP_KEY:
      set.lwe_dimension = input_dimension;
      set.glwe_dimension = glwe_dimension;
      set.polynomial_size = polynomial_size;
      set.pbs_base_log = base_log;
      set.pbs_levels = levels;
      set.grouping_factor = grouping_factor;
      set.centered_modulus_switch = centered;
      describe_precision(set);
      break;
    case FHEGPU_SQUASHING_KEY:
      set.lwe_dimension = input_dimension;
      set.squashing = {glwe_dimension, polynomial_size, base_log,
                       levels,         grouping_factor, centered};
      break;
    case FHEGPU_PACKING_KEY:
      std::tie(set.glwe_dimension, set.polynomial_size) = as_glwe_key(input_dimension);
      set.message_modulus = set.carry_modulus = message_modulus;
      set.packing = packing();
      break;
    default:
      std::tie(set.squashing.glwe_dimension, set.squashing.polynomial_size) =
          as_glwe_key(input_dimension);
      set.squashing.base_log = set.squashing.levels = 1;
      set.squashed_packing = packing();
  }
  return set;
}

}  // namespace fhegpu::drop_in
