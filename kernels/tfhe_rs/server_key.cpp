// A CompressedServerKey has the keyswitch and the bootstrap key, then a list of optional keys, and
// then a tag. The list has grown with TFHE-rs's releases, and the version of the struct
// IntegerCompressedServerKey says how long it is:
//
//     version  release  adds
//     2        1.0      the keyswitch from a public key; the packing and decompression keys
//     3        1.1      the squashing key
//     4        1.3      the squashed packing key
//     5        1.4      the keyswitch for re-randomization
//     6, 7     1.6      a public key in that place, if the user likes; the key of `rand`
//     8        1.8      the key for transciphering
//
// The library has no use for public keys, re-randomization or transciphering, but nothing in the
// file says how long those keys are, so they are decoded too.

#include "kernels/tfhe_rs/server_key.hpp"

#include "kernels/api/key.hpp"
#include "kernels/tfhe_rs/seeded_keys.hpp"

namespace fhegpu::kernels::tfhe_rs {
namespace {

/// How the input of a classic bootstrap is switched to the modulus 2N.
struct SwitchRule {
  bool centered = false;
  fhegpu_drift drift{};
  SeededRows zeros{};  ///< The drift key, if `drift` has any zeros.
};

/// A bootstrap key, with what TFHE-rs's `shortint` layer keeps beside it.
struct Bootstrap {
  SeededRows ggsws;
  SwitchRule rule{};
  bool deterministic = false;
};

class ServerKeyReader {
 public:
  /// Fills in `key` from its source.
  explicit ServerKeyReader(ServerKey& key) : key_(key), set_(key.set), file_(key.source) {}

  void read() {
    constexpr std::string_view kType[] = {"CompressedServerKey"};
    file_.header(kType);
    file_.version("CompressedServerKey", 2);
    version_ = file_.version("IntegerCompressedServerKey", 2, 8);
    read_main_keys();
    if (is_present(2, "the public key's keyswitch key")) skip_keyswitch_material();
    if (is_present(2, "the packing key")) read_compression();
    if (is_present(2, "the decompression key")) read_decompression();
    if (is_present(3, "the squashing key")) read_squashing();
    if (is_present(4, "the squashed packing key")) read_squashed_compression();
    if (is_present(5, "the re-randomization key")) skip_re_randomization();
    key_.rand_key = key_.keys.at(FHEGPU_BOOTSTRAP_KEY);
    key_.rand_set = set_;
    if (is_present(7, "the key of rand")) read_rand_key();
    if (is_present(8, "the transciphering key")) {
      file_.version("CompressedTranscipheringServerKey");
      read_oprf_key();
    }
    file_.tag();
    file_.end();
  }

 private:
  /// Reads whether the optional key `part` follows. Versions before `since` have no place for it.
  bool is_present(u32 since, const char* part) {
    if (version_ < since) return false;
    file_.enter(part);
    return file_.flag();
  }

  // ---- The keyswitch key, the bootstrap key and the encoding ----

  void read_main_keys() {
    file_.version("integer::CompressedServerKey", 2);
    // TFHE-rs 1.2 added KeySwitch32, and moved the order of the stages in front of the encoding.
    const bool has_pattern = file_.version("shortint::CompressedServerKey", 2, 3) == 3;
    if (has_pattern) read_pattern("CompressedAtomicPatternServerKey");
    file_.enter("the keyswitch key");
    const SeededRows keyswitch = read_keyswitch_key(file_, small_word_bits_);
    file_.enter("the bootstrap key");
    const Bootstrap bootstrap = read_bootstrap();

    file_.enter("the parameters");
    if (has_pattern && !is_keyswitch32()) set_.small_key_choice = file_.choice("PBSOrder", 2);
    set_.message_modulus = file_.size("MessageModulus");
    set_.carry_modulus = file_.size("CarryModulus");
    file_.wrapped("MaxDegree");
    set_.max_noise_level = file_.size("MaxNoiseLevel");
    if (!has_pattern) {
      file_.modulus_bits(64);
      set_.small_key_choice = file_.choice("PBSOrder", 2);
    }
    if (bootstrap.ggsws.modulus_bits != 64 || (!is_keyswitch32() && keyswitch.modulus_bits != 64))
      file_.unsupported("the ciphertext modulus is not 2^64");
    if (keyswitch.modulus_bits == 0) file_.unsupported("the small modulus is no power of two");

    set_.struct_size = sizeof(set_);
    set_.word_bytes = sizeof(u64);
    set_.lwe_dimension = keyswitch.dimension;
    set_.keyswitch_base_log = keyswitch.base_log;
    set_.keyswitch_levels = keyswitch.levels;
    set_.small_modulus_bits = keyswitch.modulus_bits;
    set_.glwe_dimension = bootstrap.ggsws.dimension;
    set_.polynomial_size = bootstrap.ggsws.polynomial_size;
    set_.pbs_base_log = bootstrap.ggsws.base_log;
    set_.pbs_levels = bootstrap.ggsws.levels;
    set_.grouping_factor = bootstrap.ggsws.grouping_factor;
    set_.centered_modulus_switch = bootstrap.rule.centered ? 1 : 0;
    set_.drift = bootstrap.rule.drift;
    // Absent companions have a grouping factor of 1, as in the built-in sets.
    set_.decompression.grouping_factor = set_.squashing.grouping_factor = 1;
    key_.deterministic_bootstrap = bootstrap.deterministic;

    add(set_, FHEGPU_KEYSWITCH_KEY, keyswitch);
    add(set_, FHEGPU_BOOTSTRAP_KEY, bootstrap.ggsws);
    if (set_.grouping_factor > 1) add(set_, FHEGPU_KEYBUNDLE_KEY, bootstrap.ggsws);
    add_drift_key(set_, FHEGPU_DRIFT_KEY, bootstrap.rule);
  }

  /// Reads the enum that tells a KeySwitch32 key from a standard one, up to the key itself.
  void read_pattern(const char* type) {
    small_word_bits_ = file_.choice(type, 2) == 1 ? 32 : 64;
    file_.version(type);
  }

  [[nodiscard]] bool is_keyswitch32() const { return small_word_bits_ == 32; }

  /// Reads a ShortintCompressedBootstrappingKey.
  Bootstrap read_bootstrap() {
    constexpr const char* kType = "ShortintCompressedBootstrappingKey";
    const u32 version = file_.version(kType, 1, 3);
    const bool multi_bit = file_.variant(kType, 2) == 1;
    Bootstrap bootstrap{read_bootstrap_key(file_, 64, multi_bit)};
    if (multi_bit) bootstrap.deterministic = file_.flag();
    if (!multi_bit && version > 1) bootstrap.rule = read_switch_rule(/*is_option=*/version == 2);
    return bootstrap;
  }

  /// Reads a CompressedModulusSwitchConfiguration. Before TFHE-rs 1.3 had the centered switch, an
  /// Option of the drift key stood in its place.
  SwitchRule read_switch_rule(bool is_option) {
    enum : u8 { kStandard, kDrift, kCentered };
    const u32 rule = is_option ? static_cast<u32>(file_.flag())
                               : file_.choice("CompressedModulusSwitchConfiguration", 3);
    if (rule != kDrift) return {.centered = rule == kCentered};

    file_.version("CompressedModulusSwitchNoiseReductionKey", 0, 1);
    const SeededRows zeros = read_lwe_list(file_, small_word_bits_);
    const u64 count = zeros.key.bodies.bytes / (small_word_bits_ / 8);
    if (count == 0 || count > UINT32_MAX) file_.damaged("the drift key has ", count, " zeros");
    return {.drift = {.zeros = static_cast<u32>(count),
                      .bound = file_.wrapped<double>("NoiseEstimationMeasureBound"),
                      .sigma_factor = file_.wrapped<double>("RSigmaFactor"),
                      .input_variance = file_.wrapped<double>("Variance")},
            .zeros = zeros};
  }

  // ---- The companions ----
  //
  // Each is a struct of TFHE-rs's `integer` layer around one of its `shortint` layer, so two
  // versions come first.

  void read_compression() {
    file_.version("integer::CompressedCompressionKey", 2);
    file_.version("shortint::CompressedCompressionKey", 2);
    const SeededRows rows = read_packing_key(file_, 64);
    fhegpu_parameter_set set = set_;
    set.packing = read_packing(rows);
    set.packing.storage_bits = file_.size("CiphertextModulusLog");
    add_companion(set, FHEGPU_PACKING_KEY, [&] {
      require_whole_words(rows, 64);
      add(set, FHEGPU_PACKING_KEY, rows);
    });
  }

  void read_decompression() {
    file_.version("integer::CompressedDecompressionKey", 1);
    const Bootstrap bootstrap = file_.version("shortint::CompressedDecompressionKey", 1, 2) == 1
                                    ? Bootstrap{read_bootstrap_key(file_, 64, /*multi_bit=*/false)}
                                    : read_bootstrap();
    file_.size("LweCiphertextCount");
    const SeededRows& ggsws = bootstrap.ggsws;
    require_glwes_of_set(ggsws);
    fhegpu_parameter_set set = set_;
    set.decompression = {ggsws.base_log, ggsws.levels, ggsws.grouping_factor};
    add_companion(set, FHEGPU_DECOMPRESSION_KEY, [&] {
      require_key(FHEGPU_PACKING_KEY, "packing key");
      if (bootstrap.rule.centered || bootstrap.rule.drift.zeros > 0)
        file_.unsupported("the modulus switch is not the standard one");
      add(set, FHEGPU_DECOMPRESSION_KEY, ggsws);
    });
  }

  void read_squashing() {
    file_.version("integer::CompressedNoiseSquashingKey");
    const Bootstrap bootstrap = read_squashing_bootstrap();
    const u32 message_modulus = file_.size("MessageModulus");
    const u32 carry_modulus = file_.size("CarryModulus");
    file_.modulus_bits(128);
    const SeededRows& ggsws = bootstrap.ggsws;
    fhegpu_parameter_set set = set_;
    set.squashing = {ggsws.dimension, ggsws.polynomial_size, ggsws.base_log,
                     ggsws.levels,    ggsws.grouping_factor, bootstrap.rule.centered ? 1U : 0U};
    set.squashing_drift = bootstrap.rule.drift;
    key_.deterministic_squash = bootstrap.deterministic;
    add_companion(set, FHEGPU_SQUASHING_KEY, [&] {
      require_whole_words(ggsws, 128);
      if (message_modulus != set.message_modulus || carry_modulus != set.carry_modulus)
        file_.unsupported("the message and carry moduli differ from the set's");
      add(set, FHEGPU_SQUASHING_KEY, ggsws);
      add_drift_key(set, FHEGPU_SQUASHING_DRIFT_KEY, bootstrap.rule);
    });
  }

  Bootstrap read_squashing_bootstrap() {
    const u32 version = file_.version("shortint::CompressedNoiseSquashingKey", 0, 3);
    if (version == 3) {
      const u32 main_word_bits = small_word_bits_;
      read_pattern("CompressedAtomicPatternNoiseSquashingKey");
      if (small_word_bits_ != main_word_bits)
        file_.damaged("only one of it and the keyswitch key is for KeySwitch32");
    }
    bool multi_bit = false;
    if (version >= 2) {
      constexpr const char* kType = "CompressedShortint128BootstrappingKey";
      file_.version(kType, 0, 1);
      multi_bit = file_.variant(kType, 2) == 1;
    }
    const SeededRows ggsws = read_bootstrap_key(file_, 128, multi_bit);
    if (!multi_bit) return {ggsws, read_switch_rule(/*is_option=*/version == 0)};
    file_.wrapped("ThreadCount");
    return {.ggsws = ggsws, .deterministic = file_.flag()};
  }

  void read_squashed_compression() {
    file_.version("integer::CompressedNoiseSquashingCompressionKey");
    file_.version("shortint::CompressedNoiseSquashingCompressionKey");
    const SeededRows rows = read_packing_key(file_, 128);
    fhegpu_parameter_set set = set_;
    set.squashed_packing = read_packing(rows);
    set.squashed_packing.storage_bits = 128;
    add_companion(set, FHEGPU_SQUASHED_PACKING_KEY, [&] {
      require_key(FHEGPU_SQUASHING_KEY, "squashing key");
      require_whole_words(rows, 128);
      add(set, FHEGPU_SQUASHED_PACKING_KEY, rows);
    });
  }

  /// Reads the count that follows a packing key, and returns the packing without its storage bits.
  fhegpu_packing read_packing(const SeededRows& rows) {
    return {rows.dimension,
            rows.polynomial_size,
            rows.base_log,
            rows.levels,
            file_.size("LweCiphertextCount"),
            0};
  }

  // ---- The key of rand ----

  SeededRows read_oprf_key() {
    file_.version("integer::CompressedOprfServerKey");
    file_.version("shortint::CompressedOprfServerKey");
    const bool multi_bit = file_.choice("CompressedOprfBootstrappingKey", 2) == 1;
    const SeededRows ggsws = read_bootstrap_key(file_, 64, multi_bit);
    if (multi_bit) file_.flag();
    return ggsws;
  }

  /// Reads a bootstrap key that has the main one's shape, except that its input key may have fewer
  /// bits. Only its length tells how many.
  void read_rand_key() {
    const SeededRows ggsws = read_oprf_key();
    require_glwes_of_set(ggsws);
    if (ggsws.base_log != set_.pbs_base_log || ggsws.levels != set_.pbs_levels ||
        ggsws.grouping_factor != set_.grouping_factor) {
      file_.damaged("the decomposition or the grouping factor differs from the bootstrap key's");
    }
    const u64 main_bytes = key_.rand_key.bodies.bytes;
    const u64 step_bytes = main_bytes / (set_.lwe_dimension / set_.grouping_factor);
    const u64 bytes = ggsws.key.bodies.bytes;
    if (bytes == 0 || bytes > main_bytes || bytes % step_bytes != 0) {
      file_.damaged("the words take ", bytes, " bytes; expected a multiple of ", step_bytes,
                    ", up to the bootstrap key's ", main_bytes);
    }
    key_.rand_key = ggsws.key;
    key_.rand_set.lwe_dimension = static_cast<u32>(bytes / step_bytes) * set_.grouping_factor;
  }

  // ---- The keys that the library has no use for ----

  void skip_keyswitch_material() {
    file_.version("integer::CompressedKeySwitchingKeyMaterial", 2);
    file_.version("shortint::CompressedKeySwitchingKeyMaterial", 2);
    read_keyswitch_key(file_, 64);
    file_.number<u8>();  // cast_rshift
    file_.choice("EncryptionKeyChoice", 2);
    // TFHE-rs 1.4 added this field and kept the struct's version, so only the version of the
    // struct around it tells whether the field is there.
    if (version_ >= 5) file_.choice("KeySwitchingKeyDestinationAtomicPattern", 2);
  }

  void skip_re_randomization() {
    if (version_ >= 6 && file_.choice("CompressedReRandomizationKey", 2) == 1) {
      file_.version("integer::CompressedCompactPublicKey");
      file_.version("shortint::CompressedCompactPublicKey", 1);
      skip_compact_public_key(file_);
      file_.skip_public_key_parameters();
    } else if (file_.choice("CompressedReRandomizationKeySwitchingKey", 2) == 1) {
      skip_keyswitch_material();
    }
  }

  // ---- Checks of a key against the set ----

  /// Records a key, once `set` is within the library's limits and calls for just the key's bytes.
  void add(const fhegpu_parameter_set& set, fhegpu_key_kind kind, const SeededRows& rows) {
    const KeyLayout layout = [&] {
      try {
        return KeyLayout::of(&set, kind);
      } catch (const Failure& error) {
        file_.unsupported("a value is outside the library's limits: ", error.what());
      }
    }();
    const size_t word_bytes = layout.encoding.modulus_bits == 64 ? sizeof(u64) : sizeof(u32);
    const u64 expected = layout.rows * layout.encoding.body_words * word_bytes;
    if (rows.key.bodies.bytes != expected) {
      file_.damaged("the shape of the ", layout.name(), " calls for ", expected,
                    " bytes, but it has ", rows.key.bodies.bytes);
    }
    key_.keys[kind] = rows.key;
  }

  void add_drift_key(const fhegpu_parameter_set& set, fhegpu_key_kind kind,
                     const SwitchRule& rule) {
    if (rule.drift.zeros == 0) return;
    if (rule.zeros.dimension != set.lwe_dimension ||
        rule.zeros.modulus_bits != set.small_modulus_bits) {
      file_.damaged("the drift key's LWEs differ from the keyswitch key's in size or modulus");
    }
    add(set, kind, rule.zeros);
  }

  /// Calls `add_keys`, and makes `set`, which has one more companion, the file's set. If the
  /// library cannot use that companion, this records why under `kind` instead.
  void add_companion(const fhegpu_parameter_set& set, fhegpu_key_kind kind,
                     const std::function<void()>& add_keys) {
    try {
      add_keys();
      set_ = set;
    } catch (const NoKernel& error) {
      key_.keys.erase(kind);
      key_.left_out[kind] = error.what();
    }
  }

  void require_key(fhegpu_key_kind kind, const char* name) const {
    if (!key_.keys.contains(kind)) file_.unsupported("there is no usable ", name, " to go with it");
  }

  void require_whole_words(const SeededRows& rows, u32 word_bits) const {
    if (rows.modulus_bits != word_bits) file_.unsupported("the modulus is not 2^", word_bits);
  }

  /// Throws unless a further bootstrap key gives outputs under the set's large key.
  void require_glwes_of_set(const SeededRows& ggsws) const {
    if (ggsws.dimension != set_.glwe_dimension || ggsws.polynomial_size != set_.polynomial_size ||
        ggsws.modulus_bits != 64) {
      file_.damaged("the GLWEs differ from the bootstrap key's in size or modulus");
    }
  }

  ServerKey& key_;
  fhegpu_parameter_set& set_;
  Decoder file_;
  u32 version_ = 0;           ///< The version of IntegerCompressedServerKey.
  u32 small_word_bits_ = 64;  ///< The size of the stored words of LWEs under the small key.
};

}  // namespace

ServerKey ServerKey::read(Source source) {
  ServerKey key{std::move(source)};
  ServerKeyReader(key).read();
  return key;
}

}  // namespace fhegpu::kernels::tfhe_rs
