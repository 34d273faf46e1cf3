#include "app/backends/job.hpp"

namespace fhegpu {

void Job::enqueue_stages() const {
  for (const Device::Enqueue& stage : stages_) stage();
}

double Job::run() {
  device().run([&] { arrays_.enqueue_reset(); });
  arrays_.remember_inputs();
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

TimedRun Job::time(TimingMethod method, HeadStart head_start, const Job& warm_up) {
  if (method.host_to_host) allocate_transfer_pieces();
  const bool warm = method.cache == Cache::kWarm;
  device().run([&] { (warm ? warm_up.arrays_ : arrays_).enqueue_reset(); });
  const auto after_flush = [&] {
    if (!warm) return;
    warm_up.enqueue_stages();
    arrays_.enqueue_reset();
  };
  return device().time(head_start, after_flush, [&] {
    if (method.host_to_host) enqueue_uploads();
    enqueue_stages();
    if (method.host_to_host) enqueue_download();
  });
}

std::optional<Transfers> Job::time_transfers() {
  if (!device().free_bytes()) return {};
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
    // A generated input is already in place. As many bytes go elsewhere, which takes as long.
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

}  // namespace fhegpu
