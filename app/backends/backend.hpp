#pragma once

// The interface of a backend, which is whatever runs the operations, and the functions that open
// one. There are four kinds: `cuda` and `cpu` call libfhegpu (library_backend.hpp), `reference`
// runs the exact reference, and a plugin is a user's shared library (plugin/).
//
// The harness hands Backend::prepare() a task (task.hpp). That function asks the task for its
// stages, calls the backend's plan() for each to get a Launch, and joins the launches and their
// memory into a Job (job.hpp). Apart from describing itself, a backend thus needs to implement only
// plan().

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/backends/device.hpp"
#include "app/backends/job.hpp"
#include "app/backends/planning.hpp"
#include "app/backends/tasks.hpp"
#include "app/model/conventions.hpp"
#include "app/model/error.hpp"

namespace fhegpu::backends {

/// The milliseconds that each key of a job took to make. The map is indexed by the address of the
/// key's KeyCache, or of a plugin's loader, so a key that several stages use counts once.
using KeySetupTimes = std::map<const void*, double>;

/// A cache that holds one key: the one that was last asked for. Key is the type in which a backend
/// keeps a key. Jobs share the key, and so keep it alive after the cache has dropped it.
template <class Key>
class KeyCache {
 public:
  /// The object that the key's words come from. Only its identity matters here.
  using Source = std::shared_ptr<const void>;

  /// Every get() records in `setup_ms` how long its key took to make, even if it was cached.
  explicit KeyCache(KeySetupTimes& setup_ms) : setup_ms_(setup_ms) {}

  /// Returns the cached key if its source and form match, and otherwise replaces it by `make()`.
  /// `form` tells apart several representations of one source's key. Make is a callable that
  /// returns a std::shared_ptr<Key>.
  template <class Make>
  std::shared_ptr<Key> get(const Source& source, size_t form, Make make) {
    if (source != source_ || form != form_ || !key_) {
      key_.reset();  // First, so that two keys need not fit at once.
      making_ms_ = milliseconds_of([&] { key_ = make(); });
      source_ = source;
      form_ = form;
    }
    setup_ms_[this] = making_ms_;
    return key_;
  }

  void clear() { key_.reset(); }
  void clear_unless(const Source& source) {
    if (source != source_) clear();
  }

 private:
  KeySetupTimes& setup_ms_;
  double making_ms_ = 0;
  Source source_;
  size_t form_ = 0;
  std::shared_ptr<Key> key_;
};

/// What results record about a GPU.
struct GpuDescription {
  int index = 0;
  std::string name;
  int compute_capability = 0;  ///< 90 for 9.0.
  bool is_integrated = false;  ///< Whether the GPU's memory is the host's.
  size_t multiprocessors = 0;
  size_t memory_bytes = 0;
  size_t l2_bytes = 0;
  size_t shared_bytes_per_block = 0;
  int clock_mhz = 0;
  int memory_clock_mhz = 0;
  std::string driver;   ///< The newest CUDA version that the driver supports.
  std::string toolkit;  ///< The version of the CUDA Toolkit that fhegpu was built with.
  /// The card or the architecture that `--plan-for` named. It is empty without that option.
  std::string planned_for{};
};

/// The limit of `--streams`.
inline constexpr size_t kMostStreams = 128;

/// An implementation of the operations, which turns tasks into jobs on its device.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// Returns the SHA-256 of a plugin's shared library, and is empty for other backends.
  [[nodiscard]] virtual std::string plugin_digest() const { return {}; }
  /// The version that a plugin states for itself, or empty.
  [[nodiscard]] virtual std::string plugin_version() const { return {}; }
  /// Returns the backend's GPU, or nothing if it runs on the host.
  [[nodiscard]] virtual std::optional<GpuDescription> gpu() const { return {}; }
  [[nodiscard]] virtual const Device& device() const { return host_device(); }

  /// Returns the names of the backend's variants, which are its ways to run a bootstrap.
  [[nodiscard]] virtual std::vector<std::string> variants() const = 0;
  /// Returns the names of the variants that can run the set.
  [[nodiscard]] virtual std::vector<std::string> variants_for(const Parameters& set) const = 0;
  /// Returns the planner that chooses the backend's bootstraps. Only `cuda` has one.
  [[nodiscard]] virtual std::optional<Planning> planning() const { return {}; }
  /// Compiles the kernel that a configuration names, unless it is there already. Several
  /// threads may call this at once.
  virtual void compile(const Parameters& /*set*/, const std::string& /*configuration*/) const {}
  /// Returns the order in which the backend's blind rotation takes the groups of key bits.
  [[nodiscard]] virtual GroupOrder group_order() const { return GroupOrder::kForward; }

  /// Returns the backend's choices where correct implementations differ, such as how digits are
  /// rounded. Callers must give the backend keys whose parameters have these conventions applied.
  [[nodiscard]] virtual Conventions conventions() const { return {}; }
  /// Returns what cases must know of the backend. Callers must give it keys with these traits.
  [[nodiscard]] virtual BackendTraits traits() const { return {}; }
  /// Returns whether the backend can run sets whose torus has words of that many bits.
  [[nodiscard]] virtual bool takes_torus(int /*bits*/) const { return true; }

  /// Returns why the backend declines a set that has its conventions applied, or an empty string.
  /// This is known before any key is made.
  [[nodiscard]] virtual std::string why_declined(const Parameters& /*set*/) const { return {}; }

  /// An index array tells each item of a batch which row of an array to read or write. This returns
  /// whether the backend takes more than permutations: indices that repeat an input, or that pick
  /// from an array with more rows than the batch has items.
  [[nodiscard]] virtual bool takes_general_indices() const { return true; }

  /// Implements `--reproducible`: from now on, every job promises the same words at every batch
  /// size. The library is asked for that, and a plugin is held to it.
  void require_reproducible() { requires_reproducible_ = true; }
  [[nodiscard]] bool requires_reproducible() const { return requires_reproducible_; }

  /// Returns how many jobs may run at once, each on a stream of its own.
  [[nodiscard]] virtual size_t most_streams() const { return kMostStreams; }
  /// Returns an empty set of arrays, for a job on one of several streams. Stream 0 is device(), and
  /// the others are opened when they are first asked for.
  JobArrays arrays_on(StreamPlace stream);

  /// Plans each stage of a task, and returns the job that runs them in order in `arrays`. The task
  /// must outlive the job. An empty `variant` leaves the choice of bootstrap to the backend. Throws
  /// Unsupported if the backend does not offer the task, or BackendError if it fails.
  virtual std::unique_ptr<Job> prepare(const Task& task, const std::string& variant,
                                       JobArrays arrays);
  /// Prepares a task in newly allocated memory.
  std::unique_ptr<Job> prepare(const Task& task, const std::string& variant) {
    return prepare(task, variant, JobArrays(device()));
  }

  /// Returns the milliseconds that it took to make the keys of the last prepare() ready, even if
  /// that was done for an earlier job.
  [[nodiscard]] double key_setup_ms() const;

  /// Opens another backend of the same kind, with a queue and keys of its own, for use on the
  /// calling thread.
  [[nodiscard]] std::unique_ptr<Backend> sibling() const;

 protected:
  [[nodiscard]] virtual std::unique_ptr<Backend> open_sibling() const {
    throw Unsupported("the backend cannot be opened twice");
  }

  /// Opens the backend's next stream, and returns its cudaStream_t, or null on the host.
  virtual void* open_stream() { return nullptr; }

  /// Returns whether tasks are to add one stage for each call of libfhegpu; see JobBuilder.
  [[nodiscard]] virtual bool fuses_stages() const { return false; }

  /// Makes the stage's keys ready, asks `arrays` for its memory, and returns the closure that
  /// queues its work. The stage itself does not run yet.
  virtual Launch plan(const Stage& stage, const std::string& variant, JobArrays& arrays) = 0;

  KeySetupTimes key_setup_ms_;

 private:
  bool requires_reproducible_ = false;
  std::vector<std::unique_ptr<Device>> other_devices_;  ///< The devices of streams 1, 2 and so on.
};

/// The GPUs that this build can use. If there are none, `why_none` says why.
struct GpuList {
  std::vector<GpuDescription> gpus;
  std::string why_none;
};

GpuList list_gpus();

/// Returns the GPU with that index, or throws a BackendError that says why it cannot be used.
GpuDescription usable_gpu(int device);

/// Makes `gpu` the calling thread's current CUDA device.
void use_gpu(const GpuDescription& gpu);

/// Returns a Device for the calling thread's GPU that queues its work on `stream`, a cudaStream_t
/// that someone else, such as a plugin, owns.
std::unique_ptr<Device> make_cuda_device(const GpuDescription& gpu, void* stream);

std::unique_ptr<Backend> make_cuda_backend(const GpuDescription& gpu);
std::unique_ptr<Backend> make_cpu_backend();
std::unique_ptr<Backend> make_reference_backend();
std::unique_ptr<Backend> make_plugin_backend(const std::string& path, std::optional<int> device);
/// Returns a plugin's backend that only describes itself, as `--list` needs. It opens no state and
/// no GPU, and cannot prepare a task.
std::unique_ptr<Backend> describe_plugin(const std::string& path, std::optional<int> device);

/// Whether a `--backend` value is a plugin's path.
bool names_a_plugin(std::string_view name);

/// Opens `auto`, `cuda`, `cpu`, `reference` or a plugin. Only `auto` falls back to `cpu` without a
/// GPU, and only if neither `device` nor `plan_for` is given. Throws InputError or BackendError.
std::unique_ptr<Backend> open_backend(const std::string& name, std::optional<int> device,
                                      const std::string& plan_for = {});

}  // namespace fhegpu::backends
