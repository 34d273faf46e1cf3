#pragma once

// The context for one GPU, and the helpers with which an operation turns the function that queues
// its kernels into a Planned.

#include "kernels/api/context.hpp"
#include "kernels/runtime/device.hpp"

namespace fhegpu::kernels {

/// Returns an address for the operands of a dry run, which accesses none of them.
template <class T>
T* placeholder() {
  return Scratch::placeholder().take<T>(0);
}

/// A context on one GPU, with what the operations' GPU implementations need to make their plans.
class GpuContext final : public Context {
 public:
  /// The GPU must be the calling thread's current device, since the import stream is created on it.
  GpuContext(const DeviceInfo& device, const DeviceLimits& planned)
      : index_(device.index), architecture_(device.limits.compute_capability), limits_(planned) {}

  [[nodiscard]] std::optional<int> gpu() const override { return index_; }
  [[nodiscard]] const GpuContext* as_gpu() const override { return this; }
  [[nodiscard]] SharedContext with_scratch_limit(size_t bytes) const override;
  [[nodiscard]] void* allocate(size_t bytes, const std::string& purpose) const override;
  void release(void* memory) const noexcept override;
  void copy(void* target, const void* source, size_t bytes, void* stream) const override;
  void synchronize(void* stream) const override;
  void require_accessible(const void* memory, size_t bytes, const char* name,
                          HostMemory host_memory) const override;
  void keep_for_graph(std::shared_ptr<const void> memory, void* stream) const override;
  [[nodiscard]] void* import_stream() const override { return StreamView(*stream_).handle(); }
  void expand(const StoredRows& stored, u64* rows) const override;

  /// Returns the limits that plans are made for, with all of the memory counted as free.
  [[nodiscard]] const DeviceLimits& limits() const { return limits_; }
  /// Returns the compute capability that the GPU really has, for which kernels are compiled.
  [[nodiscard]] int architecture() const { return architecture_; }
  /// Returns limits(), but with the memory that is free at this moment and within the scratch
  /// limit.
  [[nodiscard]] DeviceLimits limits_now() const;

  /// Calls work(StreamView) with the import stream, while this GPU is the calling thread's device.
  template <class Work>
  auto on_import_stream(const Work& work) const {
    const DeviceScope scope(index_);
    return work(StreamView(*stream_));
  }

  // Below, enqueue(operands..., Scratch, StreamView) queues one run of an operation. `Operands` are
  // the types of its keys and arrays, and `placeholders` are values of those types for a dry run,
  // whose addresses may come from placeholder().

  /// Loads every kernel that `enqueue` launches, by a dry run on the placeholders, so that no real
  /// run has to.
  template <class Enqueue, class... Operands>
  void load(const Enqueue& enqueue, const Operands&... placeholders) const {
    const DeviceScope scope(index_);
    enqueue(placeholders..., Scratch::placeholder(), StreamView::dry_run());
  }

  /// Makes a plan that calls `enqueue` on this GPU. It loads no kernel.
  template <class... Operands, class Enqueue>
  [[nodiscard]] Planned<Operands...> planned(const KernelChoice& choice, size_t scratch_bytes,
                                             const Enqueue& enqueue) const {
    return {choice, scratch_bytes,
            [enqueue, index = index_](const Operands&... operands, Scratch scratch, void* stream) {
              const DeviceScope scope(index);
              enqueue(operands..., scratch, StreamView(stream));
            }};
  }

  /// Loads the kernels and makes the plan, whose operands have the types of the placeholders.
  template <class Enqueue, class... Operands>
  [[nodiscard]] Planned<Operands...> loaded(const KernelChoice& choice, size_t scratch_bytes,
                                            const Enqueue& enqueue,
                                            const Operands&... placeholders) const {
    load(enqueue, placeholders...);
    return planned<Operands...>(choice, scratch_bytes, enqueue);
  }

 private:
  int index_;
  int architecture_;
  DeviceLimits limits_;
  size_t scratch_limit_ = SIZE_MAX;
  std::shared_ptr<const Stream> stream_ = std::make_shared<Stream>();
};

}  // namespace fhegpu::kernels
