#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/backends/device.hpp"
#include "app/backends/stages.hpp"

namespace fhegpu {

/// Before a run, every byte that a kernel may write holds this, and so does every guard zone.
inline constexpr unsigned char kPoison = 0xa5;

template <class Unsigned>
inline constexpr Unsigned kPoisoned = static_cast<Unsigned>(-1) / 0xff * kPoison;

/// The named arrays of one job on a device. Each is allocated when it is first asked for. An array
/// that kernels write has a guard zone at either end, which shows a write out of bounds.
class JobArrays {
 public:
  explicit JobArrays(const Device& device) : device_(device) {}

  /// No arrays yet, but each will lie where its namesake here does, if it fits there.
  [[nodiscard]] JobArrays at_same_addresses() const;
  /// The same, except that the inputs will lie where the output does here.
  [[nodiscard]] JobArrays reading_from_output() const;

  // A backend asks for these while it plans a stage.

  /// Its words have `operand.word_bytes` each.
  std::span<std::byte> memory(const Operand& operand);
  /// The same for an operand that only the 64-bit torus has.
  Word* words(const Operand& operand) { return reinterpret_cast<Word*>(memory(operand).data()); }
  /// Null if the operand has no indices.
  const std::uint32_t* indices(const Operand& operand);
  /// The rows of `count` items as 64-bit indices. Never null.
  const Word* wide_indices(const Operand& operand, size_t count);
  /// The input of a bit reversal. If that works in place, this is the output too.
  const std::uint32_t* input(const BitReverseTask& task);
  template <class Value>
  Value* output(size_t bytes) {
    return reinterpret_cast<Value*>(writable(kOutputArray, bytes));
  }
  template <class Value>
  Value* intermediate(std::string_view name, size_t count) {
    return reinterpret_cast<Value*>(writable(name, count * sizeof(Value)));
  }
  std::span<std::byte> scratch(size_t bytes);
  /// Whether an output of this size needs no new memory.
  [[nodiscard]] bool has_room_for_output(size_t bytes) const;

  // The job uses these around each run.

  /// Queues the writing of every input, and the poisoning of all else.
  void enqueue_reset() const;
  /// Queues zeros for every input. They are valid as indices.
  void enqueue_clearing_inputs() const;
  /// Records the inputs' digests for stray_writes(). Call it after a reset.
  void remember_inputs();
  /// Keeps a copy of each input on the device if there is room, so that later resets are quick and
  /// never wait for the host.
  void keep_inputs_on_device();
  /// What was written since the last reset that must not have been, if anything.
  [[nodiscard]] std::optional<std::string> stray_writes() const;

  [[nodiscard]] const Device& device() const { return device_; }
  /// Empty if the job has no array of that name.
  [[nodiscard]] std::span<std::byte> memory_named(std::string_view name) const;
  [[nodiscard]] std::span<std::byte> output_memory() const { return memory_named(kOutputArray); }
  [[nodiscard]] size_t output_word_bytes() const { return output_word_bytes_; }
  [[nodiscard]] size_t scratch_bytes() const { return scratch_bytes_; }

  /// An input's memory, with its contents if the host holds them whole.
  struct Input {
    std::span<std::byte> memory;
    std::span<const std::byte> contents;
  };
  [[nodiscard]] std::vector<Input> inputs() const;

 private:
  struct Allocation {
    Device::Memory memory;
    std::span<std::byte> usable;  ///< Between the guard zones, if it has them.
    bool guarded;
  };

  struct Array {
    std::span<std::byte> memory{};
    bool guarded = false;
    bool read_only = false;
    // An input has either contents, or a generator of contents that are too large to hold.
    std::span<const std::byte> contents{};
    BitReverseTask::Generator generator{};
    Device::Memory copy_on_device{};
    std::optional<Word> digest{};

    [[nodiscard]] bool is_input() const { return !contents.empty() || generator; }
  };

  /// Returns the array of that name, after placing it if it is new.
  Array& place(std::string_view name, size_t bytes, bool guarded);
  std::byte* writable(std::string_view name, size_t bytes);
  std::byte* supplied(std::string_view name, std::span<const std::byte> contents);
  void write_input(const Array& array, std::byte* target) const;
  [[nodiscard]] bool is_poisoned(const std::byte* guard_zone) const;

  const Device& device_;
  /// It may hold memory of earlier jobs that this one has no array in.
  std::map<std::string, Allocation, std::less<>> allocations_;
  std::map<std::string, Array, std::less<>> arrays_;
  std::map<std::string, std::vector<Word>> wide_indices_;
  std::map<std::string, std::vector<HalfWord>> narrowed_contents_;
  size_t output_word_bytes_ = sizeof(Word);
  size_t scratch_arrays_ = 0;
  size_t scratch_bytes_ = 0;
};

}  // namespace fhegpu
