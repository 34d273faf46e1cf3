#include "app/backends/cuda/cuda_job.hpp"

#include <algorithm>
#include <cstring>

namespace fhegpu::cuda {
namespace {

constexpr size_t kGuardBytes = size_t{64} << 10;
constexpr size_t kComparedAtOnce = size_t{16} << 20;

}  // namespace

CudaJob::CudaJob(const Context& context, size_t output_bytes)
    : context_(context), output_bytes_(output_bytes), output_(add_guarded(output_bytes)) {}

const std::byte* CudaJob::upload_bytes(std::span<const std::byte> bytes) {
  inputs_.push_back({bytes, {bytes, context_.stream}});
  return inputs_.back().device.data();
}

std::byte* CudaJob::add_guarded(size_t bytes) {
  std::byte* const front = guarded_.emplace_back(bytes + 2 * kGuardBytes).data();
  kernels::fill_bytes_async(front, kGuardBytes, kPoison, context_.stream);
  kernels::fill_bytes_async(front + kGuardBytes + bytes, kGuardBytes, kPoison, context_.stream);
  return front + kGuardBytes;
}

kernels::Scratch CudaJob::allocate_scratch(size_t bytes) {
  scratch_bytes_ += bytes;
  return kernels::Scratch({add_guarded(bytes), bytes});
}

void CudaJob::define(std::string variant, std::function<void()> enqueue,
                     std::function<void()> restore) {
  variant_ = std::move(variant);
  enqueue_ = std::move(enqueue);
  restore_ = std::move(restore);
}

void CudaJob::run() {
  translated([&] {
    kernels::fill_bytes_async(output_, output_bytes_, kPoison, context_.stream);
    if (restore_) restore_();
    enqueue_();
    context_.stream.synchronize();
  });
}

double CudaJob::time() {
  return translated([&] {
    // The flush also keeps the GPU busy while the first launches are queued.
    context_.flush(context_.stream);
    context_.start.record(context_.stream);
    enqueue_();
    context_.stop.record(context_.stream);
    return context_.stop.milliseconds_since(context_.start);
  });
}

void CudaJob::read_bytes(size_t first, std::span<std::byte> bytes) const {
  download(output_ + first, bytes);
}

void CudaJob::download(const std::byte* device, std::span<std::byte> bytes) const {
  translated([&] {
    kernels::copy_async(bytes.data(), device, bytes.size(), context_.stream);
    context_.stream.synchronize();
  });
}

bool CudaJob::holds(const std::byte* device, std::span<const std::byte> expected) const {
  std::vector<std::byte> piece(std::min(expected.size(), kComparedAtOnce));
  for (size_t first = 0; first < expected.size(); first += piece.size()) {
    piece.resize(std::min(piece.size(), expected.size() - first));
    download(device + first, piece);
    if (std::memcmp(piece.data(), &expected[first], piece.size()) != 0) return false;
  }
  return true;
}

std::optional<std::string> CudaJob::stray_writes() const {
  const std::vector<std::byte> poison(kGuardBytes, std::byte{kPoison});
  for (const auto& buffer : guarded_) {
    const std::string name = &buffer == &guarded_.front() ? "the output" : "a working buffer";
    if (!holds(buffer.data(), poison)) return "memory before " + name;
    if (!holds(buffer.data() + buffer.size() - kGuardBytes, poison)) return "memory after " + name;
  }
  for (const Input& input : inputs_) {
    if (!holds(input.device.data(), input.host)) return "an input";
  }
  return {};
}

}  // namespace fhegpu::cuda
