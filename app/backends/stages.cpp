#include "app/backends/stages.hpp"

#include "app/model/error.hpp"

namespace fhegpu {
namespace {

template <class List>
Operand supplied(std::string_view name, const SharedKeys& keys, const List& list,
                 const IndexArray& array = {}) {
  return {name,          list.count(),  list.width(),
          list.values(), array.indices, keys->parameters().word_bytes()};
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

void require_64_bit_torus(const SharedKeys& keys, const std::string& results) {
  if (keys->parameters().torus_bits != kWordBits) {
    throw Unsupported("only the 64-bit torus has " + results);
  }
}

std::vector<Stage> stages(const KeyswitchTask& task) { return {KeyswitchStage{end_to_end(task)}}; }

std::vector<Stage> stages(const ModulusSwitchTask& task) {
  return {ModulusSwitchStage{task.keys, supplied(kInputArray, task.keys, task.inputs)}};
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
  if (!task.with_keyswitch) return {as_one_stage(task)};

  CiphertextStage first = end_to_end(task);
  CiphertextStage second = first;
  first.outputs = second.inputs = between_stages(
      first.count, first.set(), task.keyswitches_first() ? KeyChoice::kSmall : KeyChoice::kBig);
  if (task.keyswitches_first()) {
    return {KeyswitchStage{first}, BootstrapStage{second, tables_of(task)}};
  }
  return {BootstrapStage{first, tables_of(task)}, KeyswitchStage{second}};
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
