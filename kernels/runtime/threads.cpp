// One pool of threads serves the loops of all callers. A caller lists its loop as open, wakes
// workers, and takes items itself, so the loop ends even if no worker ever joins it.

#include "kernels/runtime/threads.hpp"

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <new>
#include <string_view>
#include <system_error>
#include <thread>
#include <vector>

#include <omp.h>
#include <pthread.h>
#include <sched.h>

#include "kernels/core/error.hpp"
#include "kernels/core/float_environment.hpp"

namespace fhegpu::kernels {
namespace {

/// One call of for_each(), which its caller and some of the pool's workers run together.
struct Loop {
  const std::function<void(size_t)>& body;
  size_t items;
  std::atomic<size_t> next_item = 0;

  // The pool's mutex guards the three members below.
  size_t workers_wanted = 0;
  size_t workers_running = 0;
  std::exception_ptr failure{};

  /// Takes items until none is left. Returns the exception that ended the loop early, if one did.
  std::exception_ptr run() noexcept {
    try {
      for (size_t item = next_item++; item < items; item = next_item++) body(item);
      return nullptr;
    } catch (...) {
      next_item = items;
      return std::current_exception();
    }
  }
};

/// With OMP_PROC_BIND set, OpenMP pins the program's first thread to one core, and a new thread
/// inherits that. This lets the calling thread run on every core that OpenMP knows.
void run_on_all_openmp_places() {
  cpu_set_t processors;
  CPU_ZERO(&processors);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &processors);
  }
  if (CPU_COUNT(&processors) > 0) sched_setaffinity(0, sizeof(processors), &processors);
}

/// The workers that all host contexts of a process share. They start when a loop first needs them,
/// and sleep between loops until the process ends.
class Pool {
 public:
  static Pool& of_this_process() {
    // The pool is never destroyed, since its workers still wait on it while the process exits.
    static Pool* const pool = [] {
      // The child of a fork() has none of the workers, and its copy of the mutex may be locked for
      // ever. So it starts again with an empty pool at the same address.
      pthread_atfork(nullptr, nullptr, [] { new (&of_this_process()) Pool; });
      return new Pool;
    }();
    return *pool;
  }

  /// Runs the loop on the calling thread and on up to `workers` others.
  void run(Loop& loop, size_t workers) {
    std::unique_lock lock(mutex_);
    open_loops_.push_back(&loop);
    loop.workers_wanted = workers;
    demand_ += workers;
    grow_to(demand_);
    lock.unlock();
    for (size_t i = 0; i < workers; ++i) loop_opened_.notify_one();

    const std::exception_ptr own_failure = loop.run();

    // Every item has been taken, so only the workers that have already joined are waited for.
    lock.lock();
    std::erase(open_loops_, &loop);
    worker_finished_.wait(lock, [&] { return loop.workers_running == 0; });
    demand_ -= workers;
    if (own_failure) std::rethrow_exception(own_failure);
    if (loop.failure) std::rethrow_exception(loop.failure);
  }

 private:
  /// Starts threads until the pool has `workers`, or the system refuses one.
  void grow_to(size_t workers) noexcept {
    try {
      for (; workers_ < workers; ++workers_) std::thread(&Pool::serve, this).detach();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The system has refused a thread. A loop needs none but its caller's, so it goes on.
    }
  }

  /// The body of a worker, which joins the oldest open loop again and again.
  [[noreturn]] void serve() {
    const DefaultFloatEnvironment environment;
    run_on_all_openmp_places();
    std::unique_lock lock(mutex_);
    for (;;) {
      loop_opened_.wait(lock, [&] { return !open_loops_.empty(); });
      Loop& loop = *open_loops_.front();
      if (--loop.workers_wanted == 0) std::erase(open_loops_, &loop);
      ++loop.workers_running;
      lock.unlock();
      const std::exception_ptr failure = loop.run();
      lock.lock();
      if (failure) loop.failure = failure;
      if (--loop.workers_running == 0) worker_finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable loop_opened_;
  std::condition_variable worker_finished_;
  std::vector<Loop*> open_loops_;  ///< The loops that want more workers, oldest first.
  size_t workers_ = 0;
  size_t demand_ = 0;  ///< The workers that all running loops have asked for together.
};

/// Returns the best set that the processor has and the operating system has enabled. The features
/// are those for which vectorized.hpp compiles.
InstructionSet supported_instructions() {
#ifdef __x86_64__
  // A context may be made by a static constructor that runs before the compiler's own.
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    const bool has_avx512 = __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512vl");
    return has_avx512 ? InstructionSet::kAvx512 : InstructionSet::kAvx2;
  }
#endif
  return InstructionSet::kBaseline;
}

/// Returns the best set that the environment allows.
InstructionSet allowed_instructions() {
  const char* const value = secure_getenv("FHEGPU_MAX_ISA");
  const std::string_view name = value == nullptr ? "" : value;
  if (name == "baseline") return InstructionSet::kBaseline;
  if (name == "avx2") return InstructionSet::kAvx2;
  if (name == "avx512" || name.empty()) return InstructionSet::kAvx512;
  throw InvalidArgument("FHEGPU_MAX_ISA: is '", name, "'; expected baseline, avx2 or avx512");
}

}  // namespace

Threads Threads::of_this_machine(u32 count) {
  return {count == 0 ? omp_get_max_threads() : static_cast<int>(count),
          std::min(supported_instructions(), allowed_instructions())};
}

void Threads::for_each(size_t items, const std::function<void(size_t)>& body) const {
  const size_t threads = std::min<size_t>(count, items);
  if (threads <= 1) {
    for (size_t item = 0; item < items; ++item) body(item);
    return;
  }
  Loop loop{body, items};
  Pool::of_this_process().run(loop, threads - 1);
}

}  // namespace fhegpu::kernels
