#pragma once

#include <functional>

#include "app/backends/backend.hpp"
#include "app/model/error.hpp"
#include "kernels/runtime/cache_flush.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/runtime/event.hpp"
#include "kernels/runtime/scratch.hpp"

namespace fhegpu::cuda {

/// What all jobs of one backend share.
struct Context {
  explicit Context(const kernels::DeviceLimits& device) : limits(device), flush(device, stream) {}

  kernels::DeviceLimits limits;
  kernels::Stream stream;
  kernels::CacheFlush flush;
  kernels::Event start;
  kernels::Event stop;
};

/// Runs `call`, turning the kernels' errors into the application's.
template <class Call>
auto translated(Call call) {
  try {
    return call();
  } catch (const kernels::DeviceError& error) {
    throw BackendError(error.what());
  }
}

/// Owns a task's device memory, and the call that puts its kernels on the stream.
class CudaJob final : public Job {
 public:
  CudaJob(const Context& context, size_t output_bytes);

  /// Copies values, which must outlive the job, to the device. Null if there are none.
  template <class Value>
  const Value* upload(std::span<const Value> values) {
    return reinterpret_cast<const Value*>(upload_bytes(std::as_bytes(values)));
  }

  /// Memory for the job's own use.
  template <class Value>
  Value* allocate(size_t count) {
    return reinterpret_cast<Value*>(add_guarded(count * sizeof(Value)));
  }

  kernels::Scratch allocate_scratch(size_t bytes);

  template <class Value = Word>
  [[nodiscard]] Value* output() const {
    return reinterpret_cast<Value*>(output_);
  }

  /// `restore` sets up the inputs before run(), after the output is poisoned.
  void define(std::string variant, std::function<void()> enqueue,
              std::function<void()> restore = {});

  void run() override;
  double time() override;
  [[nodiscard]] size_t output_bytes() const override { return output_bytes_; }
  void read_bytes(size_t first, std::span<std::byte> bytes) const override;
  [[nodiscard]] std::optional<std::string> stray_writes() const override;
  [[nodiscard]] std::string variant() const override { return variant_; }
  [[nodiscard]] size_t scratch_bytes() const override { return scratch_bytes_; }

 private:
  struct Input {
    std::span<const std::byte> host;
    kernels::DeviceBuffer<std::byte> device;
  };

  const std::byte* upload_bytes(std::span<const std::byte> bytes);
  std::byte* add_guarded(size_t bytes);
  void download(const std::byte* device, std::span<std::byte> bytes) const;
  [[nodiscard]] bool holds(const std::byte* device, std::span<const std::byte> expected) const;

  const Context& context_;
  std::vector<Input> inputs_;
  /// Each has a poisoned zone at either end, which no kernel may touch.
  std::vector<kernels::DeviceBuffer<std::byte>> guarded_;
  size_t output_bytes_;
  std::byte* output_;
  size_t scratch_bytes_ = 0;
  std::string variant_;
  std::function<void()> enqueue_;
  std::function<void()> restore_;
};

}  // namespace fhegpu::cuda
