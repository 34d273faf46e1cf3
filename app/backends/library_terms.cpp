// Converts a parameter set to the library's structs, and prints it as C for `fhegpu params --c`.
// It also asks the library for what only that knows of a set: its circuits and its squashing limbs.

#include "app/backends/library_terms.hpp"

#include <cctype>
#include <cmath>

#include <fmt/format.h>

#include "app/backends/netlists.hpp"
#include "app/noise/formulas.hpp"
#include "kernels/circuit/mapping.hpp"

namespace fhegpu::backends {

fhegpu_parameter_set library_set(const Parameters& set) {
  const Decompression& decompression = set.companions.decompression;
  const Squashing& squashing = set.companions.squashing;
  return {.struct_size = sizeof(fhegpu_parameter_set),
          .lwe_dimension = to_u32(set.lwe_dimension),
          .glwe_dimension = to_u32(set.glwe_dimension),
          .polynomial_size = to_u32(set.polynomial_size),
          .pbs_base_log = to_u32(set.pbs.base_log),
          .pbs_levels = to_u32(set.pbs.levels),
          .keyswitch_base_log = to_u32(set.keyswitch.base_log),
          .keyswitch_levels = to_u32(set.keyswitch.levels),
          .message_modulus = to_u32(set.message_modulus),
          .carry_modulus = to_u32(set.carry_modulus),
          .grouping_factor = to_u32(set.grouping_factor),
          .centered_modulus_switch = to_u32(set.modulus_switch == ModulusSwitch::kCentered),
          .small_modulus_bits = to_u32(set.small_modulus_bits()),
          .small_key_choice = to_u32(set.key_choice == KeyChoice::kSmall),
          .glwe_noise_deviation = std::sqrt(noise::noise_variance(set.glwe_noise, set.torus_bits)),
          .word_bytes = set.word_bytes(),
          .drift = interface_struct(set.companions.drift),
          .packing = interface_struct(set.companions.packing),
          .decompression = {.base_log = to_u32(decompression.pbs.base_log),
                            .levels = to_u32(decompression.pbs.levels),
                            .grouping_factor = to_u32(decompression.grouping_factor)},
          .squashing = {.glwe_dimension = to_u32(squashing.glwe_dimension),
                        .polynomial_size = to_u32(squashing.polynomial_size),
                        .base_log = to_u32(squashing.pbs.base_log),
                        .levels = to_u32(squashing.pbs.levels),
                        .grouping_factor = to_u32(squashing.grouping_factor),
                        .centered_modulus_switch =
                            to_u32(squashing.modulus_switch == ModulusSwitch::kCentered)},
          .squashed_packing = interface_struct(set.companions.squashed_packing),
          .max_noise_level = set.max_noise_level,
          .squashing_drift = interface_struct(squashing.drift)};
}

kernels::ParameterSet kernel_set(const Parameters& set) {
  const fhegpu_parameter_set values = library_set(set);
  return kernels::checked_set(&values);
}

namespace {

/// Returns build(), and turns a refusal of the library into Unsupported.
template <class Build>
circuit::Circuit built_or_unsupported(const Build& build) {
  try {
    return build();
  } catch (const kernels::Failure& error) {
    throw Unsupported(error.what());
  }
}

}  // namespace

circuit::Circuit build_circuit(const Parameters& set, const fhegpu_circuit& request,
                               BackendTraits backend) {
  return built_or_unsupported([&, values = library_set(set)] {
    circuit::Limits limits = circuit::limits_of(&values);
    limits.many_lut &= backend.has_many_lut;
    return circuit::build(request, limits);
  });
}

circuit::Circuit build_circuit(const Parameters& set, const circuit::Netlist& netlist,
                               BackendTraits backend) {
  return built_or_unsupported([&, values = library_set(set)] {
    auto [limits, encoding] = circuit::builder_limits_of(&values);
    limits.many_lut &= backend.has_many_lut;
    return circuit::build(netlist, limits, encoding);
  });
}

circuit::Netlist read_netlist(const std::string& file) {
  try {
    return circuit::read_netlist(file);
  } catch (const kernels::InvalidArgument& error) {
    throw InputError(error.what());
  }
}

SquashLimbs SquashLimbs::of(const Parameters& set) {
  const fhegpu_parameter_set values = library_set(set);
  const kernels::SquashShape shape =
      with_backend_errors([&] { return kernels::checked_squashing(&values); });
  return {shape.limbs.exact, shape.limbs.bits,
          kernels::fft::log2_wrong_rounding(shape.bootstrap, shape.limbs)};
}

namespace {

/// Returns the shortest digits that give the same double. The decimal point keeps a large value
/// from being read as an integer.
std::string literal(double number) { return fmt::format("{:#}", number); }

/// Returns a C string literal. A set's name may come from a user's file, so all but plain
/// characters are written as escapes.
std::string literal(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char byte : text) {
    const bool is_plain = std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '.';
    quoted += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return quoted + '"';
}

std::string initializer(const fhegpu_drift& drift) {
  return fmt::format("{{.zeros = {}, .bound = {}, .sigma_factor = {}, .input_variance = {}}}",
                     drift.zeros, literal(drift.bound), literal(drift.sigma_factor),
                     literal(drift.input_variance));
}

std::string initializer(const fhegpu_packing& packing) {
  return fmt::format(
      "{{.glwe_dimension = {}, .polynomial_size = {}, .base_log = {}, .levels = {}, "
      ".lwes_per_glwe = {}, .storage_bits = {}}}",
      packing.glwe_dimension, packing.polynomial_size, packing.base_log, packing.levels,
      packing.lwes_per_glwe, packing.storage_bits);
}

std::string initializer(const fhegpu_decompression& decompression) {
  return fmt::format("{{.base_log = {}, .levels = {}, .grouping_factor = {}}}",
                     decompression.base_log, decompression.levels, decompression.grouping_factor);
}

std::string initializer(const fhegpu_squashing& squashing) {
  return fmt::format(
      "{{.glwe_dimension = {}, .polynomial_size = {}, .base_log = {}, .levels = {}, "
      ".grouping_factor = {}, .centered_modulus_switch = {}}}",
      squashing.glwe_dimension, squashing.polynomial_size, squashing.base_log, squashing.levels,
      squashing.grouping_factor, squashing.centered_modulus_switch);
}

}  // namespace

std::string c_initializer(const Parameters& set) {
  const fhegpu_parameter_set values = library_set(set);
  return fmt::format(
      R"({{.struct_size = sizeof(fhegpu_parameter_set), .lwe_dimension = {}, .glwe_dimension = {}, .polynomial_size = {},
 .pbs_base_log = {}, .pbs_levels = {}, .keyswitch_base_log = {}, .keyswitch_levels = {},
 .message_modulus = {}, .carry_modulus = {}, .grouping_factor = {}, .centered_modulus_switch = {},
 .small_modulus_bits = {}, .small_key_choice = {}, .glwe_noise_deviation = {}, .word_bytes = {},
 .drift = {},
 .packing = {},
 .decompression = {},
 .squashing = {},
 .squashed_packing = {},
 .max_noise_level = {},
 .squashing_drift = {}}})",
      values.lwe_dimension, values.glwe_dimension, values.polynomial_size, values.pbs_base_log,
      values.pbs_levels, values.keyswitch_base_log, values.keyswitch_levels, values.message_modulus,
      values.carry_modulus, values.grouping_factor, values.centered_modulus_switch,
      values.small_modulus_bits, values.small_key_choice, literal(values.glwe_noise_deviation),
      values.word_bytes, initializer(values.drift), initializer(values.packing),
      initializer(values.decompression), initializer(values.squashing),
      initializer(values.squashed_packing), values.max_noise_level,
      initializer(values.squashing_drift));
}

std::string c_initializer_rows(std::span<const Parameters> sets) {
  std::string rows = "// Written by `fhegpu params --c`.\n";
  for (const Parameters& set : sets) {
    // The floor keeps the figure of a set without noise finite.
    const double log2_p_fail = std::max(-9999.0, noise::log2_failure_probability(set));
    rows += fmt::format("{{{},\n{},\n {:.1f}}},\n", literal(set.name), c_initializer(set),
                        std::ceil(10 * log2_p_fail) / 10);
  }
  return rows;
}

}  // namespace fhegpu::backends
