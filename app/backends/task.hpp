#pragma once

// How an operation reaches a backend. A task is one operation with its keys and its inputs in host
// memory. It builds its own stages, so no backend knows the operations:
//
//   Task      what to compute, such as a keyswitch followed by a bootstrap
//     |  the task's add_stages() gives each part to a JobBuilder
//   Stage     one part, and how the library, a plugin and the reference each plan it
//     |  Backend::plan() picks its own way of the three                        backend.hpp
//   Launch    a closure that queues the stage's work                           job.hpp
//     |  Backend::prepare() joins the launches with their memory
//   Job       what the harness runs, reads and times, any number of times      job.hpp
//
// Stages name the arrays that they read and write, but own no memory; JobArrays (job.hpp) turns
// each name into memory. tasks.hpp has the tasks that operations share, such as the bootstrap. Any
// other task is defined with its operation in app/ops, where rng.cpp is a short example.
//
// Every task has one output array, whose layout its comment gives; [a][b] means that b varies
// fastest. An "item" is one of the independent computations of a batch. The large key is the secret
// key of k N bits that a bootstrap's outputs are under, and the small key is the one of n bits for
// its inputs. docs/reference/glossary.md explains the other terms of TFHE.

#include <any>
#include <functional>

#include "app/model/keys.hpp"
#include "app/model/parameters.hpp"

namespace fhegpu::backends {

/// Returns the number of words, mask and body, in an LWE under the key that `choice` names.
inline size_t lwe_words(const Parameters& set, KeyChoice choice) {
  return (choice == KeyChoice::kLarge ? set.large_dimension() : set.lwe_dimension) + 1;
}

/// Maps each item of a batch to the row of an array that it reads or writes. An empty IndexArray is
/// the identity: item i uses row i.
struct IndexArray {
  std::vector<std::uint32_t> indices;

  /// Returns the size of a batch that picks its inputs from `rows` rows through this array.
  [[nodiscard]] size_t items(size_t rows) const { return indices.empty() ? rows : indices.size(); }

  size_t operator[](size_t item) const { return indices.empty() ? item : indices[item]; }

  /// Returns the row of each of the given items.
  [[nodiscard]] std::vector<size_t> at(std::vector<size_t> items) const {
    for (size_t& item : items) item = (*this)[item];
    return items;
  }
};

// These are the names of the arrays that hold a task's inputs and its output.
inline constexpr std::string_view kInputArray = "inputs";
inline constexpr std::string_view kOutputArray = "output";

/// Describes an array of ciphertexts, one in each row, that a stage reads or writes. Operands of
/// one job that have equal names are the same memory.
struct Operand {
  std::string name{};
  size_t rows = 0;
  size_t width = 0;  ///< The words in a row. A 128-bit word counts as two.
  /// The words that the task supplies for an input. The span is empty if a stage writes the array.
  std::span<const Word> contents{};
  /// The row of each item of the batch. The span is empty if item i is row i.
  std::span<const std::uint32_t> indices{};
  size_t word_bytes = sizeof(Word);  ///< The size of a word in the backend's memory: 4 or 8.

  [[nodiscard]] size_t row_of(size_t item) const { return indices.empty() ? item : indices[item]; }
};

/// Returns an operand whose contents the task supplies. List is a list of ciphertexts with rows of
/// equal width, such as LweList or GlweList.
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

/// Returns an operand that a stage writes.
inline Operand written(std::string_view name, const Parameters& set, size_t rows, size_t width,
                       const IndexArray& array = {}) {
  return {std::string(name), rows, width, {}, array.indices, set.word_bytes()};
}

/// The keys and the arrays of a stage that turns `count` ciphertexts into others.
struct Batch {
  SharedKeys keys;
  size_t count;
  Operand inputs;
  Operand outputs;
  Operand tables{};  ///< The tables of a blind rotation. It has no name in any other stage.

  [[nodiscard]] const Parameters& set() const { return keys->parameters(); }
  /// Returns how many blind rotation steps the inputs' masks are long enough for. This has a
  /// meaning only for inputs under the small key.
  [[nodiscard]] size_t steps() const { return (inputs.width - 1) / set().grouping_factor; }
};

class JobArrays;
struct Launch;
struct LibraryCall;
struct PluginCall;

/// A part of a task that a backend runs by itself, such as one keyswitch of a batch. Each of its
/// three functions makes the stage's keys ready, asks for its arrays, and returns a closure that
/// queues the work. They are called within JobBuilder::add, and so may capture by reference. The
/// closures that they return run later, and must capture by value.
struct Stage {
  /// Plans the stage for the `cuda` and `cpu` backends; see library_backend.hpp.
  std::function<Launch(const LibraryCall&)> on_library;
  /// Plans the stage for a plugin; see plugin/plugin_backend.hpp. It is empty if plugins lack it.
  std::function<Launch(const PluginCall&)> on_plugin{};
  /// Plans the stage for the `reference` backend; see reference_backend.hpp. It is empty for an
  /// operation that takes no keys.
  std::function<std::function<void()>(JobArrays&)> on_reference{};
  /// The reason for which a plugin's case is skipped if `on_plugin` is empty.
  const char* why_no_plugin = "plugins do not have this operation";
  /// Whether `on_plugin` is called for a black box, which makes its own evaluation keys. Most
  /// stages are compared word for word, or need keys that a black box does not make.
  bool takes_black_box = false;
  /// Whether the stage only serves another, as a keyswitch serves a bootstrap. A job reports the
  /// variant of its last stage that is not auxiliary, or else that of its first.
  bool is_auxiliary = false;
};

/// Takes a task's stages, in the order in which they are to run.
struct JobBuilder {
  std::function<void(const Stage&)> add;
  /// Whether the backend calls libfhegpu. The library applies the drift technique within the
  /// bootstrap that follows it, and has one function for a keyswitch with a bootstrap and one for a
  /// whole circuit. Users call those functions, so a task then adds one stage for each call.
  bool fuses_stages;
};

/// A copy of an array that had a part in a failure, for `--dump` to write.
struct ArrayCopy {
  std::string name;
  size_t value_bytes;
  size_t width;  ///< Values in a row.
  std::string bytes;

  /// Copies an array whose elements have the type Value.
  template <class Value>
  static ArrayCopy of(std::string name, std::span<const Value> values, size_t width = 1) {
    return {std::move(name), sizeof(Value), width,
            std::string(reinterpret_cast<const char*>(values.data()), values.size_bytes())};
  }
};

using ArrayCopies = std::vector<ArrayCopy>;

/// Outputs, and the inputs of a bit reversal, are copied only up to this size.
inline constexpr size_t kLargestArrayCopy = size_t{64} << 20;

/// Holds a task of any type. Such a type is a copyable struct with a member function
/// `void add_stages(const JobBuilder&) const`. Throughout, SpecificTask is that struct.
class Task {
 public:
  /// Converts implicitly, so that a specific task can be passed wherever a Task is taken.
  template <class SpecificTask>
    requires(!std::is_same_v<SpecificTask, Task>)
  Task(SpecificTask task)
      : specific_(std::move(task)),
        add_stages_([](const Task& self, const JobBuilder& job) {
          self.as<SpecificTask>().add_stages(job);
        }),
        copy_inputs_([](const Task& self) { return inputs_of(self.as<SpecificTask>()); }) {}

  /// Adds the task's stages. They point into the task, which must outlive the job.
  void add_stages(const JobBuilder& job) const { add_stages_(*this, job); }
  /// Copies the task's ciphertexts, tables and index arrays for a dump. Its keys are never copied.
  [[nodiscard]] ArrayCopies copy_inputs() const { return copy_inputs_(*this); }

  /// Returns the specific task, or null if it has another type.
  template <class SpecificTask>
  [[nodiscard]] const SpecificTask* get_if() const {
    return std::any_cast<SpecificTask>(&specific_);
  }
  /// Returns the specific task, which must have that type.
  template <class SpecificTask>
  [[nodiscard]] const SpecificTask& as() const {
    return std::any_cast<const SpecificTask&>(specific_);
  }
  template <class SpecificTask>
  SpecificTask& as() {
    return std::any_cast<SpecificTask&>(specific_);
  }

 private:
  /// Finds a task's arrays by the usual names of its members. A task whose inputs have another form
  /// defines `ArrayCopies copy_inputs() const`.
  template <class SpecificTask>
  static ArrayCopies inputs_of(const SpecificTask& task) {
    ArrayCopies arrays;
    if constexpr (requires { task.copy_inputs(); }) arrays = task.copy_inputs();
    if constexpr (requires { task.inputs; })
      arrays.push_back(ArrayCopy::of("inputs", task.inputs.values(), task.inputs.width()));
    if constexpr (requires { task.tables; }) {
      arrays.push_back(ArrayCopy::of("tables", task.tables.values(), task.tables.width()));
      add_copy("table_indices", task.table_indices, arrays);
    }
    if constexpr (requires { task.input_indices; })
      add_copy("input_indices", task.input_indices, arrays);
    if constexpr (requires { task.output_indices; })
      add_copy("output_indices", task.output_indices, arrays);
    return arrays;
  }

  static void add_copy(const char* name, const IndexArray& array, ArrayCopies& arrays) {
    if (!array.indices.empty()) arrays.push_back(ArrayCopy::of(name, std::span(array.indices)));
  }

  std::any specific_;
  void (*add_stages_)(const Task&, const JobBuilder&);
  ArrayCopies (*copy_inputs_)(const Task&);
};

}  // namespace fhegpu::backends
