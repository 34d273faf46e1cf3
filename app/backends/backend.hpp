#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/backends/device.hpp"
#include "app/backends/tasks.hpp"
#include "app/model/error.hpp"
#include "app/model/noise.hpp"

namespace fhegpu {

/// Every byte of an output holds this before a run.
inline constexpr unsigned char kPoison = 0xa5;
template <class Unsigned>
inline constexpr Unsigned kPoisoned = static_cast<Unsigned>(-1) / 0xff * kPoison;

/// The variant whose bootstraps equal the reference's word for word.
inline constexpr std::string_view kExactVariant = "exact";
/// The other one, for a backend that has only one.
inline constexpr std::string_view kFftVariant = "fft";

struct TimingMethod {
  Cache cache = Cache::kCold;
  /// With the inputs' way to the device and the output's way back.
  bool host_to_host = false;

  bool operator==(const TimingMethod&) const = default;
};

struct Transfers {
  double upload_ms;
  double download_ms;
};

/// A task with its keys, inputs and outputs in place, ready to run any number of times.
class Job {
 public:
  virtual ~Job() = default;

  /// Restores the inputs, poisons the output, runs, and waits.
  virtual void run() = 0;
  /// The same, with the inputs arriving behind other work on the device's queue. Work that was put
  /// on another queue then starts too early.
  virtual void run_on_busy_queue() { run(); }
  /// Runs once more, and returns the milliseconds that it took.
  virtual double time(TimingMethod method) = 0;
  /// Empty if the job runs in host memory. The output is wrong from here to the next run().
  virtual std::optional<Transfers> time_transfers() { return {}; }

  [[nodiscard]] virtual size_t output_bytes() const = 0;
  virtual void read_bytes(size_t first, std::span<std::byte> bytes) const = 0;
  /// What the runs wrote that they must not have, if anything.
  [[nodiscard]] virtual std::optional<std::string> stray_writes() const { return {}; }

  [[nodiscard]] virtual std::string variant() const = 0;
  [[nodiscard]] virtual size_t scratch_bytes() const { return 0; }

  [[nodiscard]] Product product() const {
    return variant().starts_with(kExactVariant) ? Product::kExact : Product::kFft;
  }

  /// `count` values of the output, from value `first` on.
  template <class Value = Word>
  [[nodiscard]] std::vector<Value> read(size_t first, size_t count) const {
    std::vector<Value> values(count);
    read_bytes(first * sizeof(Value), std::as_writable_bytes(std::span(values)));
    return values;
  }

  template <class Value = Word>
  [[nodiscard]] std::vector<Value> read_all() const {
    return read<Value>(0, output_bytes() / sizeof(Value));
  }
};

struct GpuDescription {
  int index = 0;
  std::string name;
  int compute_capability = 0;  ///< 90 for 9.0.
  size_t multiprocessors = 0;
  size_t memory_bytes = 0;
  size_t l2_bytes = 0;
  size_t shared_bytes_per_block = 0;
  int clock_mhz = 0;
  int memory_clock_mhz = 0;
  std::string driver;  ///< The newest CUDA that it supports.
  std::string toolkit;
};

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// The SHA-256 of its library, if it is a plugin.
  [[nodiscard]] virtual std::string plugin_digest() const { return {}; }
  /// Empty if the backend runs on the host.
  [[nodiscard]] virtual std::optional<GpuDescription> gpu() const { return {}; }
  [[nodiscard]] virtual const Device& device() const { return host_device(); }

  /// The names of its bootstrap kernels.
  [[nodiscard]] virtual std::vector<std::string> variants() const = 0;
  /// Those that can run a set.
  [[nodiscard]] virtual std::vector<std::string> variants_for(const Parameters& set) const = 0;
  [[nodiscard]] virtual GroupOrder group_order() const { return GroupOrder::kForward; }

  /// An empty `variant` leaves the choice of bootstrap to the backend. The task must outlive the
  /// job. Throws Unsupported, or BackendError.
  virtual std::unique_ptr<Job> prepare(const Task& task, const std::string& variant) = 0;
  /// What it took to make the keys of the last prepare() ready, whenever that was done.
  [[nodiscard]] double key_setup_ms() const { return key_setup_ms_; }

  /// Another of its kind with a queue and keys of its own, for use on the calling thread.
  [[nodiscard]] virtual std::unique_ptr<Backend> sibling() const {
    throw Unsupported("the backend cannot be opened twice");
  }

 protected:
  double key_setup_ms_ = 0;
};

}  // namespace fhegpu
