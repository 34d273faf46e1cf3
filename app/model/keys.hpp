#pragma once

// The interfaces through which backends, checks and the reference get at keys, whether those are
// drawn from a seed (app/reference/keys.hpp) or read from files.
//
// A set has two binary secret keys, the large and the small one, and two evaluation keys. The
// keyswitch key encrypts the large key's bits under the small key, and the bootstrap key encrypts
// the small key's bits under the large key. A set's companions bring further keys.
//
// Evaluation keys can take many gigabytes, so every interface here hands out one part at a time.
// Any thread may ask for any part.

#include <memory>

#include "app/model/parameters.hpp"
#include "app/model/words.hpp"

namespace fhegpu {

/// A set's two secret keys, with one word for each bit. The large key has k N bits, and is also the
/// k polynomials of the GLWE key. The small key has n bits. A black box may ask for
/// ternary keys, which have -1 in two's complement.
struct SecretKeys {
  std::vector<Word> large;
  std::vector<Word> small;

  [[nodiscard]] const std::vector<Word>& of(KeyChoice key) const {
    return key == KeyChoice::kLarge ? large : small;
  }
};

/// Where a key starts in the mask and the noise stream of its seed, in bytes.
struct StreamPositions {
  std::uint64_t mask = 0;
  std::uint64_t noise = 0;
};

/// What a case must know of the backend that it is for, in order to draw its inputs and to judge
/// its outputs. A case learns it from its keys.
struct BackendTraits {
  /// Whether the backend is a black box. It then takes only the secret keys, and makes evaluation
  /// keys of its own, so only the phases of its outputs can be judged.
  bool black_box = false;
  // A circuit uses these two operations if the backend has them, and otherwise does without.
  bool has_many_lut = true;
  bool has_rand = true;
  bool has_blind_rotate = true;  ///< Whether a step of a rotation can be run by itself.
  // A run that names no operation takes the parts of a bootstrap that these three call for.
  bool has_bootstrap = true;
  bool has_poly_product = false;
  bool has_external_product = false;
  /// Whether its external product is exact, and so must break the decomposition's ties as declared.
  bool has_exact_product = false;
};

struct CompanionKeys;

/// The secret and the evaluation keys of one parameter set.
class KeyMaterial {
 public:
  virtual ~KeyMaterial() = default;

  [[nodiscard]] virtual const Parameters& parameters() const = 0;
  [[nodiscard]] virtual const SecretKeys& secrets() const = 0;
  /// Returns the traits of the backend that the keys are for.
  [[nodiscard]] virtual BackendTraits backend() const { return {}; }
  /// Returns one GGSW of the bootstrap key, which is ordered as [step][term].
  [[nodiscard]] virtual Ggsw ggsw(size_t index) const = 0;
  /// Returns `count` rows of the keyswitch key, each an LWE under the small key. The key is ordered
  /// as [large key bit][level], and then [magnitude - 1] if each magnitude of a digit has a row.
  [[nodiscard]] virtual LweList keyswitch_rows(size_t first, size_t count) const = 0;
  /// Fills `samples` with the noise of each row of the keyswitch key from `first_row` on.
  virtual void keyswitch_noise(size_t first_row, std::span<Word> samples) const = 0;
  /// Returns the keys of the set's companions. Throws Unsupported unless the keys come from a seed.
  [[nodiscard]] virtual const CompanionKeys& companions() const;
};

/// Keys that are drawn from a seed. They reach 25 GB, so parts are made on request and never kept.
/// The seed, the positions in its streams and the noise let a backend make the same keys itself.
class SeededKeys : public KeyMaterial {
 public:
  [[nodiscard]] virtual Seed seed() const = 0;
  [[nodiscard]] virtual StreamPositions keyswitch_key_origin() const = 0;
  [[nodiscard]] virtual StreamPositions bootstrap_key_origin() const = 0;
  /// Fills `samples` with N noise samples for each GLWE of the bootstrap key from `first_glwe` on.
  virtual void bootstrap_noise(size_t first_glwe, std::span<Word> samples) const = 0;
};

using SharedKeys = std::shared_ptr<const KeyMaterial>;

// The functions named ..._key_words() make a part of a key on all of the host's threads, as one
// array in TFHE-rs's layout. Each throws BackendError if the host's memory is too small.

/// Returns the keyswitch key's rows for `bits` bits of the large key, from `first_bit` on.
std::vector<Word> keyswitch_key_words(const KeyMaterial& keys, size_t first_bit, size_t bits);
/// Returns `ggsws` GGSWs of the bootstrap key, from `first_ggsw` on.
std::vector<Word> bootstrap_key_words(const KeyMaterial& keys, size_t first_ggsw, size_t ggsws);

/// The key of the drift technique: the encryptions of zero that it may add to a ciphertext.
struct DriftKey {
  /// The set whose modulus switch follows, with the technique's parameters and the polynomial size
  /// of the bootstrap that the switch is for.
  Parameters set;
  LweList zeros;  ///< The encryptions of zero, under the small key.
};

/// The key that packs LWEs into the coefficients of a GLWE. `AnyWord` is Word for compression, and
/// Torus128 for squashed ciphertexts.
template <class AnyWord>
class PackingKey {
 public:
  virtual ~PackingKey() = default;

  [[nodiscard]] virtual const Packing& packing() const = 0;
  /// Returns the two secret keys: `large` is the one that the input LWEs are under, and `small` the
  /// one that the GLWEs are under.
  [[nodiscard]] virtual const SecretKeys& secrets() const = 0;
  /// Returns the rows for one bit of the inputs' key: a GLWE for each level, least significant
  /// first.
  [[nodiscard]] virtual Rows<AnyWord, GlweKind> rows_of(size_t bit) const = 0;

  [[nodiscard]] size_t input_dimension() const { return secrets().large.size(); }
};

/// The bootstrap key of a squash, the bootstrap to the 128-bit torus. Its small secret key is the
/// set's, and its large one is the key that squashed ciphertexts are under.
class SquashingKey {
 public:
  virtual ~SquashingKey() = default;

  /// Returns the squash's own parameters, which are a squashing_set().
  [[nodiscard]] virtual const Parameters& parameters() const = 0;
  [[nodiscard]] virtual const SecretKeys& secrets() const = 0;
  [[nodiscard]] virtual Ggsw128 ggsw(size_t index) const = 0;
};

/// The keys of a set's companions. Each is null if the set lacks that companion.
struct CompanionKeys {
  std::shared_ptr<const DriftKey> drift;
  std::shared_ptr<const PackingKey<Word>> packing;
  SharedKeys decompression;  ///< The bootstrap key of a decompression_set().
  std::shared_ptr<const DriftKey> squashing_drift;
  std::shared_ptr<const SquashingKey> squashing;
  std::shared_ptr<const PackingKey<Torus128>> squashed_packing;

  /// Returns the packing key whose words are `AnyWord`.
  template <class AnyWord>
  [[nodiscard]] const auto& packing_of() const {
    if constexpr (std::is_same_v<AnyWord, Word>) {
      return packing;
    } else {
      return squashed_packing;
    }
  }
};

/// Returns a packing key's rows for `bits` bits of the inputs' key, from `first_bit` on.
template <class AnyWord>
std::vector<Word> packing_key_words(const PackingKey<AnyWord>& key, size_t first_bit, size_t bits);
/// Returns `ggsws` GGSWs of a squashing key, with two Words for each 128-bit word.
std::vector<Word> squashing_key_words(const SquashingKey& key, size_t first_ggsw, size_t ggsws);

}  // namespace fhegpu
