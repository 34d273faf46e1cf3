// A guarded array lies in its allocation as [guard zone][array][guard zone]. If the allocation
// comes from a larger array of an earlier job, the second zone still follows this array's end
// directly, so that a write just past the end shows.

#include "app/backends/job.hpp"

#include <algorithm>
#include <ranges>

namespace fhegpu::backends {
namespace {

constexpr size_t kGuardBytes = size_t{64} << 10;

std::string indices_name(const Operand& operand) { return operand.name + " indices"; }

}  // namespace

JobArrays JobArrays::at_same_addresses() const {
  JobArrays next(device_, stream_);
  next.allocations_ = allocations_;
  return next;
}

JobArrays JobArrays::reading_from_output() const {
  JobArrays next = at_same_addresses();
  auto output = next.allocations_.extract(std::string(kOutputArray));
  next.allocations_.insert_or_assign(std::string(kInputArray), std::move(output.mapped()));
  return next;
}

JobArrays::Array& JobArrays::place(std::string_view name, size_t bytes, bool guarded) {
  const auto [entry, is_new] = arrays_.try_emplace(std::string(name));
  if (!is_new) return entry->second;

  Allocation& allocation = allocations_[entry->first];
  if (!allocation.memory || allocation.usable.size() < bytes || (guarded && !allocation.guarded)) {
    const size_t guard_bytes = guarded ? kGuardBytes : 0;
    const Device::Memory memory = device_.allocate(bytes + 2 * guard_bytes);
    allocation = {memory, {memory.get() + guard_bytes, bytes}, guarded};
  }
  return entry->second = {.memory = allocation.usable.first(bytes), .guarded = guarded};
}

std::byte* JobArrays::writable(std::string_view name, size_t bytes) {
  return place(name, bytes, /*guarded=*/true).memory.data();
}

std::byte* JobArrays::supplied(std::string_view name, std::span<const std::byte> contents) {
  Array& array = place(name, contents.size(), /*guarded=*/false);
  array.read_only = true;
  array.contents = contents;
  return array.memory.data();
}

std::span<std::byte> JobArrays::memory(const Operand& operand) {
  const size_t bytes = operand.rows * operand.width * operand.word_bytes;
  if (operand.name == kOutputArray) {
    output_word_bytes_ = operand.word_bytes;
    output_width_ = operand.width;
  }
  if (operand.contents.empty()) return {writable(operand.name, bytes), bytes};
  std::span<const std::byte> contents = std::as_bytes(operand.contents);
  if (operand.word_bytes == sizeof(HalfWord)) {
    contents = std::as_bytes(std::span(contents_32_[operand.name] = top_halves(operand.contents)));
  }
  return {supplied(operand.name, contents), bytes};
}

const std::uint32_t* JobArrays::indices(const Operand& operand) {
  if (operand.indices.empty()) return nullptr;
  return reinterpret_cast<const std::uint32_t*>(
      supplied(indices_name(operand), std::as_bytes(operand.indices)));
}

const Word* JobArrays::indices_64(const Operand& operand, size_t count) {
  std::vector<Word>& rows = indices_64_[indices_name(operand)];
  // A many-LUT has fewer items than the keyswitch that reads its outputs, and both get this array.
  rows.resize(operand.indices.empty() ? std::max(count, operand.rows) : count);
  for (size_t item = 0; item < rows.size(); ++item) rows[item] = operand.row_of(item);
  return reinterpret_cast<const Word*>(
      supplied(indices_name(operand), std::as_bytes(std::span(rows))));
}

const std::uint32_t* JobArrays::generated_input(size_t bytes, const Generator& generator,
                                                bool in_place) {
  Array& array = place(in_place ? kOutputArray : kInputArray, bytes, /*guarded=*/true);
  array.read_only = !in_place;
  array.generator = generator;
  return reinterpret_cast<const std::uint32_t*>(array.memory.data());
}

std::span<std::byte> JobArrays::scratch(size_t bytes) {
  scratch_bytes_ += bytes;
  return {writable("scratch " + std::to_string(scratch_arrays_++), bytes), bytes};
}

bool JobArrays::has_room_for_output(size_t bytes) const {
  const auto found = allocations_.find(kOutputArray);
  return found != allocations_.end() && found->second.usable.size() >= bytes;
}

std::span<std::byte> JobArrays::memory_named(std::string_view name) const {
  const auto found = arrays_.find(name);
  return found == arrays_.end() ? std::span<std::byte>() : found->second.memory;
}

std::vector<JobArrays::Input> JobArrays::inputs() const {
  std::vector<Input> all;
  for (const Array& array : arrays_ | std::views::values) {
    if (array.is_input()) all.push_back({array.memory, array.contents});
  }
  return all;
}

void JobArrays::write_input(const Array& array, std::byte* target) const {
  const size_t size = array.memory.size();
  if (array.copy_on_device) return device_.copy(target, array.copy_on_device.get(), size);
  if (!array.generator) return device_.copy(target, array.contents.data(), size);

  std::vector<std::uint32_t> words;
  for_each_piece(size, [&](size_t first, size_t bytes) {
    words.resize(bytes / sizeof(std::uint32_t));
    array.generator(first / sizeof(std::uint32_t), words);
    device_.copy_now(target + first, reinterpret_cast<const std::byte*>(words.data()), bytes);
  });
}

void JobArrays::enqueue_reset() const {
  for (const Array& array : arrays_ | std::views::values) {
    const std::span<std::byte> memory = array.memory;
    if (array.guarded) {
      device_.fill(memory.data() - kGuardBytes, kGuardBytes, kPoison);
      device_.fill(memory.data() + memory.size(), kGuardBytes, kPoison);
    }
    if (array.is_input()) {
      write_input(array, memory.data());
    } else {
      device_.fill(memory.data(), memory.size(), kPoison);
    }
  }
}

void JobArrays::enqueue_clearing_inputs() const {
  for (const Input& input : inputs()) device_.fill(input.memory.data(), input.memory.size(), 0);
}

void JobArrays::remember_inputs() {
  for (Array& array : arrays_ | std::views::values) {
    if (array.read_only && !array.digest) array.digest = device_.digest(array.memory);
  }
}

void JobArrays::keep_inputs_on_device() {
  for (Array& array : arrays_ | std::views::values) {
    if (!array.is_input() || array.copy_on_device) continue;
    // Half of the free memory is left for the arrays and scratch of later calls. The host reports
    // no free bytes, and so never makes a copy, for which it has no use.
    if (array.memory.size() > device_.free_bytes().value_or(0) / 2) continue;
    const Device::Memory copy = device_.allocate(array.memory.size());
    device_.run([&] { write_input(array, copy.get()); });
    array.copy_on_device = copy;
  }
}

bool JobArrays::is_poisoned(const std::byte* guard_zone) const {
  static const std::vector<std::byte> poison(kGuardBytes, std::byte{kPoison});
  std::vector<std::byte> found(kGuardBytes);
  device_.copy_now(found.data(), guard_zone, kGuardBytes);
  return found == poison;
}

std::optional<std::string> JobArrays::stray_writes() const {
  for (const auto& [name, array] : arrays_) {
    const std::span<std::byte> memory = array.memory;
    std::string what = name == kOutputArray ? "the output"
                       : array.read_only    ? "an input"
                                            : "a working buffer";
    if (array.digest && array.digest != device_.digest(memory)) return what;
    if (!array.guarded) continue;
    if (!is_poisoned(memory.data() - kGuardBytes)) return "memory before " + what;
    if (!is_poisoned(memory.data() + memory.size())) return "memory after " + what;
  }
  return {};
}

void Job::enqueue_stages() const {
  for (const Device::Enqueue& stage : stages_) stage();
}

void Job::reset() {
  device().run([&] { arrays_.enqueue_reset(); });
  arrays_.remember_inputs();
}

double Job::run() {
  reset();
  return milliseconds_of([&] { device().run([&] { enqueue_stages(); }); });
}

void Job::run_on_busy_queue() {
  // A copy from the host could wait for the queue, so the inputs come from the device.
  arrays_.keep_inputs_on_device();
  device().run([&] { arrays_.enqueue_clearing_inputs(); });
  device().run([&] {
    device().keep_busy();
    arrays_.enqueue_reset();
    enqueue_stages();
  });
}

void Job::run_together(std::span<Job* const> jobs) {
  std::vector<Device::Branch> branches;
  for (Job* const job : jobs) {
    job->reset();
    branches.push_back({&job->device(), [job] { job->enqueue_stages(); }});
  }
  const Device& first = jobs.front()->device();
  first.run([&] { first.fork_and_join(branches); });
}

TimedRun Job::time(TimingMethod method, HeadStart head_start, const Job& warm_up) {
  return time_together(std::array{Timed{this, &warm_up}}, method, head_start);
}

TimedRun Job::time_together(std::span<const Timed> jobs, TimingMethod method,
                            HeadStart head_start) {
  const bool warm = method.cache == Cache::kWarm;
  std::vector<Device::Branch> after_flush;
  std::vector<Device::Branch> timed;
  for (const Timed& entry : jobs) {
    Job& job = *entry.job;
    const Job& warm_up = *entry.warm_up;
    if (method.host_to_host) job.allocate_transfer_pieces();
    job.device().run([&] { (warm ? warm_up : job).arrays_.enqueue_reset(); });
    const auto warm_the_cache = [&] {
      warm_up.enqueue_stages();
      // The warm-up job may share this job's memory, so the inputs are written after it has run.
      job.arrays_.enqueue_reset();
    };
    const auto work = [&] {
      if (method.host_to_host) job.enqueue_uploads();
      job.enqueue_stages();
      if (method.host_to_host) job.enqueue_download();
    };
    if (warm) after_flush.push_back({&job.device(), warm_the_cache});
    timed.push_back({&job.device(), work});
  }
  const Device& first = jobs.front().job->device();
  return first.time(
      head_start, [&] { first.fork_and_join(after_flush); }, [&] { first.fork_and_join(timed); });
}

std::optional<Transfers> Job::time_transfers() {
  if (!device().is_gpu()) return {};
  allocate_transfer_pieces();
  return Transfers{
      .upload_ms = milliseconds_of([&] { device().run([&] { enqueue_uploads(); }); }),
      .download_ms = milliseconds_of([&] { device().run([&] { enqueue_download(); }); })};
}

void Job::allocate_transfer_pieces() {
  if (device_piece_) return;
  host_piece_.resize(std::min(kPieceBytes, output_bytes()));
  device_piece_ = device().allocate(host_piece_.size());
}

void Job::enqueue_uploads() {
  for (const auto& [memory, contents] : arrays_.inputs()) {
    if (!contents.empty()) {
      device().copy(memory.data(), contents.data(), contents.size());
      continue;
    }
    // A generated input is already in place, and the host does not hold it. The same number of
    // bytes is copied to a spare buffer instead, which takes as long.
    for_each_piece(memory.size(), [&](size_t /*first*/, size_t bytes) {
      device().copy(device_piece_.get(), host_piece_.data(), bytes);
    });
  }
}

void Job::enqueue_download() {
  for_each_piece(output_bytes(), [&](size_t first, size_t bytes) {
    device().copy(host_piece_.data(), arrays_.output_memory().data() + first, bytes);
  });
}

}  // namespace fhegpu::backends
