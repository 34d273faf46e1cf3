#include "app/params/server_key.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/backends/tfhe_rs_files.hpp"
#include "app/io/text.hpp"
#include "app/noise/advice.hpp"

namespace fhegpu::params {
namespace {

// The next three functions return what must be equal for one key's noise to be taken for another's.
// The modulus switch is no part of that, since TFHE-rs has changed it in sets whose keys stayed the
// same.

auto shape_of(const Parameters& set) {
  return std::tie(set.lwe_dimension, set.glwe_dimension, set.polynomial_size, set.pbs,
                  set.keyswitch, set.message_modulus, set.carry_modulus, set.grouping_factor,
                  set.keyswitch32_bits, set.key_choice, set.torus_bits);
}

auto shape_of(const Packing& packing) {
  return std::tie(packing.glwe_dimension, packing.polynomial_size, packing.decomposition,
                  packing.storage_bits);
}

auto shape_of(const Squashing& squashing) {
  return std::tie(squashing.glwe_dimension, squashing.polynomial_size, squashing.pbs,
                  squashing.grouping_factor);
}

/// Gives a set the noise that its server key does not state.
class NoiseChooser {
 public:
  explicit NoiseChooser(Parameters& set) : set_(set) {}

  /// Returns a phrase for each noise that had to be assumed.
  std::vector<std::string> choose(const std::optional<backends::ClientKey>& client) && {
    for (const BuiltinSet& builtin : builtin_sets()) {
      if (shape_of(builtin.parameters) == shape_of(set_)) fitting_.push_back(&builtin.parameters);
    }
    if (client) {
      set_.lwe_noise = client->lwe_noise;
      set_.glwe_noise = client->glwe_noise;
      // TFHE-rs takes any number here, and keys for tests often have a placeholder.
      if (std::isfinite(client->log2_p_fail) && client->log2_p_fail < 0)
        set_.log2_p_fail = client->log2_p_fail;
    } else if (!fitting_.empty()) {
      set_.lwe_noise = fitting_.front()->lwe_noise;
      set_.glwe_noise = fitting_.front()->glwe_noise;
    } else {
      assume_main_noise();
    }
    const backends::ClientKey stated = client.value_or(backends::ClientKey{});
    choose(&Companions::packing, "packing", kWordBits, stated.packing_noise);
    choose(&Companions::squashing, "squashing", kTorus128Bits, stated.squashing_noise);
    choose(&Companions::squashed_packing, "squashed packing", kTorus128Bits,
           stated.squashed_packing_noise);
    return std::move(assumed_);
  }

 private:
  /// Chooses the noise of the companion `member`, which is a Packing or a Squashing. The companions
  /// of a built-in set that fits are tried before all others.
  template <class Companion>
  void choose(Companion Companions::* member, std::string_view name, int modulus_bits,
              const std::optional<NoiseDistribution>& stated) {
    Companion& companion = set_.companions.*member;
    if (!companion) return;
    std::vector<const Parameters*> candidates = fitting_;
    for (const BuiltinSet& builtin : builtin_sets()) candidates.push_back(&builtin.parameters);
    const auto match = std::ranges::find_if(candidates, [&](const Parameters* candidate) {
      return shape_of(candidate->companions.*member) == shape_of(companion);
    });
    if (stated) {
      companion.noise = *stated;
    } else if (match != candidates.end()) {
      companion.noise = ((*match)->companions.*member).noise;
    } else {
      const size_t dimension = companion.glwe_dimension * companion.polynomial_size;
      companion.noise = on_curve(dimension, modulus_bits);
      note(name, companion.noise);
    }
  }

  /// Returns the least TUniform on TFHE-rs's security curve, which is how its own sets are made. A
  /// key that is too short for any noise to make it secure gets the least noise of all.
  static TUniform on_curve(size_t dimension, int modulus_bits) {
    const TUniform noise = noise::least_t_uniform(dimension, modulus_bits);
    return noise.bound_log2 > modulus_bits - 2 ? TUniform{} : noise;
  }

  void assume_main_noise() {
    set_.lwe_noise = on_curve(set_.lwe_dimension, set_.small_modulus_bits());
    set_.glwe_noise = on_curve(set_.large_dimension(), kWordBits);
    // A key that would not work with that much noise is one for tests, and has less.
    if (noise::log2_failure_probability(set_) > noise::kLog2FrequentFailure)
      set_.lwe_noise = set_.glwe_noise = TUniform{};
    note("LWE", set_.lwe_noise);
    note("GLWE", set_.glwe_noise);
  }

  void note(std::string_view key, const NoiseDistribution& assumed) {
    assumed_.push_back(
        fmt::format("{} noise TUniform({})", key, std::get<TUniform>(assumed).bound_log2));
  }

  Parameters& set_;
  std::vector<const Parameters*> fitting_;  ///< The built-in sets that have the set's shape.
  std::vector<std::string> assumed_;
};

}  // namespace

bool is_serialized_key(const std::filesystem::path& file) {
  // Looking into a pipe would take bytes from whoever reads it next.
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return false;
  // The header starts with the length of a string of three letters, and no text starts with a 3.
  const int first = std::ifstream(file, std::ios::binary).get();
  if (first == 3) return true;
  // A .bin file without that header is still no text, unless it starts as JSON can.
  constexpr std::string_view kStartsOfJson = "{[/ \t\r\n\xef";
  return io::upper_case(file.extension().string()) == ".BIN" &&
         kStartsOfJson.find(static_cast<char>(first)) == std::string_view::npos;
}

LoadedSets read_server_key(const std::filesystem::path& file,
                           const std::filesystem::path& client_key) {
  Parameters set = backends::ServerKeyFile(file).set();
  set.name = io::printable(file.stem().string());
  std::optional<backends::ClientKey> client;
  if (!client_key.empty()) client = backends::read_client_key(client_key, set);
  const std::vector<std::string> assumed = NoiseChooser(set).choose(client);

  LoadedSets loaded{{set}, {}, {{set.name, file.string()}}, {set.name}, {file.string()}};
  if (!assumed.empty()) {
    loaded.warnings.push_back(fmt::format(
        "{}: a server key states no noise, and no built-in set has this shape; assuming {}. "
        "Predictions and warnings rest on that",
        file.string(), fmt::join(assumed, ", ")));
  }
  for (const std::string& error : {set.companions.compression_error, set.companions.squashing_error,
                                   set.companions.squashed_packing_error}) {
    if (!error.empty())
      loaded.warnings.push_back(error + "; the set is read without this companion");
  }
  return loaded;
}

}  // namespace fhegpu::params
