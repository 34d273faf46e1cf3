#pragma once

// Writes files in the format of TFHE-rs's safe_serialize(), with no code of the library's. The
// server key here has the layout of TFHE-rs 1.8, which npm does not have, and lets the reader's
// refusals be tested without node. Its words are all zero.

#include <cstdint>
#include <string>

namespace fhegpu::test {

class Bincode {
 public:
  /// Starts a file for `type`, such as "ClientKey".
  explicit Bincode(const std::string& type) {
    text("0.5").tags(0).text("0.1").text("high_level_api::" + type);
  }

  template <class Number>
  Bincode& number(Number value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
    return *this;
  }
  /// Writes versions and variants.
  template <class... Numbers>
  Bincode& tags(Numbers... values) {
    (number(static_cast<std::uint32_t>(values)), ...);
    return *this;
  }
  /// Writes fields whose types each wrap one u64, such as LweDimension.
  template <class... Numbers>
  Bincode& sizes(Numbers... values) {
    (tags(0).number(static_cast<std::uint64_t>(values)), ...);
    return *this;
  }
  /// Writes a bool, or whether an Option has a value.
  Bincode& flag(bool value) { return number(value); }
  Bincode& text(const std::string& letters) {
    number(std::uint64_t{letters.size()}).bytes += letters;
    return *this;
  }
  Bincode& zeros(std::uint64_t count, size_t word_bytes) {
    number(count).bytes.append(count * word_bytes, '\0');
    return *this;
  }
  /// Writes the modulus 2^bits for words of `word_bits`, or 2^word_bits if `bits` is zero.
  Bincode& modulus(int word_bits, int bits = 0) {
    using Wide = unsigned __int128;
    const Wide value = bits == 0 || bits == word_bits ? 0 : Wide{1} << bits;
    return tags(0).number(value).number(static_cast<std::uint64_t>(word_bits));
  }

  std::string bytes;
};

/// The values in which a test may change the made-up server key. It has k = 1 and one level in
/// every decomposition, the drift technique, and every optional key.
struct MadeUpKey {
  size_t lwe_dimension = 4;
  size_t polynomial_size = 256;
  size_t bootstrap_ggsws = 4;
  size_t rand_ggsws = 3;
  int modulus_bits = 64;
  size_t squashing_base_log = 24;
  /// The bytes of an XofSeed for the keyswitch key, which otherwise has a plain seed.
  std::string xof_seed{};

  // Every key's stream starts at this block and this byte.
  static constexpr unsigned kFirstBlock = 5;
  static constexpr unsigned kFirstByte = 9;

  [[nodiscard]] std::string file() const {
    Bincode out("CompressedServerKey");
    out.tags(2, 8, 2, 3, 0, 0, 0);
    keyswitch_key(out, xof_seed);
    out.tags(3, 0);
    bootstrap_key(out, bootstrap_ggsws, 22, 64);
    out.tags(0, 1, 1, 0).zeros(3, 8).sizes(lwe_dimension + 1);
    seed_and_modulus(out, 64);
    out.tags(0).number(2.5e16).tags(0).number(3.0).tags(0).number(2e-8);
    out.tags(0, 0).sizes(2, 2, 3, 3);

    keyswitch_material(out.flag(true));
    packing_key(out.flag(true).tags(2, 2), 64);
    out.sizes(10).flag(true).tags(1, 2, 3, 0);
    bootstrap_key(out, kPackingSize, 22, 64);
    out.tags(0, 0).sizes(kPackingSize).flag(true).tags(0, 3, 0, 0, 0, 1, 0);
    bootstrap_key(out, lwe_dimension, squashing_base_log, 128);
    out.tags(0, 2).sizes(2, 2).modulus(128);
    packing_key(out.flag(true).tags(0, 0), 128);
    keyswitch_material(out.flag(true).tags(0, 0, 0, 1));
    bootstrap_key(out.flag(true).tags(0, 0, 0, 0), rand_ggsws, 22, 64);
    bootstrap_key(out.flag(true).tags(0, 0, 0, 0, 0), 1, 22, 64);
    return out.tags(0).text("a tag").bytes;
  }

 private:
  static constexpr size_t kPackingSize = 16;

  void seed_and_modulus(Bincode& out, int word_bits, const std::string& xof = {}) const {
    using Wide = unsigned __int128;
    out.tags(1, 0, 0, !xof.empty(), 0);
    xof.empty() ? out.number(Wide{7}) : out.text(xof);
    out.tags(0, 0).number(Wide{kFirstBlock}).sizes(kFirstByte);
    out.modulus(word_bits, word_bits == 64 ? modulus_bits : 0);
  }

  void keyswitch_key(Bincode& out, const std::string& xof = {}) const {
    out.tags(2).zeros(polynomial_size, 8).sizes(10, 1, lwe_dimension + 1);
    seed_and_modulus(out, 64, xof);
  }

  void keyswitch_material(Bincode& out) const {
    keyswitch_key(out.tags(2, 2));
    out.flag(false).tags(0, 0, 0, 0);
  }

  void bootstrap_key(Bincode& out, size_t ggsws, size_t base_log, int word_bits) const {
    out.tags(1, 1).zeros(ggsws * 2 * polynomial_size, word_bits / 8);
    seed_and_modulus(out.sizes(2, polynomial_size, base_log, 1), word_bits);
  }

  void packing_key(Bincode& out, int word_bits) const {
    out.tags(2).zeros(polynomial_size * kPackingSize, word_bits / 8);
    seed_and_modulus(out.sizes(20, 1, 2, kPackingSize), word_bits);
    out.sizes(kPackingSize);
  }
};

/// The values in which a test may change a made-up FheUint of two blocks, in the layout of TFHE-rs
/// 1.4 and later. Its words count up from 1.
struct MadeUpInteger {
  size_t lwe_size = 257;
  size_t degree = 1;  ///< This and the noise level apply to the last block.
  size_t noise_level = 1;
  size_t message_modulus = 2;
  size_t carry_modulus = 2;
  int pbs_order = 0;
  int modulus_bits = 64;

  [[nodiscard]] std::string file() const {
    Bincode out("FheUint");
    out.tags(2, 0, 0).number(std::uint64_t{2});
    std::uint64_t word = 0;
    for (const bool is_last : {false, true}) {
      out.tags(1, 0).number(std::uint64_t{lwe_size});
      for (size_t i = 0; i < lwe_size; ++i) out.number(++word);
      out.modulus(64, modulus_bits).sizes(is_last ? degree : 0, is_last ? noise_level : 0);
      out.sizes(message_modulus, carry_modulus).tags(0, 0, 0, pbs_order);
    }
    return out.tags(0).text("a tag").tags(0).text("metadata").bytes;
  }
};

}  // namespace fhegpu::test
