#pragma once

// The tasks (task.hpp) that several operations, or their checks, are made of: the keyswitch, the
// bootstrap and its parts, encrypted random integers, and key generation.

#include "app/backends/task.hpp"
#include "app/model/random_requests.hpp"

namespace fhegpu::backends {

/// Keyswitches LWEs from the large key to the small key. The output has one LWE for each item.
struct KeyswitchTask {
  SharedKeys keys;
  LweList inputs;
  IndexArray input_indices;
  IndexArray output_indices;
  /// The output has this many rows beyond one for each item. Rows that no item names must stay
  /// untouched.
  size_t spare_outputs = 0;

  [[nodiscard]] size_t count() const { return input_indices.items(inputs.count()); }
  [[nodiscard]] size_t output_rows() const { return count() + spare_outputs; }
  [[nodiscard]] size_t output_words() const {
    return lwe_words(keys->parameters(), KeyChoice::kSmall);
  }

  void add_stages(const JobBuilder& job) const;
};

/// Runs the modulus switch alone, which rounds LWEs under the small key to the degrees (powers of X
/// below 2N) by which a blind rotation turns. The output has a row of a DegreeList for each input.
struct ModulusSwitchTask {
  SharedKeys keys;
  LweList inputs;
  bool reduces_drift_first = false;  ///< Whether the drift technique is applied to the inputs.

  void add_stages(const JobBuilder& job) const;
};

/// Applies the drift technique, which adds one of the encryptions of zero in `key` to an input
/// where that is needed to make its modulus switch error small. The output has an LWE under the
/// small key for each input.
struct DriftTask {
  SharedKeys keys;
  std::shared_ptr<const DriftKey> key;
  LweList inputs;

  void add_stages(const JobBuilder& job) const;
};

/// Runs the modulus switch and a part of a blind rotation, without the sample extraction. The
/// rotation starts at step `first_step`, and takes one step (a CMUX) for every g words of an
/// input's mask, where g is the grouping factor. Inputs with short masks thus isolate a few steps.
/// The output has one GLWE, the accumulator, for each input.
struct RotationTask {
  SharedKeys keys;
  LweList inputs;
  GlweList tables;
  IndexArray table_indices;
  size_t first_step = 0;

  void add_stages(const JobBuilder& job) const;
};

/// Runs a programmable bootstrap (PBS) on each item, and writes one LWE for each. Without a
/// keyswitch, the inputs are under the small key and the outputs under the large key. With one,
/// both are under the key that the set's key choice names: the keyswitch comes first for the large
/// key, and last for the small key.
struct BootstrapTask {
  SharedKeys keys;
  LweList inputs;
  GlweList tables;
  IndexArray input_indices;
  IndexArray table_indices;
  IndexArray output_indices;
  bool with_keyswitch = false;
  /// The output has this many rows beyond one for each item. Rows that no item names must stay
  /// untouched.
  size_t spare_outputs = 0;
  /// More than one function makes the task a many-LUT bootstrap, which extracts several samples
  /// from each blind rotation. Its outputs are laid out as [function][item], and have no indices.
  size_t functions = 1;

  [[nodiscard]] size_t count() const { return input_indices.items(inputs.count()); }
  [[nodiscard]] size_t output_rows() const { return functions * count() + spare_outputs; }

  [[nodiscard]] bool keyswitches(KeyChoice choice) const {
    return with_keyswitch && keys->parameters().key_choice == choice;
  }
  [[nodiscard]] bool keyswitches_first() const { return keyswitches(KeyChoice::kLarge); }
  [[nodiscard]] bool keyswitches_last() const { return keyswitches(KeyChoice::kSmall); }
  [[nodiscard]] size_t output_words() const {
    return lwe_words(keys->parameters(),
                     keyswitches_last() ? KeyChoice::kSmall : KeyChoice::kLarge);
  }

  void add_stages(const JobBuilder& job) const;
};

/// Draws encrypted random integers from a seed. The output is LWEs as [integer][radix block], under
/// the key that the set's key choice names.
struct RandTask {
  SharedKeys keys;
  RandomIntegers integers;

  void add_stages(const JobBuilder& job) const;
};

/// Runs a part of a blind rotation as a RotationTask does, but with the squashing key. The tables
/// and the outputs are GLWEs of 128-bit words.
struct Rotation128Task {
  SharedKeys keys;
  LweList inputs;
  GlweList128 tables;
  IndexArray table_indices;
  size_t first_step = 0;

  void add_stages(const JobBuilder& job) const;
};

/// Generates keys from a seed. The output is one array of words, which holds the large secret key,
/// the small secret key, the keyswitch key and the bootstrap key, in that order. The two `_start`
/// functions give offsets into it in words.
struct KeygenTask {
  std::shared_ptr<const SeededKeys> keys;

  [[nodiscard]] size_t keyswitch_key_start() const {
    return keys->parameters().large_dimension() + keys->parameters().lwe_dimension;
  }
  [[nodiscard]] size_t bootstrap_key_start() const {
    const Parameters& set = keys->parameters();
    return keyswitch_key_start() + set.keyswitch_rows() * (set.lwe_dimension + 1);
  }
  [[nodiscard]] size_t output_bytes() const {
    const Parameters& set = keys->parameters();
    return (bootstrap_key_start() + set.ggsw_count() * set.ggsw_words()) * sizeof(Word);
  }

  void add_stages(const JobBuilder& job) const;
};

/// Adds stages of which each reads what the one before it wrote. For example, a lookup with a
/// keyswitch, on a set with the drift technique whose ciphertexts are under the large key, becomes:
///
///     stage       reads                     writes
///     keyswitch   "inputs"                  "intermediate"
///     drift       "intermediate"            "less drift"
///     bootstrap   "less drift", "tables"    "output"
class Chain {
 public:
  /// `suffix` ends the names of the chain's intermediate arrays, to keep them apart if a task has
  /// several chains.
  Chain(const JobBuilder& job, SharedKeys keys, size_t count, Operand inputs,
        std::string suffix = {})
      : job_(job),
        keys_(std::move(keys)),
        count_(count),
        last_(std::move(inputs)),
        suffix_(std::move(suffix)) {}

  void add_keyswitch();
  void add_drift_reduction(const std::shared_ptr<const DriftKey>& key);
  /// Adds a table lookup: a bootstrap, the drift technique before it if the set has that, and, if
  /// asked for, a keyswitch on the side that the set's key choice requires.
  void add_lookup(const Operand& tables, size_t functions, bool with_keyswitch,
                  const Operand& outputs);
  /// Returns the arrays of the chain's next stage, which the caller then adds to the job.
  Batch next(const Operand& outputs, const Operand& tables = {});

 private:
  [[nodiscard]] const Parameters& set() const { return keys_->parameters(); }
  [[nodiscard]] Operand intermediate(size_t rows, KeyChoice key) const;

  const JobBuilder& job_;
  SharedKeys keys_;
  size_t count_;
  Operand last_;
  std::string suffix_;
};

/// Adds the stages that draw random integers under the key that the set's key choice names, and
/// returns the array, called `name`, that they write.
Operand add_rand(const JobBuilder& job, const SharedKeys& keys, const RandomIntegers& integers,
                 std::string_view name);

/// Throws Unsupported, saying that only the 64-bit torus has `results`, unless the set is on it.
void require_64_bit_torus(const Parameters& set, const std::string& results);

}  // namespace fhegpu::backends
