#include "app/backends/stages.hpp"

#include "app/model/error.hpp"

namespace fhegpu {
namespace {

template <class List>
Operand supplied(std::string_view name, const SharedKeys& keys, const List& list,
                 const IndexArray& array = {}) {
  const std::span<const Word> words = as_words(list.values());
  return {name,  list.count(),  words.size() / std::max<size_t>(1, list.count()),
          words, array.indices, keys->parameters().word_bytes()};
}

Operand written(std::string_view name, const Parameters& set, size_t rows, size_t width,
                const IndexArray& array = {}) {
  return {name, rows, width, {}, array.indices, set.word_bytes()};
}

template <class SpecificTask>
Operand tables_of(const SpecificTask& task) {
  return supplied("tables", task.keys, task.tables, task.table_indices);
}

/// A task with index arrays, as if it were one stage.
template <class SpecificTask>
CiphertextStage end_to_end(const SpecificTask& task) {
  return {task.keys, task.count(),
          supplied(kInputArray, task.keys, task.inputs, task.input_indices),
          written(kOutputArray, task.keys->parameters(), task.output_rows(), task.output_words(),
                  task.output_indices)};
}

Operand between_stages(size_t count, const Parameters& set, KeyChoice key) {
  return written("intermediate", set, count, lwe_words(set, key));
}

/// A list of stages in which each reads what the one before it wrote.
class Chain {
 public:
  Chain(SharedKeys keys, size_t count, const Operand& inputs)
      : keys_(std::move(keys)), count_(count), last_(inputs) {}

  /// `more` are the members that the stage adds to a CiphertextStage.
  template <class SpecificStage, class... More>
  void add(const Operand& outputs, const More&... more) {
    stages_.emplace_back(SpecificStage{{keys_, count_, last_, outputs}, more...});
    last_ = outputs;
  }

  void add_keyswitch() { add<KeyswitchStage>(between_stages(count_, set(), KeyChoice::kSmall)); }

  void add_drift_reduction(const std::shared_ptr<const DriftKey>& key) {
    add<DriftStage>(written("less drift", set(), count_, set().lwe_dimension + 1), key);
  }

  /// A bootstrap, with all that the set has before and after it.
  void add_lookup(const Operand& tables, size_t functions, bool with_keyswitch,
                  const Operand& outputs) {
    const bool keyswitches_last = with_keyswitch && set().key_choice == KeyChoice::kSmall;
    if (with_keyswitch && !keyswitches_last) add_keyswitch();
    if (set().companions.drift) add_drift_reduction(keys_->companions().drift);
    const Operand large =
        keyswitches_last ? between_stages(functions * count_, set(), KeyChoice::kBig) : outputs;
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

  SharedKeys keys_;
  size_t count_;
  Operand last_;
  std::vector<Stage> stages_;
};

void require_64_bit_torus(const SharedKeys& keys, const std::string& results) {
  if (keys->parameters().torus_bits != kWordBits) {
    throw Unsupported("only the 64-bit torus has " + results);
  }
}

std::vector<Stage> stages(const KeyswitchTask& task) { return {KeyswitchStage{end_to_end(task)}}; }

std::vector<Stage> stages(const ModulusSwitchTask& task) {
  Chain chain(task.keys, task.inputs.count(), supplied(kInputArray, task.keys, task.inputs));
  if (task.reduces_drift_first) chain.add_drift_reduction(task.keys->companions().drift);
  std::vector<Stage> all = chain.stages();
  all.emplace_back(ModulusSwitchStage{task.keys, chain.last_outputs()});
  return all;
}

std::vector<Stage> stages(const DriftTask& task) {
  const size_t count = task.inputs.count();
  return {DriftStage{{task.keys, count, supplied(kInputArray, task.keys, task.inputs),
                      written(kOutputArray, task.keys->parameters(), count, task.inputs.width())},
                     task.key}};
}

std::vector<Stage> stages(const RotationTask& task) {
  const size_t count = task.inputs.count();
  const Parameters& set = task.keys->parameters();
  const Operand outputs = written(kOutputArray, set, count, set.glwe_words());
  return {RotationStage{{task.keys, count, supplied(kInputArray, task.keys, task.inputs), outputs},
                        tables_of(task),
                        task.first_step}};
}

std::vector<Stage> stages(const BootstrapTask& task) {
  const CiphertextStage whole = end_to_end(task);
  Chain chain(task.keys, whole.count, whole.inputs);
  chain.add_lookup(tables_of(task), task.functions, task.with_keyswitch, whole.outputs);
  return chain.stages();
}

std::vector<Stage> stages(const KeybundleTask& task) {
  require_64_bit_torus(task.keys, "keybundles");
  const size_t count = task.inputs.count();
  const Operand outputs{kOutputArray, count, task.steps() * task.keys->parameters().ggsw_words()};
  return {KeybundleStage{{task.keys, count, supplied(kInputArray, task.keys, task.inputs), outputs},
                         task.through_fourier}};
}

std::vector<Stage> stages(const RandTask& task) {
  require_64_bit_torus(task.keys, "encrypted random integers");
  const Parameters& set = task.keys->parameters();
  const size_t count = task.integers.count * task.integers.blocks;
  const Operand outputs{kOutputArray, count, lwe_words(set, set.key_choice)};
  if (set.key_choice == KeyChoice::kBig) return {RandStage{task.keys, task.integers, outputs}};

  const Operand large = between_stages(count, set, KeyChoice::kBig);
  return {RandStage{task.keys, task.integers, large},
          KeyswitchStage{{task.keys, count, large, outputs}}};
}

template <class AnyWord>
std::vector<Stage> stages(const PackingTask<AnyWord>& task) {
  const size_t count = task.inputs.count();
  return {PackingStage<AnyWord>{{task.keys,
                                 count,
                                 supplied(kInputArray, task.keys, task.inputs, task.input_indices),
                                 {kOutputArray, 1, task.key().packing().list_words(count)}}}};
}

std::vector<Stage> stages(const DecompressionTask& task) {
  const Parameters& set = task.keys->parameters();
  return {DecompressionStage{
      {task.keys, task.count, supplied(kInputArray, task.keys, task.inputs),
       written(kOutputArray, set, task.count, set.large_dimension() + 1, task.output_indices)}}};
}

std::vector<Stage> stages(const SquashTask& task) {
  const CompanionKeys& companions = task.keys->companions();
  const size_t count = task.inputs.count();
  Chain chain(task.keys, count, supplied(kInputArray, task.keys, task.inputs, task.input_indices));
  if (task.with_keyswitch) chain.add_keyswitch();
  if (companions.squashing_drift) chain.add_drift_reduction(companions.squashing_drift);
  const size_t wide_words = companions.squashing->parameters().large_dimension() + 1;
  chain.add<SquashStage>(
      written(kOutputArray, task.keys->parameters(), count, 2 * wide_words, task.output_indices));
  return chain.stages();
}

std::vector<Stage> stages(const WideRotationTask& task) {
  const size_t count = task.inputs.count();
  return {WideRotationStage{{task.keys,
                             count,
                             supplied(kInputArray, task.keys, task.inputs),
                             {kOutputArray, count, 2 * task.tables.width()}},
                            tables_of(task),
                            task.first_step}};
}

template <class SpecificTask>
std::vector<Stage> stages(const SpecificTask& task) {
  return {task};
}

}  // namespace

BootstrapStage as_one_stage(const BootstrapTask& task) {
  return {end_to_end(task), tables_of(task), task.with_keyswitch};
}

std::vector<Stage> stages_of(const Task& task) {
  return std::visit([](const auto& specific) { return stages(specific); }, task);
}

}  // namespace fhegpu
