#pragma once

// A job is a task that a backend has made ready to run: its arrays in a device's memory
// (JobArrays), and one closure for each stage that queues the stage's work (from a Launch).
// Backend::prepare() builds it, and the harness runs it, reads its output and times it.
//
// A job distrusts the kernels that it runs. Before every run it writes the inputs afresh and fills
// all other arrays with a poison byte, so a word that was never written shows, and nothing is left
// of an earlier run. Afterwards, guard zones and digests of the inputs reveal stray writes.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/backends/device.hpp"
#include "app/backends/task.hpp"
#include "app/noise/formulas.hpp"

namespace fhegpu::backends {

/// Before a run, every byte that a kernel may write holds this value, and so does every guard zone.
inline constexpr unsigned char kPoison = 0xa5;

/// A value of the unsigned integer type Unsigned whose bytes are all kPoison.
template <class Unsigned>
inline constexpr Unsigned kPoisoned = static_cast<Unsigned>(-1) / 0xff * kPoison;

/// Which of several streams that run at once a job is on. The job is planned for that many.
struct StreamPlace {
  size_t index = 0;
  size_t count = 1;
};

/// The named arrays of one job on a device. Each is allocated when it is first asked for. An array
/// that kernels write has a guard zone at either end, which shows a write out of bounds.
class JobArrays {
 public:
  /// A Generator fills `words` with an input from 32-bit word `first` on, so that the host need not
  /// hold all of that input at once.
  using Generator = std::function<void(size_t first, std::span<std::uint32_t> words)>;

  /// `device` is the backend's device for that stream; see Backend::arrays_on().
  explicit JobArrays(const Device& device, StreamPlace stream = {})
      : device_(device), stream_(stream) {}

  /// Returns an empty set of arrays for another job, in which each array will lie where its
  /// namesake here does, if it fits there. This exposes a backend that remembers results by their
  /// address.
  [[nodiscard]] JobArrays at_same_addresses() const;
  /// Works like at_same_addresses(), except that the next job's inputs will lie where this job's
  /// output does.
  [[nodiscard]] JobArrays reading_from_output() const;

  // A backend asks for these while it plans a stage.

  /// Returns the operand's memory, whose words have `operand.word_bytes` bytes each. An operand
  /// with contents becomes a read-only input, which is written at each reset and not here.
  std::span<std::byte> memory(const Operand& operand);
  /// Returns memory() as 64-bit words, for an operand that only the 64-bit torus has.
  Word* words(const Operand& operand) { return reinterpret_cast<Word*>(memory(operand).data()); }
  /// Returns the operand's indices in the device's memory, or null if it has none.
  const std::uint32_t* indices(const Operand& operand);
  /// Returns the rows of `count` items as 64-bit indices, as plugins take them. The result is never
  /// null: an operand without indices gets 0, 1, 2 and so on.
  const Word* indices_64(const Operand& operand, size_t count);
  /// Returns an input of `bytes` bytes that `generator` writes at each reset. For work in place,
  /// this array is the output too.
  const std::uint32_t* generated_input(size_t bytes, const Generator& generator, bool in_place);
  /// Returns the job's output as an array of Value, for a stage that has no output operand.
  template <class Value>
  Value* output(size_t bytes) {
    return reinterpret_cast<Value*>(writable(kOutputArray, bytes));
  }
  /// Returns a named working array of `count` elements of type Value.
  template <class Value>
  Value* intermediate(std::string_view name, size_t count) {
    return reinterpret_cast<Value*>(writable(name, count * sizeof(Value)));
  }
  /// Returns a new working array at every call, and counts it in scratch_bytes().
  std::span<std::byte> scratch(size_t bytes);
  /// Whether an output of this size needs no new memory.
  [[nodiscard]] bool has_room_for_output(size_t bytes) const;

  // The job uses these around each run.

  /// Queues the writing of every input, and the poisoning of all other arrays and the guard zones.
  void enqueue_reset() const;
  /// Queues zeros for every input. Zeros are valid indices, so a kernel that reads them by mistake
  /// stays within its arrays.
  void enqueue_clearing_inputs() const;
  /// Records the inputs' digests for stray_writes(). Call it after a reset.
  void remember_inputs();
  /// Keeps a copy of each input on the device if there is room, so that later resets are quick and
  /// never wait for the host.
  void keep_inputs_on_device();
  /// Names memory that was written since the last reset and must not have been, such as "an input"
  /// or "memory after the output". Returns nothing if there is none.
  [[nodiscard]] std::optional<std::string> stray_writes() const;

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] StreamPlace stream() const { return stream_; }
  /// Returns the array of that name, or an empty span if the job has none.
  [[nodiscard]] std::span<std::byte> memory_named(std::string_view name) const;
  [[nodiscard]] std::span<std::byte> output_memory() const { return memory_named(kOutputArray); }
  [[nodiscard]] size_t output_word_bytes() const { return output_word_bytes_; }
  /// Returns the words in a row of the output, or 0 if that is no operand.
  [[nodiscard]] size_t output_width() const { return output_width_; }
  [[nodiscard]] size_t scratch_bytes() const { return scratch_bytes_; }

  /// An input's memory, with its contents if the host holds them whole.
  struct Input {
    std::span<std::byte> memory;
    std::span<const std::byte> contents;
  };
  [[nodiscard]] std::vector<Input> inputs() const;

 private:
  /// Memory that several jobs may use in turn.
  struct Allocation {
    Device::Memory memory;
    std::span<std::byte> usable;  ///< Between the guard zones, if it has them.
    bool guarded;
  };

  /// One array of this job, which lies at the start of the allocation of the same name.
  struct Array {
    std::span<std::byte> memory{};
    bool guarded = false;
    bool read_only = false;
    // An input has either contents, or a generator of contents that are too large to hold.
    std::span<const std::byte> contents{};
    Generator generator{};
    Device::Memory copy_on_device{};  ///< Set by keep_inputs_on_device().
    std::optional<Word> digest{};     ///< Set by remember_inputs().

    [[nodiscard]] bool is_input() const { return !contents.empty() || generator; }
  };

  /// Returns the array of that name, after placing it if it is new.
  Array& place(std::string_view name, size_t bytes, bool guarded);
  std::byte* writable(std::string_view name, size_t bytes);
  std::byte* supplied(std::string_view name, std::span<const std::byte> contents);
  void write_input(const Array& array, std::byte* target) const;
  [[nodiscard]] bool is_poisoned(const std::byte* guard_zone) const;

  const Device& device_;
  StreamPlace stream_;
  /// The allocations may include memory of earlier jobs in which this job has no array.
  std::map<std::string, Allocation, std::less<>> allocations_;
  std::map<std::string, Array, std::less<>> arrays_;
  // These two own the host's copies of inputs that had to be converted: indices to 64 bits, and
  // words to those of the 32-bit torus.
  std::map<std::string, std::vector<Word>> indices_64_;
  std::map<std::string, std::vector<HalfWord>> contents_32_;
  size_t output_word_bytes_ = sizeof(Word);
  size_t output_width_ = 0;
  size_t scratch_arrays_ = 0;
  size_t scratch_bytes_ = 0;
};

/// The variant whose bootstraps equal the reference's word for word.
inline constexpr std::string_view kExactVariant = "exact";
/// The variant that uses no floating point.
inline constexpr std::string_view kIntegerVariant = "integer";
/// The name of the FFT bootstrap of a backend that has only one.
inline constexpr std::string_view kFftVariant = "fft";

/// The variant of a black box: a plugin that makes evaluation keys of its own, and so can be judged
/// only by what its outputs decrypt to.
inline constexpr std::string_view kBlackBoxVariant = "black-box";

/// Whether a timed run finds the device's cache flushed, or as a run of another job left it.
enum class Cache : std::uint8_t { kCold, kWarm };

struct TimingMethod {
  Cache cache = Cache::kCold;
  /// Whether the time includes copying the inputs to the device and the output back.
  bool host_to_host = false;

  bool operator==(const TimingMethod&) const = default;
};

/// The times to copy a job's inputs to the device, and its output to the host.
struct Transfers {
  double upload_ms;
  double download_ms;
};

/// A stage that a backend has planned. Its keys and its memory are ready, and its kernels chosen.
struct Launch {
  std::string variant;      ///< The name of the kernels that were chosen, which may be empty.
  Device::Enqueue enqueue;  ///< Queues the stage's work, which may be several kernel launches.
  /// The variant with the settings of its kernel, if it has any.
  std::string configuration{};
  /// Whether the backend promises that an output's words do not depend on the batch or the stream.
  bool is_reproducible = false;
};

/// A task that is ready to run any number of times. Every run starts by writing the inputs and
/// poisoning all other arrays, so it finds nothing of an earlier run, and jobs can share memory.
class Job {
 public:
  Job(JobArrays arrays, std::string variant, std::string configuration = {},
      bool is_reproducible = false)
      : arrays_(std::move(arrays)),
        variant_(std::move(variant)),
        configuration_(std::move(configuration)),
        is_reproducible_(is_reproducible) {}

  /// Adds work to the end of every run.
  void append(Device::Enqueue stage) { stages_.push_back(std::move(stage)); }

  /// Runs and waits. Returns the milliseconds that the stages took by the host's clock.
  double run();
  /// Runs with the inputs arriving behind other work on the device's queue. Work that a backend
  /// puts on another queue then starts too early, reads zeros, and gives a wrong output.
  void run_on_busy_queue();
  /// Times one run by the device's clock. The job must have run before. For a warm cache, the job
  /// `warm_up` runs first, untimed.
  TimedRun time(TimingMethod method, HeadStart head_start, const Job& warm_up);

  // These two work like run() and time() for several jobs at once, each on a stream of its own. The
  // first job's device starts them all, and waits for them all.

  /// A job to time, and the one that warms the cache for it.
  struct Timed {
    Job* job;
    const Job* warm_up;
  };
  static void run_together(std::span<Job* const> jobs);
  static TimedRun time_together(std::span<const Timed> jobs, TimingMethod method,
                                HeadStart head_start);

  /// Times the copies to and from the device. Returns nothing if the job runs in host memory.
  std::optional<Transfers> time_transfers();

  [[nodiscard]] JobArrays& arrays() { return arrays_; }
  [[nodiscard]] const JobArrays& arrays() const { return arrays_; }
  [[nodiscard]] const std::string& variant() const { return variant_; }
  [[nodiscard]] const std::string& configuration() const { return configuration_; }
  [[nodiscard]] bool is_reproducible() const { return is_reproducible_; }
  /// Returns the arithmetic of the job's external products, which the variant's name tells. It
  /// decides how much error the checks allow.
  [[nodiscard]] noise::Product product() const {
    if (variant_ == kIntegerVariant) return noise::Product::kInteger;
    return variant_ == kExactVariant ? noise::Product::kExact : noise::Product::kFft;
  }

  [[nodiscard]] size_t output_bytes() const { return arrays_.output_memory().size(); }
  [[nodiscard]] Word output_digest() const { return device().digest(arrays_.output_memory()); }

  /// Returns the number of bits in a word of the output as it is stored: 32 or 64.
  [[nodiscard]] int word_bits() const { return 8 * static_cast<int>(arrays_.output_word_bytes()); }
  [[nodiscard]] size_t output_words() const { return output_bytes() / arrays_.output_word_bytes(); }
  /// Returns what read() gives for a word that was never written.
  [[nodiscard]] Word poison() const { return kPoisoned<Word> << (kWordBits - word_bits()); }

  /// Copies `count` values of type Value from the output, from value `first` on. If Value is Word,
  /// a word of the 32-bit torus becomes the top half of a Word.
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
  void reset();
  void enqueue_stages() const;
  void allocate_transfer_pieces();
  void enqueue_uploads();
  void enqueue_download();

  JobArrays arrays_;
  std::string variant_;
  std::string configuration_;
  bool is_reproducible_;
  std::vector<Device::Enqueue> stages_;
  // These are the two ends of timed transfers, which go a piece at a time because the whole array
  // may be too large for the host to hold.
  std::vector<std::byte> host_piece_;
  Device::Memory device_piece_;
};

}  // namespace fhegpu::backends
