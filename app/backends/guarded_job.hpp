#pragma once

#include "app/backends/backend.hpp"

namespace fhegpu {

/// Owns a task's memory on a device, and the call that queues its work. It notices writes to its
/// inputs, and beside its other arrays.
class GuardedJob final : public Job {
 public:
  GuardedJob(const Device& device, size_t output_bytes);

  /// Copies values, which must outlive the job, to the device. Null if there are none.
  template <class Value>
  const Value* upload(std::span<const Value> values) {
    return reinterpret_cast<const Value*>(upload_bytes(std::as_bytes(values)));
  }

  /// The same, for values that the job keeps.
  const Word* upload(std::vector<Word> words) {
    return upload(std::span<const Word>(kept_.emplace_back(std::move(words))));
  }

  /// Where the input of a bit reversal lies at every run(): in the output, if that is in place.
  std::uint32_t* upload(const BitReverseTask& task);

  /// Memory for the job's own use.
  template <class Value>
  Value* allocate(size_t count) {
    return reinterpret_cast<Value*>(add_guarded(count * sizeof(Value)));
  }

  std::span<std::byte> allocate_scratch(size_t bytes);

  template <class Value = Word>
  [[nodiscard]] Value* output() const {
    return reinterpret_cast<Value*>(output_);
  }

  void define(std::string variant, Device::Enqueue enqueue);

  void run() override;
  void run_on_busy_queue() override;
  double time(TimingMethod method) override;
  std::optional<Transfers> time_transfers() override;
  [[nodiscard]] size_t output_bytes() const override { return output_bytes_; }
  void read_bytes(size_t first, std::span<std::byte> bytes) const override;
  [[nodiscard]] std::optional<std::string> stray_writes() const override;
  [[nodiscard]] std::string variant() const override { return variant_; }
  [[nodiscard]] size_t scratch_bytes() const override { return scratch_bytes_; }

 private:
  struct Input {
    std::span<const std::byte> host;
    Device::Memory device;
  };
  struct Guarded {
    Device::Memory memory;
    size_t bytes;  ///< Between the two zones.
  };

  const std::byte* upload_bytes(std::span<const std::byte> bytes);
  std::byte* add_guarded(size_t bytes);
  [[nodiscard]] bool reverses_out_of_place() const {
    return reversal_ != nullptr && !reversal_->in_place;
  }
  void write_arrays() const;
  void enqueue_uploads();
  void enqueue_download();
  void copy_now(std::byte* target, const std::byte* source, size_t bytes) const;
  [[nodiscard]] bool holds(const std::byte* device, std::span<const std::byte> expected) const;

  const Device& device_;
  std::vector<std::vector<Word>> kept_;
  std::vector<Input> inputs_;
  /// Each has a poisoned zone at either end, which no kernel may touch.
  std::vector<Guarded> guarded_;
  size_t output_bytes_;
  std::byte* output_;
  size_t scratch_bytes_ = 0;
  const BitReverseTask* reversal_ = nullptr;
  std::byte* arrays_ = nullptr;
  bool arrays_spoiled_ = false;
  /// The host's end of timed transfers that are too large to hold whole.
  std::vector<std::byte> staging_;
  std::string variant_;
  Device::Enqueue enqueue_;
};

}  // namespace fhegpu
