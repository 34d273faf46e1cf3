// fhegpu.h for C++20: objects own their handles, arrays are spans, and a failure throws Error. That
// header says what each operation does.
//
//     const auto context = fhegpu::Context::gpu(0);
//     fhegpu::Key key(context, set, FHEGPU_KEYSWITCH_KEY);
//     key.import_piece(words);
//     const fhegpu::KeyswitchPlan plan(context, set, count);
//     fhegpu::Buffer<std::byte> scratch(context, plan.scratch_bytes());
//     plan.run(key, inputs, outputs, {scratch, stream});

#ifndef FHEGPU_FHEGPU_HPP
#define FHEGPU_FHEGPU_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "fhegpu.h"

namespace fhegpu {

class Error : public std::runtime_error {
 public:
  explicit Error(fhegpu_status status) : std::runtime_error(status.message), code_(status.code) {}

  [[nodiscard]] fhegpu_code code() const { return code_; }

 private:
  fhegpu_code code_;
};

namespace detail {

inline void check(fhegpu_status status) {
  if (status.code != FHEGPU_OK) throw Error(status);
}

/// Holds a copy of a C struct with its `struct_size` set, until the end of the expression.
template <class Struct>
struct Sized {
  explicit Sized(const Struct& given) : value(given) { value.struct_size = sizeof(Struct); }
  operator const Struct*() const { return &value; }

  Struct value;
};

/// Calls a C function whose last argument receives a new object.
template <class Handle, class Create, class... Arguments>
Handle* create(Create function, const Arguments&... arguments) {
  Handle* handle = nullptr;
  check(function(arguments..., &handle));
  return handle;
}

template <std::ranges::contiguous_range Range>
size_t bytes_of(const Range& range) {
  return std::ranges::size(range) * sizeof(std::ranges::range_value_t<Range>);
}

/// The size of a range's values if they are integers that could be words of a torus, and else 0.
/// Ranges of bytes or of whole rows say nothing about their words.
template <std::ranges::contiguous_range Range>
constexpr size_t word_bytes_of() {
  using Value = std::ranges::range_value_t<Range>;
  return std::is_integral_v<Value> && (sizeof(Value) == 4 || sizeof(Value) == 8) ? sizeof(Value)
                                                                                 : 0;
}

inline size_t word_bytes_of(const fhegpu_parameter_set& set) {
  return set.word_bytes == 0 ? sizeof(std::uint64_t) : set.word_bytes;
}

/// Room for one GLWE of the set, whose words must be of type `Word`.
template <class Word>
std::vector<Word> empty_table(const fhegpu_parameter_set& set) {
  if (sizeof(Word) != word_bytes_of(set)) {
    throw Error({FHEGPU_INVALID_ARGUMENT, "set.word_bytes: is not the size of the table's words"});
  }
  return std::vector<Word>((size_t{set.glwe_dimension} + 1) * set.polynomial_size);
}

template <class Range>
concept WideIndices = std::convertible_to<const Range&, std::span<const std::uint64_t>>;

/// Gives an Input or an Output its indices.
template <class Index>
void set_indices(auto& array, std::span<const Index> indices) {
  // Null would mean "no indices", so that an empty array would pass for one of any length.
  static constexpr Index kUnread = 0;
  array.indices =
      reinterpret_cast<const std::uint32_t*>(indices.empty() ? &kUnread : indices.data());
  array.index_count = indices.size();
  array.index_bytes = sizeof(Index);
}

}  // namespace detail

/// Copies refer to the same context.
class Context {
 public:
  static Context gpu(int device = 0) {
    return Context(detail::create<fhegpu_context>(fhegpu_context_create_gpu, device));
  }
  static Context gpu_planning_for(int device, int compute_capability) {
    return Context(detail::create<fhegpu_context>(fhegpu_context_create_gpu_planning_for, device,
                                                  compute_capability));
  }
  static Context gpu_planning_for(int device, const std::string& card) {
    return Context(detail::create<fhegpu_context>(fhegpu_context_create_gpu_planning_for_card,
                                                  device, card.c_str()));
  }
  static Context host(std::uint32_t threads = 0) {
    return Context(detail::create<fhegpu_context>(fhegpu_context_create_host, threads));
  }

  [[nodiscard]] std::vector<std::string> variants() const {
    std::vector<std::string> names;
    while (const char* name = fhegpu_variant_name(get(), names.size())) names.emplace_back(name);
    return names;
  }

  void synchronize(void* stream = nullptr) const {
    detail::check(fhegpu_synchronize(get(), stream));
  }

  [[nodiscard]] const fhegpu_context* get() const { return handle_.get(); }

 private:
  explicit Context(fhegpu_context* handle) : handle_(handle, fhegpu_context_destroy) {}

  std::shared_ptr<fhegpu_context> handle_;
};

/// An array in a context's memory. The host can dereference it only if that is a host context.
template <class Value = std::uint64_t>
class Buffer {
 public:
  Buffer(const Context& context, size_t size) : data_(nullptr, Free{context}), size_(size) {
    if (size > SIZE_MAX / sizeof(Value)) throw std::bad_array_new_length();
    data_.reset(static_cast<Value*>(
        detail::create<void>(fhegpu_allocate, context.get(), size * sizeof(Value))));
  }

  /// A copy of an array on the host.
  Buffer(const Context& context, std::span<const Value> values) : Buffer(context, values.size()) {
    copy(data(), values.data(), nullptr);
  }

  /// Waits for the stream, and returns a copy on the host.
  [[nodiscard]] std::vector<Value> download(void* stream = nullptr) const {
    std::vector<Value> values(size());
    copy(values.data(), data(), stream);
    return values;
  }

  [[nodiscard]] Value* data() const { return data_.get(); }
  [[nodiscard]] size_t size() const { return data_ ? size_ : 0; }
  [[nodiscard]] Value* begin() const { return data(); }
  [[nodiscard]] Value* end() const { return data() + size(); }

 private:
  struct Free {
    Context context;
    void operator()(Value* data) const { fhegpu_free(context.get(), data); }
  };

  void copy(Value* target, const Value* source, void* stream) const {
    detail::check(fhegpu_copy(data_.get_deleter().context.get(), target, source,
                              size() * sizeof(Value), stream));
  }

  std::unique_ptr<Value, Free> data_;
  size_t size_;
};

// Each of these three is made from a Buffer, a span or any other contiguous range. Indices of 64
// bits are for a plan whose options.index_bytes is 8.

struct Input : fhegpu_input {
  template <std::ranges::contiguous_range Range>
  Input(const Range& rows)
      : fhegpu_input{std::ranges::data(rows), detail::bytes_of(rows), nullptr, 0},
        word_bytes(detail::word_bytes_of<Range>()) {}
  template <std::ranges::contiguous_range Range>
  Input(const Range& rows, std::span<const std::uint32_t> row_of_item) : Input(rows) {
    detail::set_indices(*this, row_of_item);
  }
  template <std::ranges::contiguous_range Range>
  Input(const Range& rows, const detail::WideIndices auto& row_of_item) : Input(rows) {
    detail::set_indices<std::uint64_t>(*this, row_of_item);
  }

  size_t word_bytes;       ///< 0 if the range's type does not tell.
  size_t index_bytes = 0;  ///< 0 without indices.
};

struct Output : fhegpu_output {
  template <std::ranges::contiguous_range Range>
  Output(Range&& rows)
      : fhegpu_output{std::ranges::data(rows), detail::bytes_of(rows), nullptr, 0},
        word_bytes(detail::word_bytes_of<Range>()) {}
  template <std::ranges::contiguous_range Range>
  Output(Range&& rows, std::span<const std::uint32_t> row_of_item) : Output(rows) {
    detail::set_indices(*this, row_of_item);
  }
  template <std::ranges::contiguous_range Range>
  Output(Range&& rows, const detail::WideIndices auto& row_of_item) : Output(rows) {
    detail::set_indices<std::uint64_t>(*this, row_of_item);
  }

  size_t word_bytes;       ///< 0 if the range's type does not tell.
  size_t index_bytes = 0;  ///< 0 without indices.
};

struct Workspace : fhegpu_workspace {
  /// For an operation that needs no scratch.
  explicit Workspace(void* cuda_stream) : fhegpu_workspace{nullptr, 0, cuda_stream} {}
  Workspace() : fhegpu_workspace{} {}
  template <std::ranges::contiguous_range Range>
  Workspace(Range&& memory, void* cuda_stream = nullptr)
      : fhegpu_workspace{std::ranges::data(memory), detail::bytes_of(memory), cuda_stream} {}
};

// From here on, the `struct_size` of every C struct is filled in for you.

inline fhegpu_parameter_set builtin_set(const std::string& name) {
  fhegpu_parameter_set set{};
  set.struct_size = sizeof(set);
  detail::check(fhegpu_builtin_set(name.c_str(), &set));
  return set;
}

/// `function` maps each message below message_modulus * carry_modulus to its result. A set on
/// the 32-bit torus takes lookup_table<std::uint32_t>().
template <class Word = std::uint64_t, class Function>
std::vector<Word> lookup_table(const fhegpu_parameter_set& set, Function function) {
  std::vector<std::uint64_t> values(size_t{set.message_modulus} * set.carry_modulus);
  for (std::uint64_t m = 0; m < values.size(); ++m) values[m] = function(m);
  std::vector<Word> table = detail::empty_table<Word>(set);
  detail::check(fhegpu_lookup_table(detail::Sized(set), values.data(), values.size(), table.data(),
                                    detail::bytes_of(table)));
  return table;
}

/// The table of a boolean gate. The built-in boolean sets have words of 32 bits.
template <class Word = std::uint32_t>
std::vector<Word> gate_table(const fhegpu_parameter_set& set) {
  std::vector<Word> table = detail::empty_table<Word>(set);
  detail::check(fhegpu_gate_table(detail::Sized(set), table.data(), detail::bytes_of(table)));
  return table;
}

class Key {
 public:
  Key(const Context& context, const fhegpu_parameter_set& set, fhegpu_key_kind kind,
      const fhegpu_key_options& options = {})
      : Key(detail::create<fhegpu_key>(fhegpu_key_create, context.get(), detail::Sized(set), kind,
                                       detail::Sized(options))) {}
  /// Takes over a key of the C interface.
  explicit Key(fhegpu_key* handle) : handle_(handle, fhegpu_key_destroy) {}

  template <std::ranges::contiguous_range Range>
  void import_piece(const Range& piece) {
    detail::check(
        fhegpu_key_import(handle_.get(), std::ranges::data(piece), detail::bytes_of(piece)));
  }

  void set_drift_key(const Key& drift_key) {
    detail::check(fhegpu_key_set_drift_key(handle_.get(), drift_key.get()));
  }

  [[nodiscard]] size_t missing_bytes() const { return fhegpu_key_missing_bytes(get()); }
  [[nodiscard]] size_t memory_bytes() const { return fhegpu_key_memory_bytes(get()); }
  [[nodiscard]] const fhegpu_key* get() const { return handle_.get(); }

 private:
  std::unique_ptr<fhegpu_key, void (*)(fhegpu_key*)> handle_;
};

/// What the plans of all operations have. Copies refer to the same plan.
class Plan {
 public:
  [[nodiscard]] size_t scratch_bytes() const { return fhegpu_plan_scratch_bytes(get()); }
  [[nodiscard]] std::string variant() const { return fhegpu_plan_variant(get()); }
  [[nodiscard]] std::string configuration() const { return fhegpu_plan_configuration(get()); }
  [[nodiscard]] std::string note() const { return fhegpu_plan_note(get()); }
  [[nodiscard]] bool is_reproducible() const { return fhegpu_plan_is_reproducible(get()) != 0; }
  [[nodiscard]] const fhegpu_plan* get() const { return handle_.get(); }

 protected:
  template <class Create, class... Arguments>
  Plan(Create function, const Context& context, const Arguments&... arguments)
      : handle_(detail::create<fhegpu_plan>(function, context.get(), arguments...),
                fhegpu_plan_destroy) {}

 private:
  template <std::derived_from<Plan> AnyPlan>
  friend AnyPlan for_count(const AnyPlan& plan, size_t count);

  std::shared_ptr<const fhegpu_plan> handle_;
};

/// Returns the plan for any count up to that of `plan`, which it keeps alive.
template <std::derived_from<Plan> AnyPlan>
AnyPlan for_count(const AnyPlan& plan, size_t count) {
  AnyPlan fitted = plan;
  fitted.handle_ = {plan.handle_,
                    detail::create<const fhegpu_plan>(fhegpu_plan_for_count, plan.get(), count)};
  return fitted;
}

/// A plan for the ciphertexts of a set. Its runs refuse words and indices of another width than the
/// plan's, which the C interface sees only as bytes.
class CiphertextPlan : public Plan {
 protected:
  template <class Create, class... Arguments>
  CiphertextPlan(Create function, const Context& context, const fhegpu_parameter_set& set,
                 const Arguments&... arguments)
      : Plan(function, context, detail::Sized(set), arguments...),
        word_bytes_(detail::word_bytes_of(set)) {
    // The options are the last argument of every function that makes such a plan.
    const fhegpu_plan_options* const options =
        std::get<sizeof...(Arguments) - 1>(std::tie(arguments...));
    if (options->index_bytes != 0) index_bytes_ = options->index_bytes;
  }

  template <class Array>
  Array checked(const char* name, const Array& array) const {
    require_width(name, "words", array.word_bytes, "set", word_bytes_);
    require_width(name, "indices", array.index_bytes, "plan", index_bytes_);
    return array;
  }

 private:
  static void require_width(const char* name, const char* values, size_t bytes, const char* owner,
                            size_t owners_bytes) {
    if (bytes == 0 || bytes == owners_bytes) return;
    const std::string message = std::string(name) + ": has " + values + " of " +
                                std::to_string(8 * bytes) + " bits, but the " + owner + "'s have " +
                                std::to_string(8 * owners_bytes);
    throw Error({FHEGPU_INVALID_ARGUMENT, message.c_str()});
  }

  size_t word_bytes_;
  size_t index_bytes_ = sizeof(std::uint32_t);
};

struct KeyswitchPlan : CiphertextPlan {
  KeyswitchPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
                const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_keyswitch, context, set, count, detail::Sized(options)) {}

  void run(const Key& keyswitch_key, Input inputs, Output outputs, Workspace workspace) const {
    detail::check(fhegpu_keyswitch(get(), keyswitch_key.get(), checked("inputs", inputs),
                                   checked("outputs", outputs), workspace));
  }
};

struct BootstrapPlan : CiphertextPlan {
  BootstrapPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
                const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_bootstrap, context, set, count, detail::Sized(options)) {}

  void run(const Key& bootstrap_key, Input inputs, Input tables, Output outputs,
           Workspace workspace) const {
    detail::check(fhegpu_bootstrap(get(), bootstrap_key.get(), checked("inputs", inputs),
                                   checked("tables", tables), checked("outputs", outputs),
                                   workspace));
  }
};

struct KeyswitchBootstrapPlan : CiphertextPlan {
  KeyswitchBootstrapPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
                         const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_keyswitch_bootstrap, context, set, count,
                       detail::Sized(options)) {}

  void run(const Key& keyswitch_key, const Key& bootstrap_key, Input inputs, Input tables,
           Output outputs, Workspace workspace) const {
    detail::check(fhegpu_keyswitch_bootstrap(get(), keyswitch_key.get(), bootstrap_key.get(),
                                             checked("inputs", inputs), checked("tables", tables),
                                             checked("outputs", outputs), workspace));
  }
};

struct KeybundlePlan : CiphertextPlan {
  KeybundlePlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
                const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_keybundle, context, set, count, detail::Sized(options)) {}

  void run(const Key& keybundle_key, Input inputs, Output outputs, Workspace workspace) const {
    detail::check(fhegpu_keybundle(get(), keybundle_key.get(), checked("inputs", inputs),
                                   checked("outputs", outputs), workspace));
  }
};

struct EncryptedRandPlan : CiphertextPlan {
  EncryptedRandPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
                    std::uint32_t blocks, std::uint32_t random_bits,
                    const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_encrypted_rand, context, set, count, blocks, random_bits,
                       detail::Sized(options)) {}

  void run(const Key& bootstrap_key, std::span<const std::byte> seed, Output outputs,
           Workspace workspace) const {
    detail::check(fhegpu_encrypted_rand(get(), bootstrap_key.get(), seed.data(), seed.size(),
                                        checked("outputs", outputs), workspace));
  }
};

struct ManyLutPlan : CiphertextPlan {
  ManyLutPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
              std::uint32_t functions, const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_many_lut, context, set, count, functions,
                       detail::Sized(options)) {}

  void run(const Key& bootstrap_key, Input inputs, Input tables, Output outputs,
           Workspace workspace) const {
    detail::check(fhegpu_many_lut(get(), bootstrap_key.get(), checked("inputs", inputs),
                                  checked("tables", tables), checked("outputs", outputs),
                                  workspace));
  }
};

struct DriftReductionPlan : CiphertextPlan {
  DriftReductionPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
                     const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_drift_reduction, context, set, count, detail::Sized(options)) {}

  void run(const Key& drift_key, Input inputs, Output outputs, Workspace workspace) const {
    detail::check(fhegpu_reduce_drift(get(), drift_key.get(), checked("inputs", inputs),
                                      checked("outputs", outputs), workspace));
  }
};

struct CompressionPlan : CiphertextPlan {
  CompressionPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
                  const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_compression, context, set, count, detail::Sized(options)) {}

  void run(const Key& packing_key, Input inputs, Output list, Workspace workspace) const {
    detail::check(fhegpu_compress(get(), packing_key.get(), checked("inputs", inputs),
                                  checked("list", list), workspace));
  }
};

struct DecompressionPlan : CiphertextPlan {
  DecompressionPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
                    const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_decompression, context, set, count, detail::Sized(options)) {}

  void run(const Key& decompression_key, Input list, Output outputs, Workspace workspace) const {
    detail::check(fhegpu_decompress(get(), decompression_key.get(), checked("list", list),
                                    checked("outputs", outputs), workspace));
  }
};

struct SquashPlan : CiphertextPlan {
  SquashPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
             const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_squash, context, set, count, detail::Sized(options)) {}

  void run(const Key& squashing_key, Input inputs, Output outputs, Workspace workspace) const {
    detail::check(fhegpu_squash(get(), squashing_key.get(), checked("inputs", inputs),
                                checked("outputs", outputs), workspace));
  }
  void run(const Key& squashing_key, Input inputs, Input tables, Output outputs,
           Workspace workspace) const {
    detail::check(fhegpu_squash_with_tables(get(), squashing_key.get(), checked("inputs", inputs),
                                            checked("tables", tables), checked("outputs", outputs),
                                            workspace));
  }
};

struct SquashedCompressionPlan : CiphertextPlan {
  SquashedCompressionPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
                          const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_squashed_compression, context, set, count,
                       detail::Sized(options)) {}

  void run(const Key& squashed_packing_key, Input inputs, Output list, Workspace workspace) const {
    detail::check(fhegpu_compress_squashed(get(), squashed_packing_key.get(),
                                           checked("inputs", inputs), checked("list", list),
                                           workspace));
  }
};

struct CircuitPlan : CiphertextPlan {
  CircuitPlan(const Context& context, const fhegpu_parameter_set& set, size_t count,
              const fhegpu_circuit& circuit, const fhegpu_plan_options& options = {})
      : CiphertextPlan(fhegpu_plan_circuit, context, set, count, detail::Sized(circuit),
                       detail::Sized(options)) {}

  [[nodiscard]] fhegpu_circuit_size size() const { return fhegpu_plan_circuit_size(get()); }

  void run(const Key& keyswitch_key, const Key& bootstrap_key, Input inputs, Output outputs,
           Workspace workspace) const {
    detail::check(fhegpu_run_circuit(get(), keyswitch_key.get(), bootstrap_key.get(),
                                     checked("inputs", inputs), checked("outputs", outputs),
                                     workspace));
  }
};

struct RandomNumbersPlan : Plan {
  RandomNumbersPlan(const Context& context, fhegpu_engine engine, fhegpu_distribution distribution,
                    size_t value_bytes, size_t count)
      : Plan(fhegpu_plan_random_numbers, context, engine, distribution, value_bytes, count) {}

  void run(std::uint64_t seed, std::uint64_t skipped_draws, Output output,
           Workspace workspace = {}) const {
    detail::check(fhegpu_random_numbers(get(), seed, skipped_draws, output, workspace));
  }
};

struct BitReversalPlan : Plan {
  BitReversalPlan(const Context& context, std::uint32_t log_size, size_t element_bytes,
                  size_t count = 1)
      : Plan(fhegpu_plan_bit_reversal, context, log_size, element_bytes, count) {}

  void run(Input input, Output output, Workspace workspace = {}) const {
    detail::check(fhegpu_bit_reverse(get(), input, output, workspace));
  }
};

}  // namespace fhegpu

#endif
