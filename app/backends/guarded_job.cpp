#include "app/backends/guarded_job.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace fhegpu {
namespace {

constexpr size_t kGuardBytes = size_t{64} << 10;
/// The host holds only this much of a device's array at a time.
constexpr size_t kPieceBytes = size_t{16} << 20;

/// Calls `use` with the start and the length of each piece.
template <class Use>
void for_pieces(size_t bytes, Use use) {
  for (size_t first = 0; first < bytes; first += kPieceBytes) {
    use(first, std::min(kPieceBytes, bytes - first));
  }
}

/// Calls `use` with the start and the bytes of each piece of a bit reversal's input.
template <class Use>
void for_input_pieces(const BitReverseTask& task, Use use) {
  std::vector<std::uint32_t> words;
  for_pieces(task.bytes(), [&](size_t first, size_t bytes) {
    words.resize(bytes / sizeof(std::uint32_t));
    task.input(first / sizeof(std::uint32_t), words);
    use(first, std::as_bytes(std::span(words)));
  });
}

}  // namespace

GuardedJob::GuardedJob(const Device& device, size_t output_bytes)
    : device_(device), output_bytes_(output_bytes), output_(add_guarded(output_bytes)) {}

const std::byte* GuardedJob::upload_bytes(std::span<const std::byte> bytes) {
  inputs_.push_back({bytes, device_.allocate(bytes.size())});
  copy_now(inputs_.back().device.get(), bytes.data(), bytes.size());
  return inputs_.back().device.get();
}

std::uint32_t* GuardedJob::upload(const BitReverseTask& task) {
  reversal_ = &task;
  arrays_ = task.in_place ? output_ : add_guarded(task.bytes());
  if (!task.in_place) write_arrays();
  return reinterpret_cast<std::uint32_t*>(arrays_);
}

void GuardedJob::write_arrays() const {
  for_input_pieces(*reversal_, [&](size_t first, std::span<const std::byte> piece) {
    copy_now(arrays_ + first, piece.data(), piece.size());
  });
}

std::byte* GuardedJob::add_guarded(size_t bytes) {
  guarded_.push_back({device_.allocate(bytes + 2 * kGuardBytes), bytes});
  std::byte* const front = guarded_.back().memory.get();
  device_.fill(front, kGuardBytes, kPoison);
  device_.fill(front + kGuardBytes + bytes, kGuardBytes, kPoison);
  return front + kGuardBytes;
}

std::span<std::byte> GuardedJob::allocate_scratch(size_t bytes) {
  scratch_bytes_ += bytes;
  return {add_guarded(bytes), bytes};
}

void GuardedJob::define(std::string variant, Device::Enqueue enqueue) {
  variant_ = std::move(variant);
  enqueue_ = std::move(enqueue);
}

void GuardedJob::run() {
  device_.run([&] {
    device_.fill(output_, output_bytes_, kPoison);
    if (arrays_ == output_ || std::exchange(arrays_spoiled_, false)) write_arrays();
    enqueue_();
  });
}

void GuardedJob::run_on_busy_queue() {
  // A copy from the host could wait for the queue, so the inputs come from the device. Zeros stand
  // in for them meanwhile, which are valid as indices.
  std::vector<std::span<std::byte>> inputs;
  inputs.reserve(inputs_.size() + 1);
  for (const auto& [host, device] : inputs_) inputs.emplace_back(device.get(), host.size());
  if (reverses_out_of_place()) inputs.emplace_back(arrays_, output_bytes_);

  std::vector<Device::Memory> parked;
  device_.run([&] {
    for (const std::span<std::byte> input : inputs) {
      device_.copy(parked.emplace_back(device_.allocate(input.size())).get(), input.data(),
                   input.size());
      device_.fill(input.data(), input.size(), 0);
    }
  });
  device_.keep_busy();
  for (size_t i = 0; i < inputs.size(); ++i) {
    device_.copy(inputs[i].data(), parked[i].get(), inputs[i].size());
  }
  run();
}

double GuardedJob::time(TimingMethod method) {
  if (!method.host_to_host) return device_.time(enqueue_, method.cache);
  staging_.resize(std::min(kPieceBytes, output_bytes_));
  return device_.time(
      [&] {
        enqueue_uploads();
        enqueue_();
        enqueue_download();
      },
      method.cache);
}

std::optional<Transfers> GuardedJob::time_transfers() {
  if (!device_.free_bytes()) return {};
  staging_.resize(std::min(kPieceBytes, output_bytes_));
  return Transfers{
      .upload_ms = milliseconds_of([&] { device_.run([&] { enqueue_uploads(); }); }),
      .download_ms = milliseconds_of([&] { device_.run([&] { enqueue_download(); }); })};
}

void GuardedJob::enqueue_uploads() {
  for (const auto& [host, device] : inputs_) device_.copy(device.get(), host.data(), host.size());
  if (reversal_ == nullptr) return;
  // Any values take as long to move and to reverse.
  arrays_spoiled_ = true;
  for_pieces(output_bytes_, [&](size_t first, size_t bytes) {
    device_.copy(arrays_ + first, staging_.data(), bytes);
  });
}

void GuardedJob::enqueue_download() {
  for_pieces(output_bytes_, [&](size_t first, size_t bytes) {
    device_.copy(staging_.data(), output_ + first, bytes);
  });
}

void GuardedJob::read_bytes(size_t first, std::span<std::byte> bytes) const {
  copy_now(bytes.data(), output_ + first, bytes.size());
}

void GuardedJob::copy_now(std::byte* target, const std::byte* source, size_t bytes) const {
  device_.run([&] { device_.copy(target, source, bytes); });
}

bool GuardedJob::holds(const std::byte* device, std::span<const std::byte> expected) const {
  std::vector<std::byte> piece(std::min(expected.size(), kPieceBytes));
  bool equal = true;
  for_pieces(expected.size(), [&](size_t first, size_t bytes) {
    copy_now(piece.data(), device + first, bytes);
    equal = equal && std::memcmp(piece.data(), &expected[first], bytes) == 0;
  });
  return equal;
}

std::optional<std::string> GuardedJob::stray_writes() const {
  const std::vector<std::byte> poison(kGuardBytes, std::byte{kPoison});
  for (const auto& [memory, bytes] : guarded_) {
    const std::byte* const start = memory.get() + kGuardBytes;
    const std::string name = start == output_ ? "the output" : "a working buffer";
    if (!holds(memory.get(), poison)) return "memory before " + name;
    if (!holds(start + bytes, poison)) return "memory after " + name;
  }
  bool intact = std::ranges::all_of(
      inputs_, [&](const Input& input) { return holds(input.device.get(), input.host); });
  if (reverses_out_of_place()) {
    for_input_pieces(*reversal_, [&](size_t first, std::span<const std::byte> piece) {
      intact = intact && holds(arrays_ + first, piece);
    });
  }
  if (!intact) return "an input";
  return {};
}

}  // namespace fhegpu
