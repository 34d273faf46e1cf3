#include "app/vectors/own_keys.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include <fmt/format.h>

#include "app/checks/bounds.hpp"
#include "app/harness/diff.hpp"
#include "app/model/error.hpp"
#include "app/model/host.hpp"
#include "app/model/seed.hpp"
#include "app/noise/false_alarms.hpp"
#include "app/noise/formulas.hpp"
#include "app/reference/companion_keys.hpp"
#include "app/reference/decomposition.hpp"
#include "app/reference/keys.hpp"
#include "app/reference/lwe.hpp"
#include "app/results/result_file.hpp"
#include "app/vectors/stored_files.hpp"
#include "app/vectors/tfhe_rs_keys.hpp"

namespace fhegpu::vectors {

std::vector<Word> keyswitch_key_noise(const KeyMaterial& keys) {
  std::vector<Word> noise(keys.parameters().keyswitch_rows());
  keys.keyswitch_noise(0, noise);
  return noise;
}

std::vector<Word> bootstrap_key_noise(const KeyMaterial& keys) {
  const Parameters& set = keys.parameters();
  const reference::GlweKey secret(set, keys.secrets().large);
  const size_t samples = set.ggsw_count() * set.ggsw_rows() * set.polynomial_size;
  // deviation_of() takes as much again.
  require_host_bytes(2 * samples * sizeof(Word), "the noise of the bootstrap key");
  std::vector<Word> noise(samples);
  parallel_for(set.ggsw_count(), [&](size_t index) {
    Ggsw ggsw = keys.ggsw(index);
    const Word bit = reference::encrypted_bit(set, keys.secrets().small, index);
    for (size_t row = 0; row < ggsw.count(); ++row) {
      // Without the bit on its own polynomial, a row is an encryption of zero.
      ggsw[row][row % set.glwe_size() * set.polynomial_size] -=
          bit * reference::level_weight(set.pbs, row / set.glwe_size());
      std::ranges::copy(secret.phase(ggsw[row]),
                        &noise[(index * ggsw.count() + row) * set.polynomial_size]);
    }
  });
  return noise;
}

double deviation_of(std::span<const Word> noise, int modulus_bits) {
  std::vector<double> sizes(noise.size());
  std::ranges::transform(noise, sizes.begin(),
                         [](Word sample) { return std::abs(to_turns(sample)); });
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, median);
  // A Gaussian's median size is 0.67 deviations, so 16 medians are over ten deviations. One unit of
  // the modulus is added for noise so small that most samples are zero.
  const double farthest = 16 * (*median + std::ldexp(1, -modulus_bits));
  std::erase_if(sizes, [&](double size) { return size > farthest; });
  return std::sqrt(std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.0) /
                   static_cast<double>(sizes.size()));
}

namespace {

/// Returns a seed that depends on the secret keys, the set and `use`. Two uses of one stream could
/// show as a mask what the other has as noise, or put the same noise under different masks. So the
/// seed differs with all that decides how its stream is used.
Seed seed_for(const KeyMaterial& keys, std::string_view use) {
  return private_seed(keys.secrets(),
                      fmt::format("{} {}", use, results::parameters_json(keys.parameters())));
}

/// Adds encryptions of zero for the drift technique, under the folder's small key, to `Keys`, which
/// is a kind of FileKeys. The declared set may have that technique whatever the files hold.
template <class Keys>
class KeysWithDrift final : public Keys {
 public:
  using Keys::Keys;

  [[nodiscard]] const CompanionKeys& companions() const override {
    std::call_once(companions_drawn_, [&] {
      companions_ = reference::draw_companion_keys(this->parameters(), this->secrets(),
                                                   seed_for(*this, "companions"));
    });
    return companions_;
  }

 private:
  mutable std::once_flag companions_drawn_;
  mutable CompanionKeys companions_;
};

/// Reads a folder in the format of `Keys`, whose constructor takes the folder, the set and then
/// `arguments`.
template <class Keys, class... Arguments>
std::shared_ptr<const FileKeys> read_keys(const std::filesystem::path& folder,
                                          const Parameters& set, const Arguments&... arguments) {
  if (set.companions.drift) return std::make_shared<KeysWithDrift<Keys>>(folder, set, arguments...);
  return std::make_shared<Keys>(folder, set, arguments...);
}

/// Throws InputError unless `noise`, which a key decrypts with, can have come from `declared`. It
/// catches a key from other secrets, a key with too much or too little noise, and single wrong
/// words. The limits on the variance and on each sample are set at the false-alarm rate.
void require_noise(const std::string& file, const Parameters& set, std::span<const Word> noise,
                   const NoiseDistribution& declared, int modulus_bits) {
  const double variance = noise::noise_variance(declared, modulus_bits);
  const double bound = noise::bounding_noise_variance(declared, modulus_bits);
  const std::optional<Word> tolerance = checks::useful_tolerance(bound, noise.size());
  if (!tolerance) return;  // The set's noise fills the torus, so any key fits it.

  const double deviation = deviation_of(noise, modulus_bits);
  if (deviation > kMismatchedDeviation && deviation > 2 * std::sqrt(variance)) {
    throw InputError(fmt::format("{}: it does not decrypt under the secret keys beside it", file));
  }
  // Rounding changes noise of about one unit, so a variance may differ by a unit's square.
  const double unit_squared = std::ldexp(1.0, -2 * modulus_bits);
  const auto samples = static_cast<double>(noise.size());
  const double most = bound * noise::largest_chi_squared(noise.size()) / samples + unit_squared;
  const double least =
      variance * noise::chi_squared_quantile(noise.size(), noise::kFalseAlarmRate) / samples -
      unit_squared;
  if (const double found = deviation * deviation; found > most || found < least) {
    throw InputError(
        fmt::format("{}: its noise has a deviation of 2^{:.2f}, but that of {} is 2^{:.2f}", file,
                    std::log2(deviation), set.name, std::log2(variance) / 2));
  }
  // The message does not count the wrong words: one wrong mask word spoils as many as the secret
  // key has ones, so the count would tell something of that key.
  if (std::ranges::any_of(
          noise, [&](Word sample) { return harness::distance<Word>(sample, 0) > *tolerance; })) {
    throw InputError(
        fmt::format("{}: some of its words do not decrypt within the noise of {}", file, set.name));
  }
}

}  // namespace

Seed OwnKeys::seed_of_inputs(std::string_view command, Seed seed_of_run) const {
  return seed_for(*keys, fmt::format("{} {}", command, seed_text(seed_of_run)));
}

std::vector<std::string> own_key_files(const std::filesystem::path& folder) {
  if (holds_tfhe_rs_keys(folder)) return {folder / kClientKeyFile, folder / kServerKeyFile};
  std::vector<std::string> files;
  files.reserve(StoredKeys::kNames.size());
  for (const char* name : StoredKeys::kNames) files.push_back(vector_file(folder, name));
  return files;
}

OwnKeys load_own_keys(const std::filesystem::path& folder, const Parameters& set,
                      BackendTraits backend) {
  const std::shared_ptr<const FileKeys> keys =
      holds_tfhe_rs_keys(folder) ? read_keys<TfheRsKeys>(folder, set, backend)
                                 : read_keys<StoredKeys>(folder, set, Conventions{}, backend);
  require_noise(keys->place_of("ksk"), set, keyswitch_key_noise(*keys), set.lwe_noise,
                set.small_modulus_bits());
  require_noise(keys->place_of("bsk"), set, bootstrap_key_noise(*keys), set.glwe_noise,
                set.torus_bits);

  std::string digests;
  for (const std::string& file : own_key_files(folder)) digests += sha256_of(file);
  return {keys, sha256_of_text(digests)};
}

}  // namespace fhegpu::vectors
