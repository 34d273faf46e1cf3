#pragma once

// The further calls (further_calls.hpp) of an operation on ciphertexts, each of which edits the
// task of the call before. Throughout, `SpecificTask` is the operation's task.
//
// An operation defines input_key() beside its task, where argument-dependent lookup finds it. If
// its inputs are not plain LWEs, it overloads draw_inputs(), input_count() or make_trivial() there
// instead.

#include <algorithm>

#include "app/backends/tasks.hpp"
#include "app/checks/further_calls.hpp"
#include "app/checks/inputs.hpp"

namespace fhegpu::checks {

template <class SpecificTask>
constexpr bool kHasTables = std::is_same_v<SpecificTask, backends::BootstrapTask>;

/// Whether a task's index arrays may repeat and skip rows. The plugin interface promises
/// permutations to every operation but the bootstrap and the keyswitch.
template <class SpecificTask>
constexpr bool kTakesGeneralIndices =
    kHasTables<SpecificTask> || std::is_same_v<SpecificTask, backends::KeyswitchTask>;

/// Returns the secret key that a task's inputs are under.
inline KeyChoice input_key(const backends::KeyswitchTask& /*task*/) { return KeyChoice::kLarge; }

inline KeyChoice input_key(const backends::BootstrapTask& task) {
  return task.keyswitches_first() ? KeyChoice::kLarge : KeyChoice::kSmall;
}

/// Returns the number of ciphertexts that a task reads. There is one for each item, unless its
/// indices are general.
template <class SpecificTask>
size_t input_count(const SpecificTask& task) {
  return task.inputs.count();
}

/// Gives the task `rows` new inputs.
template <class SpecificTask>
void draw_inputs(SpecificTask& task, size_t rows, Inputs& inputs) {
  task.inputs = inputs.ciphertexts(*task.keys, input_key(task), rows);
}

/// Fills the task's input and output indices with `draw`. Packed lists and a many-LUT's outputs
/// have no index array.
template <class SpecificTask>
void draw_indices(SpecificTask& task, backends::IndexArray (Inputs::*draw)(size_t),
                  Inputs& inputs) {
  const size_t count = input_count(task);
  if constexpr (requires { task.input_indices; }) task.input_indices = (inputs.*draw)(count);
  if constexpr (kHasTables<SpecificTask>) {
    if (task.functions > 1) return;
  }
  if constexpr (requires { task.output_indices; }) task.output_indices = (inputs.*draw)(count);
}

/// Gives the task a new batch of `count` items, with its inputs and index arrays.
template <class SpecificTask>
void draw_batch(SpecificTask& task, size_t count, Inputs& inputs) {
  draw_inputs(task, count, inputs);
  draw_indices(task, &Inputs::permutation, inputs);
  if constexpr (kHasTables<SpecificTask>) {
    task.table_indices = inputs.random_indices(count, task.tables.count());
  }
}

/// Makes every `spacing`-th input a trivial ciphertext: a mask of zeros, and a body that holds a
/// message without noise. This catches a wrong shortcut for such inputs. Every second one has its
/// padding bit set. The first has it only if `spacing` exceeds 1, so that a batch of one gets both
/// kinds over the two calls.
template <class SpecificTask>
void make_trivial(SpecificTask& task, size_t spacing, Inputs& inputs) {
  const Parameters& set = task.keys->parameters();
  bool padding_bit = spacing > 1;
  for (size_t row = 0; row < task.inputs.count(); row += spacing, padding_bit = !padding_bit) {
    const auto lwe = task.inputs[row];
    const Word message = inputs.below(set.plaintext_modulus());
    std::ranges::fill(lwe, 0);
    lwe.back() = input_plaintext(*task.keys, message + (padding_bit ? set.plaintext_modulus() : 0));
    lwe.back() <<= 8 * (sizeof(lwe.back()) - sizeof(Word));  // To the top of a 128-bit word.
  }
}

/// Gives each item its own table, from the array's end. Up to 256 unused tables come first, while
/// the total fits in 64 MiB, so that the indices exceed 8 bits. This catches a limit on the number
/// of tables.
inline void use_many_tables(backends::BootstrapTask& task, Inputs& inputs) {
  constexpr size_t kPastOneByte = 256;
  constexpr size_t kMostWords = size_t{8} << 20;
  const Parameters& set = task.keys->parameters();
  const size_t count = task.count();
  const size_t tables =
      std::max(count, std::min(count + kPastOneByte, kMostWords / set.glwe_words()));
  draw_inputs(task, count, inputs);
  task.tables = inputs.random_tables(*task.keys, tables);
  for (size_t item = 0; item < count; ++item) {
    task.table_indices.indices[item] = static_cast<std::uint32_t>(tables - 1 - item);
  }
}

/// Gives the task index arrays that are no permutations, which catches a kernel that takes the
/// batch for the size of an array. The items use under half of the rows of either array, and always
/// the last one. The first and the last item read the same input.
template <class SpecificTask>
void use_general_indices(SpecificTask& task, Inputs& inputs) {
  const size_t count = task.count();
  const size_t rows = 2 * count + 1;
  const auto last_row = static_cast<std::uint32_t>(rows - 1);
  draw_inputs(task, rows, inputs);

  task.input_indices = inputs.random_indices(count, rows);
  task.input_indices.indices.front() = task.input_indices.indices.back() = last_row;

  task.spare_outputs = rows - count;
  task.output_indices = inputs.permutation(rows);
  std::vector<std::uint32_t>& outputs = task.output_indices.indices;
  std::iter_swap(outputs.begin(), std::ranges::find(outputs, last_row));
  outputs.resize(count);
}

/// A function that makes the case which judges a given task.
template <class SpecificTask>
using CaseOfTask = std::function<std::unique_ptr<harness::Case>(SpecificTask task)>;

/// Returns the further calls of an operation on ciphertexts, each made by editing the task of the
/// call before: a smaller batch, other inputs, trivial ciphertexts (whose masks are zero) and,
/// last, other keys. A bootstrap also gets other tables and many tables. It and a keyswitch get
/// general index arrays, which are not permutations.
template <class SpecificTask>
std::vector<harness::FurtherCall> calls_with_edited_tasks(const harness::CaseId& id,
                                                          const SharedKeys& keys, Seed seed,
                                                          bool on_gpu,
                                                          CaseOfTask<SpecificTask> make) {
  std::vector<harness::FurtherCall> calls;
  // Adds a call whose task is that of the call before, changed by `edit`.
  const auto add =
      [&](const char* name,
          const std::function<void(SpecificTask&, Inputs&)>& edit) -> harness::FurtherCall& {
    // Inputs are drawn from the seed and the case, so the name gives each call its own.
    harness::CaseId named = id;
    named.kind += name;
    return calls.emplace_back(harness::FurtherCall{
        name, [=](const backends::Task& previous, const backends::Job& /*job*/) {
          SpecificTask task = previous.as<SpecificTask>();
          Inputs inputs(seed, named);
          edit(task, inputs);
          return make(std::move(task));
        }});
  };

  if (const size_t count = smaller_batch(id, keys, on_gpu); count < id.batch) {
    add(kSmallerBatchCall,
        [count](SpecificTask& task, Inputs& inputs) { draw_batch(task, count, inputs); });
  }
  add(harness::kOtherInputsCall, [](SpecificTask& task, Inputs& inputs) {
    draw_batch(task, input_count(task), inputs);
    // Whatever the batch, some call must show a kernel that ignores an index array.
    draw_indices(task, &Inputs::derangement, inputs);
  });
  if constexpr (kHasTables<SpecificTask>) {
    add("other tables at the same address", [](backends::BootstrapTask& task, Inputs& inputs) {
      task.tables = inputs.tables(*task.keys);
    });
  }
  add("trivial ciphertexts",
      [](SpecificTask& task, Inputs& inputs) { make_trivial(task, 1, inputs); });
  add("trivial ciphertexts among others", [](SpecificTask& task, Inputs& inputs) {
    draw_inputs(task, input_count(task), inputs);
    make_trivial(task, 2, inputs);
  });
  if constexpr (kHasTables<SpecificTask>) {
    add("a table for each ciphertext", use_many_tables);
  }
  if constexpr (kTakesGeneralIndices<SpecificTask>) {
    add("general index arrays", use_general_indices<SpecificTask>).has_general_indices = true;
  }
  add(kOtherKeysCall, [seed](SpecificTask& task, Inputs& inputs) {
    task.keys = other_keys(task.keys, seed);
    // Any words are a ciphertext under any key, but a black box must get messages.
    if (!task.keys->backend().black_box) return;
    draw_inputs(task, input_count(task), inputs);
    if constexpr (kHasTables<SpecificTask>)
      task.tables = inputs.random_tables(*task.keys, task.tables.count());
  }).replaces_keys = true;
  return calls;
}

// Several operations edit bootstraps, so further_calls.cpp compiles this instance once for them
// all.
extern template std::vector<harness::FurtherCall> calls_with_edited_tasks(
    const harness::CaseId&, const SharedKeys&, Seed, bool, CaseOfTask<backends::BootstrapTask>);

/// Adapts calls_with_edited_tasks() to an Operation's `further_calls`. `SpecificCase` is the
/// operation's case, which must have a constructor from a task, a case id and a seed.
template <class SpecificTask, class SpecificCase>
std::vector<harness::FurtherCall> edited_tasks(const harness::CaseId& id, const SharedKeys& keys,
                                               Seed seed, bool on_gpu) {
  return calls_with_edited_tasks<SpecificTask>(id, keys, seed, on_gpu, [=](SpecificTask task) {
    return std::make_unique<SpecificCase>(std::move(task), id, seed);
  });
}

}  // namespace fhegpu::checks
