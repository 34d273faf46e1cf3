#include "app/backends/tfhe_rs_files.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include "app/model/error.hpp"
#include "kernels/tfhe_rs/server_key.hpp"

namespace fhegpu::backends {
namespace {

namespace tfhe_rs = kernels::tfhe_rs;

/// Returns call(), and rethrows an error of the library's as an InputError.
template <class Call>
auto with_input_errors(const Call& call) {
  try {
    return call();
  } catch (const kernels::Failure& error) {
    throw InputError(error.what());
  }
}

Decomposition decomposition_of(std::uint32_t base_log, std::uint32_t levels) {
  return {static_cast<int>(base_log), static_cast<int>(levels)};
}

ModulusSwitch switch_of(std::uint32_t centered) {
  return centered == 1 ? ModulusSwitch::kCentered : ModulusSwitch::kStandard;
}

Drift drift_of(const fhegpu_drift& drift) {
  return {drift.zeros, drift.bound, drift.sigma_factor, drift.input_variance};
}

Packing packing_of(const fhegpu_packing& packing) {
  return {.glwe_dimension = packing.glwe_dimension,
          .polynomial_size = packing.polynomial_size,
          .decomposition = decomposition_of(packing.base_log, packing.levels),
          .lwes_per_glwe = packing.lwes_per_glwe,
          .storage_bits = static_cast<int>(packing.storage_bits)};
}

Companions companions_of(const tfhe_rs::ServerKey& file) {
  const fhegpu_parameter_set& set = file.set;
  const auto error_of = [&](fhegpu_key_kind kind) {
    return file.left_out.contains(kind) ? file.left_out.at(kind) : "";
  };
  Companions companions{
      .drift = drift_of(set.drift),
      .squashing = {.glwe_dimension = set.squashing.glwe_dimension,
                    .polynomial_size = set.squashing.polynomial_size,
                    .pbs = decomposition_of(set.squashing.base_log, set.squashing.levels),
                    .grouping_factor = set.squashing.grouping_factor,
                    .modulus_switch = switch_of(set.squashing.centered_modulus_switch),
                    .drift = drift_of(set.squashing_drift)},
      .squashed_packing = packing_of(set.squashed_packing),
      .compression_error = error_of(FHEGPU_PACKING_KEY),
      .squashing_error = error_of(FHEGPU_SQUASHING_KEY),
      .squashed_packing_error = error_of(FHEGPU_SQUASHED_PACKING_KEY)};
  companions.squashing.deterministic_execution = companions.squashing && file.deterministic_squash;
  // The executable's sets have the two halves of compression together, or neither.
  if (file.keys.contains(FHEGPU_DECOMPRESSION_KEY)) {
    companions.packing = packing_of(set.packing);
    companions.decompression = {
        decomposition_of(set.decompression.base_log, set.decompression.levels),
        set.decompression.grouping_factor};
  } else if (companions.compression_error.empty()) {
    companions.compression_error = error_of(FHEGPU_DECOMPRESSION_KEY);
    if (companions.compression_error.empty() && file.keys.contains(FHEGPU_PACKING_KEY))
      companions.compression_error = file.source.name + ": has no decompression key";
  }
  return companions;
}

const tfhe_rs::SeededKey& stored(const tfhe_rs::ServerKey& file, ServerKeyFile::Key key) {
  return file.keys.at(key == ServerKeyFile::Key::kKeyswitch ? FHEGPU_KEYSWITCH_KEY
                                                            : FHEGPU_BOOTSTRAP_KEY);
}

}  // namespace

ServerKeyFile::ServerKeyFile(const std::filesystem::path& file)
    : file_(with_input_errors([&] {
        return std::make_shared<const tfhe_rs::ServerKey>(
            tfhe_rs::ServerKey::read(tfhe_rs::Source::of_file(file)));
      })) {}

Parameters ServerKeyFile::set() const {
  const fhegpu_parameter_set& values = file_->set;
  Parameters set;
  set.lwe_dimension = values.lwe_dimension;
  set.glwe_dimension = values.glwe_dimension;
  set.polynomial_size = values.polynomial_size;
  set.pbs = decomposition_of(values.pbs_base_log, values.pbs_levels);
  set.keyswitch = decomposition_of(values.keyswitch_base_log, values.keyswitch_levels);
  set.message_modulus = values.message_modulus;
  set.carry_modulus = values.carry_modulus;
  set.max_noise_level = values.max_noise_level;
  set.key_choice = values.small_key_choice == 1 ? KeyChoice::kSmall : KeyChoice::kLarge;
  set.modulus_switch = switch_of(values.centered_modulus_switch);
  set.grouping_factor = values.grouping_factor;
  set.deterministic_execution = file_->deterministic_bootstrap;
  if (values.small_modulus_bits != kWordBits)
    set.keyswitch32_bits = static_cast<int>(values.small_modulus_bits);
  set.companions = companions_of(*file_);
  return set;
}

ServerKeyFile::MaskSeed ServerKeyFile::mask_seed(Key key) const {
  const fhegpu_mask_seed& seed = stored(*file_, key).seed;
  return {std::bit_cast<Seed>(seed.key), std::bit_cast<Seed>(seed.counter), seed.first_byte};
}

void ServerKeyFile::read_bodies(Key key, size_t first, std::span<Word> words) const {
  const auto read = [&]<class Stored>(std::span<Stored> target) {
    with_input_errors([&] {
      file_->source.read(stored(*file_, key).bodies.offset + first * sizeof(Stored),
                         std::as_writable_bytes(target));
    });
  };
  if (key == Key::kBootstrap || file_->set.small_modulus_bits == kWordBits) return read(words);
  std::vector<HalfWord> halves(words.size());
  read(std::span(halves));
  std::ranges::copy(widened(halves), words.begin());
}

namespace {

/// Reads a ClientKey. Like a server key, it has its main keys and then a list of optional ones that
/// has grown with TFHE-rs's releases. Each secret key is followed by its parameters, of which only
/// the noise is kept, since the server key states the rest.
class ClientKeyReader {
 public:
  ClientKeyReader(const tfhe_rs::Source& source, const Parameters& set)
      : source_(source), set_(set), file_(source) {}

  ClientKey read() && {
    constexpr std::string_view kType[] = {"ClientKey"};
    file_.header(kType);
    file_.version("ClientKey", 1);
    const unsigned version = file_.version("IntegerClientKey", 3, 9);
    const auto is_present = [&](unsigned since, const char* part) {
      file_.enter(part);
      return version >= since && file_.flag();
    };
    read_main_keys();
    if (is_present(3, "the public key's secret key")) skip_compact_private_key();
    if (is_present(3, "the packing secret key")) read_compression();
    if (is_present(4, "the squashing secret key")) read_squashing();
    if (is_present(5, "the squashed packing secret key")) read_squashed_compression();
    if (is_present(6, "the parameters of re-randomization") &&
        (version == 6 || file_.choice("ReRandomizationParameters", 2) == 0)) {
      skip_keyswitch_parameters();
    }
    if (is_present(8, "the secret key of rand")) skip_oprf_key();
    if (is_present(9, "the transciphering secret key")) {
      file_.version("TranscipheringPrivateKey");
      skip_oprf_key();
      if (file_.choice("TranscipheringParameters", 2) == 1) {
        file_.version("OprfParameters");
        skip_numbers(1);
      }
    }
    file_.tag();
    file_.end();
    return std::move(key_);
  }

 private:
  void read_main_keys() {
    file_.version("integer::ClientKey");
    // Since TFHE-rs 1.3 the kind of set comes before the secret keys, and a KeySwitch32 set has a
    // small key of 32-bit words.
    const bool has_pattern = file_.version("shortint::ClientKey", 0, 1) == 1;
    bool is_keyswitch32 = false;
    if (has_pattern) {
      is_keyswitch32 = file_.choice("AtomicPatternClientKey", 2) == 1;
      file_.version("AtomicPatternClientKey");
    }
    file_.enter("the secret keys");
    key_.secrets.large = read_bits<Word>(skip_glwe_key(sizeof(Word)), set_.large_dimension());
    key_.secrets.small =
        is_keyswitch32 ? read_bits<HalfWord>(skip_lwe_key(sizeof(HalfWord)), set_.lwe_dimension)
                       : read_bits<Word>(skip_lwe_key(sizeof(Word)), set_.lwe_dimension);

    file_.enter("the parameters");
    enum : std::uint8_t { kPbsOnly = 0, kKs32Pbs = 3 };
    unsigned kind = is_keyswitch32 ? kKs32Pbs : kPbsOnly;
    if (!has_pattern) {
      file_.version("ShortintParameterSet");
      kind = file_.choice("ShortintParameterSetInner", 4);
    }
    if (kind == kPbsOnly) read_standard_parameters();
    if (kind == kKs32Pbs) read_keyswitch32_parameters();
    const bool has_wopbs =
        has_pattern ? !is_keyswitch32 && file_.flag() : kind != kPbsOnly && kind != kKs32Pbs;
    if (has_wopbs) file_.unsupported("the set is for the bootstrap without padding (WoPBS)");
  }

  tfhe_rs::Extent skip_lwe_key(size_t word_bytes) {
    file_.version("LweSecretKey");
    return file_.skip_items(word_bytes);
  }

  tfhe_rs::Extent skip_glwe_key(size_t word_bytes) {
    file_.version("GlweSecretKey");
    const tfhe_rs::Extent bits = file_.skip_items(word_bytes);
    skip_numbers(1);
    return bits;
  }

  /// Reads a secret key that has one word of the type `Stored` for each of its `count` bits.
  template <class Stored>
  std::vector<Word> read_bits(tfhe_rs::Extent extent, size_t count) const {
    if (extent.bytes != count * sizeof(Stored)) {
      throw InputError(
          fmt::format("{}: it has a secret key of {} bits, but the server key is for one of {}",
                      source_.name, extent.bytes / sizeof(Stored), count));
    }
    std::vector<Stored> bits(count);
    source_.read(extent.offset, std::as_writable_bytes(std::span(bits)));
    if (std::ranges::max(bits) > 1) file_.damaged("a word is neither 0 nor 1");
    return {bits.begin(), bits.end()};
  }

  /// Passes over fields whose types each wrap one u64, such as LweDimension.
  void skip_numbers(int count) {
    for (int i = 0; i < count; ++i) file_.wrapped("a number's type");
  }

  NoiseDistribution read_noise(int modulus_bits) {
    const tfhe_rs::Distribution noise = file_.distribution();
    if (!noise.is_gaussian) {
      if (std::cmp_greater(noise.bound_log2, modulus_bits - 2))
        file_.unsupported("the noise TUniform(", noise.bound_log2, ") fills the torus");
      return TUniform{static_cast<int>(noise.bound_log2)};
    }
    const bool is_valid = noise.deviation >= 0 && noise.deviation < 1 && noise.mean == 0;
    if (!is_valid)
      file_.unsupported("a Gaussian needs the mean 0 and a deviation from 0 to below 1");
    return Gaussian{noise.deviation};
  }

  /// Reads the fields from `lwe_dimension` to `log2_p_fail`, with which every kind of set starts.
  void read_common_parameters() {
    skip_numbers(3);
    key_.lwe_noise = read_noise(set_.small_modulus_bits());
    key_.glwe_noise = read_noise(kWordBits);
    skip_numbers(7);
    key_.log2_p_fail = file_.number<double>();
  }

  /// Passes over a ModulusSwitchType, or the Option that stood in its place before TFHE-rs 1.3.
  void skip_modulus_switch(bool is_option) {
    const bool has_drift = is_option ? file_.flag() : file_.choice("ModulusSwitchType", 3) == 1;
    if (!has_drift) return;
    file_.version("ModulusSwitchNoiseReductionParams");
    skip_numbers(4);
  }

  void read_standard_parameters() {
    const bool multi_bit = file_.choice("PBSParameters", 2) == 1;
    const unsigned version = multi_bit ? file_.version("MultiBitPBSParameters", 0, 0)
                                       : file_.version("ClassicPBSParameters", 1, 2);
    read_common_parameters();
    file_.modulus_bits(kWordBits);
    file_.choice("EncryptionKeyChoice", 2);
    if (!multi_bit) return skip_modulus_switch(/*is_option=*/version == 1);
    skip_numbers(1);
    file_.flag();
  }

  void read_keyswitch32_parameters() {
    const unsigned version = file_.version("KeySwitch32PBSParameters", 0, 1);
    read_common_parameters();
    file_.modulus_bits(32);
    file_.modulus_bits(kWordBits);
    skip_modulus_switch(/*is_option=*/version == 0);
  }

  /// Passes over the start of a companion's private key: a struct of TFHE-rs's `integer` layer
  /// around one of its `shortint` layer, and the secret key in that.
  void skip_companion_key(const char* type, size_t word_bytes) {
    file_.version(type);
    file_.version(type);
    skip_glwe_key(word_bytes);
  }

  /// Reads the start of an enum with the variants Classic and MultiBit, up to the fields of the
  /// struct inside, and returns whether it is multi-bit.
  bool read_bootstrap_kind(const char* type) {
    const bool multi_bit = file_.variant(type, 2) == 1;
    file_.version(type);
    return multi_bit;
  }

  void read_compression() {
    skip_companion_key("CompressionPrivateKeys", sizeof(Word));
    constexpr const char* kType = "CompressionParameters";
    const bool multi_bit = file_.version(kType, 0, 1) == 1 && read_bootstrap_kind(kType);
    skip_numbers(8);
    key_.packing_noise = read_noise(kWordBits);
    if (multi_bit) skip_numbers(1);
  }

  void read_squashing() {
    skip_companion_key("NoiseSquashingPrivateKey", sizeof(Torus128));
    constexpr const char* kType = "NoiseSquashingParameters";
    const unsigned version = file_.version(kType, 0, 2);
    const bool multi_bit = version == 2 && read_bootstrap_kind(kType);
    skip_numbers(2);
    key_.squashing_noise = read_noise(kTorus128Bits);
    skip_numbers(multi_bit ? 3 : 2);
    if (!multi_bit) skip_modulus_switch(/*is_option=*/version == 0);
    skip_numbers(2);
    file_.modulus_bits(kTorus128Bits);
    if (multi_bit) file_.flag();
  }

  void read_squashed_compression() {
    skip_companion_key("NoiseSquashingCompressionPrivateKey", sizeof(Torus128));
    file_.version("NoiseSquashingCompressionParameters");
    skip_numbers(5);
    key_.squashed_packing_noise = read_noise(kTorus128Bits);
    skip_numbers(2);
    file_.modulus_bits(kTorus128Bits);
  }

  void skip_keyswitch_parameters() {
    file_.version("ShortintKeySwitchingParameters");
    skip_numbers(2);
    file_.choice("EncryptionKeyChoice", 2);
  }

  void skip_compact_private_key() {
    file_.version("integer::CompactPrivateKey");
    file_.version("shortint::CompactPrivateKey");
    skip_lwe_key(sizeof(Word));
    file_.skip_public_key_parameters();
    skip_keyswitch_parameters();
  }

  void skip_oprf_key() {
    file_.version("integer::OprfPrivateKey");
    file_.version("shortint::OprfPrivateKey");
    const bool is_keyswitch32 = file_.choice("AtomicPatternOprfPrivateKey", 2) == 1;
    skip_lwe_key(is_keyswitch32 ? sizeof(HalfWord) : sizeof(Word));
  }

  const tfhe_rs::Source& source_;
  const Parameters& set_;
  tfhe_rs::Decoder file_;
  ClientKey key_;
};

}  // namespace

ClientKey read_client_key(const std::filesystem::path& file, const Parameters& set) {
  return with_input_errors([&] {
    const tfhe_rs::Source source = tfhe_rs::Source::of_file(file);
    return ClientKeyReader(source, set).read();
  });
}

}  // namespace fhegpu::backends
