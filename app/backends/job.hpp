#pragma once

#include "app/backends/job_arrays.hpp"
#include "app/model/noise.hpp"

namespace fhegpu {

/// The variant whose bootstraps equal the reference's word for word.
inline constexpr std::string_view kExactVariant = "exact";
/// The variant that uses no floating point.
inline constexpr std::string_view kIntegerVariant = "integer";
/// The name of the FFT bootstrap of a backend that has only one.
inline constexpr std::string_view kFftVariant = "fft";

/// That of a plugin with evaluation keys of its own.
inline constexpr std::string_view kBlackBoxVariant = "black-box";

enum class Cache : std::uint8_t { kCold, kWarm };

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

/// A stage that a backend has planned.
struct Launch {
  std::string variant;
  Device::Enqueue enqueue;
};

/// A task that is ready to run any number of times. Every run starts by writing the inputs and
/// poisoning all other arrays, so it finds nothing of an earlier run, and jobs can share memory.
class Job {
 public:
  Job(JobArrays arrays, std::string variant)
      : arrays_(std::move(arrays)), variant_(std::move(variant)) {}

  /// Adds work to the end of every run.
  void append(Device::Enqueue stage) { stages_.push_back(std::move(stage)); }

  /// Runs and waits. Returns the milliseconds that the stages took by the host's clock.
  double run();
  /// Runs with the inputs arriving behind other work on the device's queue. Work that was put on
  /// another queue then starts too early.
  void run_on_busy_queue();
  /// Runs a job that has run before, by the device's clock. For a warm cache, `warm_up` runs first.
  TimedRun time(TimingMethod method, HeadStart head_start, const Job& warm_up);
  /// Empty if the job runs in host memory.
  std::optional<Transfers> time_transfers();

  [[nodiscard]] JobArrays& arrays() { return arrays_; }
  [[nodiscard]] const JobArrays& arrays() const { return arrays_; }
  [[nodiscard]] const std::string& variant() const { return variant_; }
  [[nodiscard]] Product product() const {
    if (variant_.starts_with(kIntegerVariant)) return Product::kInteger;
    return variant_.starts_with(kExactVariant) ? Product::kExact : Product::kFft;
  }

  [[nodiscard]] size_t output_bytes() const { return arrays_.output_memory().size(); }
  [[nodiscard]] Word output_digest() const { return device().digest(arrays_.output_memory()); }

  /// Of a word of the output as it is stored.
  [[nodiscard]] int word_bits() const { return 8 * static_cast<int>(arrays_.output_word_bytes()); }
  [[nodiscard]] size_t output_words() const { return output_bytes() / arrays_.output_word_bytes(); }
  /// What read() gives for a word that was never written.
  [[nodiscard]] Word poison() const { return kPoisoned<Word> << (kWordBits - word_bits()); }

  /// `count` values of the output, from value `first` on. A word of the 32-bit torus is widened to
  /// the top half of a Word.
  template <class Value = Word>
  [[nodiscard]] std::vector<Value> read(size_t first, size_t count) const {
    if constexpr (std::is_same_v<Value, Word>) {
      if (word_bits() < kWordBits) return widened(read<HalfWord>(first, count));
    }
    std::vector<Value> values(count);
    device().copy_now(reinterpret_cast<std::byte*>(values.data()),
                      arrays_.output_memory().data() + first * sizeof(Value),
                      count * sizeof(Value));
    return values;
  }

  template <class Value = Word>
  [[nodiscard]] std::vector<Value> read_all() const {
    return read<Value>(
        0, std::is_same_v<Value, Word> ? output_words() : output_bytes() / sizeof(Value));
  }

 private:
  [[nodiscard]] const Device& device() const { return arrays_.device(); }
  void enqueue_stages() const;
  void allocate_transfer_pieces();
  void enqueue_uploads();
  void enqueue_download();

  JobArrays arrays_;
  std::string variant_;
  std::vector<Device::Enqueue> stages_;
  // The two ends of timed transfers whose contents are too large for the host to hold.
  std::vector<std::byte> host_piece_;
  Device::Memory device_piece_;
};

}  // namespace fhegpu
