// What the plugin keeps between calls: a stream, the keys, and the backend's scratch.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include <cuda_runtime_api.h>
#include <integer/integer.h>

namespace fhegpu::tfhe_rs {

/// An array on the GPU.
using DeviceWords = std::unique_ptr<std::uint64_t, std::function<void(std::uint64_t*)>>;

/// The backend's handle to the scratch of one operation.
using Buffer = std::unique_ptr<std::int8_t, std::function<void(std::int8_t*)>>;

/// What one operation needs at one batch size. An operation leaves empty what it does not use.
struct Scratch {
  Buffer buffer;
  /// The ciphertexts or the packed list in the backend's layout, where fhegpu's differs.
  DeviceWords inputs;
  DeviceWords outputs;
  /// The indices 0, 1, 2 and so on, on the GPU and on the host.
  DeviceWords in_order;
  std::vector<std::uint32_t> in_order_on_host;
  DeviceWords table;
};

enum class Operation : std::uint8_t { kBootstrap, kCompress, kDecompress, kSquash };

class State {
 public:
  /// Throws if the plugin was not built for this GPU.
  explicit State(int device);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  [[nodiscard]] std::uint32_t gpu() const { return gpu_; }
  [[nodiscard]] cudaStream_t stream() const { return static_cast<cudaStream_t>(stream_); }
  /// Returns the stream as the integer layer's functions take it: a list with one GPU.
  [[nodiscard]] CudaStreamsFFI streams() const { return {&stream_, &gpu_, 1}; }

  /// Each of these throws Refusal if the GPU lacks the memory.
  DeviceWords allocate(size_t words);
  DeviceWords upload(const void* words, size_t count);

  /// Makes a scratch buffer with `make`, one of the backend's scratch functions. Its arguments are
  /// where to put the handle, and whether to allocate or only to return the size in bytes.
  Buffer allocate_buffer(const std::function<size_t(std::int8_t**, bool)>& make,
                         const std::function<void(std::int8_t**)>& release);

  /// Frees `key`, to make room for the next one. All scratch goes too, since it fits a key's shape.
  void drop(DeviceWords& key);

  /// Returns the scratch of an operation at a batch size, which `make` is called for only once. The
  /// backend chooses its kernel when it makes scratch, so one batch size cannot use another's.
  const Scratch& scratch(Operation operation, size_t count, const std::function<Scratch()>& make);

  DeviceWords keyswitch_key;
  DeviceWords bootstrap_key;
  DeviceWords packing_key;
  DeviceWords squashing_key;

 private:
  void drop_scratch();

  std::uint32_t gpu_;
  void* stream_;
  std::map<std::pair<Operation, size_t>, Scratch> scratch_;
  size_t scratch_bytes_ = 0;
  /// All bytes that were ever allocated. What it grows by while scratch is made is that scratch's
  /// size.
  size_t allocated_bytes_ = 0;
};

}  // namespace fhegpu::tfhe_rs
