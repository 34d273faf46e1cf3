#pragma once

// The keys of a set's companions. Like a KeyMaterial, each gives a part at a time to any thread.

#include "app/model/key_material.hpp"

namespace fhegpu {

struct DriftKey {
  /// It has the drift, and the polynomial size of the bootstrap that follows.
  Parameters set;
  LweList zeros;  ///< Under the small key.
};

template <class AnyWord>
class PackingKey {
 public:
  virtual ~PackingKey() = default;

  [[nodiscard]] virtual const Packing& packing() const = 0;
  /// Its `small` key is the one that the GLWEs are under, and its `large` one that of the inputs.
  [[nodiscard]] virtual const SecretKeys& secrets() const = 0;
  /// A GLWE for each level of one input key bit, least significant first.
  [[nodiscard]] virtual Rows<AnyWord, GlweKind> rows_of(size_t bit) const = 0;

  [[nodiscard]] size_t input_dimension() const { return secrets().large.size(); }
};

class SquashingKey {
 public:
  virtual ~SquashingKey() = default;

  /// A squashing_set().
  [[nodiscard]] virtual const Parameters& parameters() const = 0;
  [[nodiscard]] virtual const SecretKeys& secrets() const = 0;
  [[nodiscard]] virtual WideGgsw ggsw(size_t index) const = 0;
};

/// Each is null if the set lacks that companion.
struct CompanionKeys {
  std::shared_ptr<const DriftKey> drift;
  std::shared_ptr<const PackingKey<Word>> packing;
  SharedKeys decompression;  ///< Of a decompression_set().
  std::shared_ptr<const DriftKey> squashing_drift;
  std::shared_ptr<const SquashingKey> squashing;
  std::shared_ptr<const PackingKey<WideWord>> squashed_packing;

  template <class AnyWord>
  [[nodiscard]] const auto& packing_of() const {
    if constexpr (std::is_same_v<AnyWord, Word>) {
      return packing;
    } else {
      return squashed_packing;
    }
  }
};

// Parts of the keys in TFHE-rs's layout. Each throws BackendError if the host's memory is too
// small.

template <class AnyWord>
std::vector<Word> packing_key_words(const PackingKey<AnyWord>& key, size_t first_bit, size_t bits);
std::vector<Word> squashing_key_words(const SquashingKey& key, size_t first_ggsw, size_t ggsws);

}  // namespace fhegpu
