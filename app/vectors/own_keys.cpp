#include "app/vectors/own_keys.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/checks/bounds.hpp"
#include "app/harness/patterns.hpp"
#include "app/model/error.hpp"
#include "app/model/false_alarms.hpp"
#include "app/model/noise.hpp"
#include "app/model/sha256.hpp"
#include "app/vectors/key_noise.hpp"
#include "app/vectors/stored_keys.hpp"

namespace fhegpu::ops {
namespace {

/// Throws InputError unless `noise`, which a key decrypts with, can have come from `declared`.
void require_noise(const std::filesystem::path& file, const Parameters& set,
                   std::span<const Word> noise, const NoiseDistribution& declared,
                   int modulus_bits) {
  const double variance = noise_variance(declared, modulus_bits);
  const std::optional<Word> tolerance = useful_tolerance(variance, noise.size());
  if (!tolerance) return;  // The set's noise fills the torus, so any key fits it.

  const double deviation = deviation_of(noise, modulus_bits);
  if (deviation > kMismatchedDeviation && deviation > 2 * std::sqrt(variance)) {
    throw InputError(
        fmt::format("{}: it does not decrypt under the secret keys beside it", file.string()));
  }
  // Rounding changes noise of about one unit, so a variance may differ by a unit's square.
  const double unit_squared = std::ldexp(1.0, -2 * modulus_bits);
  const auto samples = static_cast<double>(noise.size());
  const double most = variance * largest_chi_squared(noise.size()) / samples + unit_squared;
  const double least =
      variance * chi_squared_quantile(noise.size(), kFalseAlarmRate) / samples - unit_squared;
  if (const double found = deviation * deviation; found > most || found < least) {
    throw InputError(
        fmt::format("{}: its noise has a deviation of 2^{:.2f}, but that of {} is 2^{:.2f}",
                    file.string(), std::log2(deviation), set.name, std::log2(variance) / 2));
  }
  const auto wrong = std::ranges::count_if(
      noise, [&](Word sample) { return distance<Word>(sample, 0) > *tolerance; });
  if (wrong > 0) {
    throw InputError(
        fmt::format("{}: {} of its {} body words do not decrypt within the noise of {}",
                    file.string(), wrong, noise.size(), set.name));
  }
}

}  // namespace

std::vector<std::string> own_key_files(const std::filesystem::path& folder) {
  std::vector<std::string> files;
  files.reserve(io::StoredKeys::kNames.size());
  for (const char* name : io::StoredKeys::kNames) files.push_back(io::vector_file(folder, name));
  return files;
}

OwnKeys load_own_keys(const std::filesystem::path& folder, const Parameters& set) {
  const auto keys = std::make_shared<const io::StoredKeys>(folder, set);
  require_noise(keys->file("ksk"), set, keyswitch_key_noise(*keys), set.lwe_noise,
                set.small_modulus_bits());
  require_noise(keys->file("bsk"), set, bootstrap_key_noise(*keys), set.glwe_noise, set.torus_bits);

  std::string digests;
  for (const std::string& file : own_key_files(folder)) digests += sha256_of(file);
  return {keys, sha256_of_text(digests)};
}

}  // namespace fhegpu::ops
