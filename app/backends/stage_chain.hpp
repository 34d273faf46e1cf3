#pragma once

// The parts from which a task's stages are put together.

#include "app/backends/stages.hpp"

namespace fhegpu {

template <class List>
Operand supplied(std::string_view name, const SharedKeys& keys, const List& list,
                 const IndexArray& array = {}) {
  const std::span<const Word> words = as_words(list.values());
  return {std::string(name),
          list.count(),
          words.size() / std::max<size_t>(1, list.count()),
          words,
          array.indices,
          keys->parameters().word_bytes()};
}

inline Operand written(std::string_view name, const Parameters& set, size_t rows, size_t width,
                       const IndexArray& array = {}) {
  return {std::string(name), rows, width, {}, array.indices, set.word_bytes()};
}

/// A list of stages in which each reads what the one before it wrote.
class Chain {
 public:
  /// `suffix` ends the names of its intermediate arrays, if a task has several chains.
  Chain(SharedKeys keys, size_t count, Operand inputs, std::string suffix = {})
      : keys_(std::move(keys)),
        count_(count),
        last_(std::move(inputs)),
        suffix_(std::move(suffix)) {}

  /// `more` are the members that the stage adds to a CiphertextStage.
  template <class SpecificStage, class... More>
  void add(const Operand& outputs, const More&... more) {
    stages_.emplace_back(SpecificStage{{keys_, count_, last_, outputs}, more...});
    last_ = outputs;
  }

  void add_keyswitch() { add<KeyswitchStage>(intermediate(count_, KeyChoice::kSmall)); }

  void add_drift_reduction(const std::shared_ptr<const DriftKey>& key) {
    add<DriftStage>(written("less drift" + suffix_, set(), count_, set().lwe_dimension + 1), key);
  }

  /// A bootstrap, with all that the set has before and after it.
  void add_lookup(const Operand& tables, size_t functions, bool with_keyswitch,
                  const Operand& outputs) {
    const bool keyswitches_last = with_keyswitch && set().key_choice == KeyChoice::kSmall;
    if (with_keyswitch && !keyswitches_last) add_keyswitch();
    if (set().companions.drift) add_drift_reduction(keys_->companions().drift);
    const Operand large =
        keyswitches_last ? intermediate(functions * count_, KeyChoice::kBig) : outputs;
    if (functions == 1) {
      add<BootstrapStage>(large, tables);
    } else {
      add<ManyLutStage>(large, tables, functions);
    }
    count_ *= functions;
    if (keyswitches_last) add<KeyswitchStage>(outputs);
  }

  [[nodiscard]] const Operand& last_outputs() const { return last_; }
  [[nodiscard]] const std::vector<Stage>& stages() const { return stages_; }

 private:
  [[nodiscard]] const Parameters& set() const { return keys_->parameters(); }
  [[nodiscard]] Operand intermediate(size_t rows, KeyChoice key) const {
    return written("intermediate" + suffix_, set(), rows, lwe_words(set(), key));
  }

  SharedKeys keys_;
  size_t count_;
  Operand last_;
  std::string suffix_;
  std::vector<Stage> stages_;
};

inline Operand rand_outputs(std::string_view name, const Parameters& set,
                            const RandomIntegers& integers) {
  return written(name, set, integers.count * integers.blocks, lwe_words(set, set.key_choice));
}

/// Its outputs are under the key that the set's key choice names.
inline std::vector<Stage> rand_stages(const SharedKeys& keys, const RandomIntegers& integers,
                                      const Operand& outputs) {
  const Parameters& set = keys->parameters();
  if (set.key_choice == KeyChoice::kBig) return {RandStage{keys, integers, outputs}};

  const Operand large = written("intermediate", set, outputs.rows, lwe_words(set, KeyChoice::kBig));
  return {RandStage{keys, integers, large}, KeyswitchStage{{keys, outputs.rows, large, outputs}}};
}

}  // namespace fhegpu
