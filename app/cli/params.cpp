// `fhegpu params`: lists parameter sets, or shows one with its key sizes, predicted noise and
// failure probability. It can also write sets as JSON or as C initializers for the library.

#include <fmt/format.h>

#include "app/backends/library_terms.hpp"
#include "app/cli/commands.hpp"
#include "app/cli/sets.hpp"
#include "app/io/output_file.hpp"
#include "app/io/text.hpp"
#include "app/noise/advice.hpp"
#include "app/noise/packing.hpp"
#include "app/results/result_file.hpp"

namespace fhegpu::cli {
namespace {

void list_sets(std::span<const Parameters> sets) {
  constexpr const char* kRow = "{:<22} {:>5} {:>2} {:>6} {:>2} {:>12} {:>12} {:>14} {:>14}\n";
  fmt::print(kRow, "name", "n", "k", "N", "g", "bootstrap", "keyswitch", "bootstrap key",
             "keyswitch key");
  for (const Parameters& set : sets) {
    fmt::print(kRow, io::printable(set.name), set.lwe_dimension, set.glwe_dimension,
               set.polynomial_size, set.grouping_factor, decomposition_text(set.pbs),
               decomposition_text(set.keyswitch), size_text(set.bootstrap_key_bytes()),
               size_text(set.keyswitch_key_bytes()));
  }
}

void line(std::string_view label, const std::string& value) {
  fmt::print("  {:<22}{}\n", label, value);
}

std::string bootstrap_text(const Parameters& set) {
  return fmt::format("{}, {}, key {}",
                     set.multi_bit() ? fmt::format("groups of {}", set.grouping_factor) : "classic",
                     decomposition_text(set.pbs), size_text(set.bootstrap_key_bytes()));
}

std::string switch_text(const Parameters& set) {
  if (const Drift& drift = set.companions.drift)
    return fmt::format("drift technique, {} zeros", drift.zeros);
  return set.modulus_switch == ModulusSwitch::kCentered ? "centered" : "standard";
}

std::string packing_text(const Packing& packing, size_t input_dimension) {
  return fmt::format("{} LWEs to k = {}, N = {} in {}; {}, key {}", packing.lwes_per_glwe,
                     packing.glwe_dimension, packing.polynomial_size,
                     size_text(packing.stored_words(packing.lwes_per_glwe) * sizeof(Word)),
                     decomposition_text(packing.decomposition),
                     size_text(packing.key_bytes(input_dimension)));
}

void show_compression(const Parameters& set) {
  fmt::print("compression\n");
  line("packing", packing_text(set.companions.packing, set.large_dimension()));
  line("decompression", bootstrap_text(decompression_set(set)));
  line("wrong decompression",
       fmt::format("2^{:.1f}", noise::log2_decompression_failure_probability(set)));
}

void show_squashing(const Parameters& set) {
  const Parameters squashing = squashing_set(set);
  fmt::print("squashing\n");
  line("to 128 bits", fmt::format("k = {}, N = {}, {}", squashing.glwe_dimension,
                                  squashing.polynomial_size, bootstrap_text(squashing)));
  if (const Packing& packing = set.companions.squashed_packing)
    line("packing", packing_text(packing, squashing.large_dimension()));
  line("modulus switch", fmt::format("{}, variance {}", switch_text(squashing),
                                     io::power_text(noise::modulus_switch_variance(squashing))));
  line("output variance",
       fmt::format("{}; {} deviations are 2^{:.2f} units, where 2^{} are allowed",
                   io::power_text(noise::squashed_variance(set)), noise::kSquashedDeviations,
                   noise::log2_squashed_noise(set), noise::kLog2LargestSquashedNoise));
  const backends::SquashLimbs limbs = backends::SquashLimbs::of(set);
  line("wrong rounding", fmt::format("2^{:.1f}, with {} exact limbs of {} bits",
                                     limbs.log2_wrong_rounding, limbs.exact, limbs.bits));
}

void show_failures(const Parameters& set) {
  const auto text = [](const noise::Failure& failure) {
    return fmt::format("2^{:.1f} for {}", failure.log2_probability, failure.operation);
  };
  fmt::print("failure probability\n");
  const std::vector<noise::Failure> of_companions = noise::companion_failures(set);
  if (!of_companions.empty()) line("overall", text(noise::likeliest_failure(set)));
  line("predicted", text({"a bootstrap", noise::log2_failure_probability(set)}));
  for (const noise::Failure& failure : of_companions) line("", text(failure));
  if (set.log2_p_fail) line("declared", fmt::format("2^{:.1f}", *set.log2_p_fail));
  if (set.boolean) {
    line("of a gate", fmt::format("2^{:.1f}; the figure above follows TFHE-rs's cautious rule",
                                  noise::log2_gate_failure_probability(set)));
  }
}

void show_set(const Parameters& set) {
  const noise::KeyWeights weights = noise::KeyWeights::average(set);

  fmt::print("{}\n", io::printable(set.name));
  for (const params::BuiltinSet& builtin : params::builtin_sets()) {
    if (without_companions(builtin.parameters) == without_companions(set) &&
        !builtin.tfhe_rs_name.empty()) {
      line("in TFHE-rs", builtin.tfhe_rs_name);
    }
  }
  line("dimensions", fmt::format("n = {}, k = {}, N = {}", set.lwe_dimension, set.glwe_dimension,
                                 set.polynomial_size));
  line("plaintexts",
       set.boolean ? "true and false, for gates"
                   : fmt::format("message modulus {}, carry modulus {}, noise level up to {}",
                                 set.message_modulus, set.carry_modulus, set.max_noise_level));
  line("torus", fmt::format("{} bits", set.torus_bits));
  line("noise",
       fmt::format("LWE {}, GLWE {}", noise_text(set.lwe_noise), noise_text(set.glwe_noise)));
  line("order", set.key_choice == KeyChoice::kLarge ? "keyswitch, then bootstrap"
                                                    : "bootstrap, then keyswitch");
  line("bootstrap", bootstrap_text(set));
  line("keyswitch",
       fmt::format("to modulus 2^{}, {}, key {}", set.small_modulus_bits(),
                   decomposition_text(set.keyswitch), size_text(set.keyswitch_key_bytes())));
  line("modulus switch", switch_text(set));

  fmt::print("predicted variance\n");
  line("bootstrap",
       fmt::format(
           "{} with an FFT, {} exact; verify allows {}",
           io::power_text(noise::bootstrap_variance(set, weights, noise::Product::kFft)),
           io::power_text(noise::bootstrap_variance(set, weights, noise::Product::kExact)),
           io::power_text(noise::bootstrap_variance_limit(set, weights, noise::Product::kFft))));
  line("keyswitch", io::power_text(noise::keyswitch_variance(set, weights)));
  line("modulus switch", io::power_text(noise::modulus_switch_variance(set)));
  show_failures(set);
  if (set.companions.packing) show_compression(set);
  if (set.companions.squashing) show_squashing(set);
  fmt::print("for the library\n  const fhegpu_parameter_set set =\n");
  for (const std::string& text : io::lines_of(backends::c_initializer(set) + ";"))
    fmt::print("    {}\n", text);
}

}  // namespace

ExitCode show_params(const ParamsOptions& options) {
  const params::LoadedSets loaded =
      load_chosen_sets({options.set.empty() ? "all" : options.set}, options.only_set);
  const std::vector<Parameters>& sets = loaded.sets;
  if (sets.size() == 1) warn_about(sets[0]);
  if (!options.json.empty()) {
    io::require_writable(options.json, loaded.files);
    io::write_file(options.json, sets.size() == 1 ? results::parameters_json(sets[0])
                                                  : results::parameters_json(sets));
  }
  if (!options.c_source.empty()) {
    io::require_writable(options.c_source, loaded.files);
    io::write_file(options.c_source, sets.size() == 1 ? backends::c_initializer(sets[0]) + "\n"
                                                      : backends::c_initializer_rows(sets));
  }
  if (options.json == io::kStandardOutput || options.c_source == io::kStandardOutput)
    return ExitCode::kSuccess;
  if (sets.size() == 1) {
    show_set(sets[0]);
  } else {
    list_sets(sets);
  }
  return ExitCode::kSuccess;
}

}  // namespace fhegpu::cli
