#pragma once

// Takes one planned case (operation.hpp) to its result. A "call" is one run of a task on the
// backend. Runner::run() does the following, and stops at the first failure:
//
//   1. It makes the case from the seed, has the backend prepare a job, and runs that once.
//   2. It looks for stray writes, and has the case judge the output. After a wrong output, it
//      looks for the likely cause and the first wrong stage. After a right one, it lets the case
//      repeat the call under stress. `noise` and `bench --profile` end here.
//   3. It runs the job again behind a busy queue, and requires the same output. This finds work
//      that was put on another stream, which would also escape the timer. If the job promises
//      reproducible words, `verify` then checks that, and so does `bench --reproducible`.
//   4. For `verify`, it makes the operation's further calls (CallSequence in call.hpp).
//      For `bench`, it verifies two more calls with other inputs (AlternatingCalls in call.hpp).
//   5. It checks calls with new inputs until a random output would have passed all the checks less
//      than once in 2^20 times. A few outputs of a noisy set are not enough for that.
//   6. For `bench`, it times the three verified calls in turn until the median is steady or a limit
//      is reached (timing.hpp), and compares every timed run's output with the verified one.
//      With `--streams`, each stream has three such calls of its own, and all take a turn at once.
//
// So no time is ever reported for a run whose output was not checked.

#include <map>

#include "app/harness/call.hpp"
#include "app/harness/operation.hpp"
#include "app/harness/timing.hpp"

namespace fhegpu::harness {

/// Measures a case on a host backend, so that a GPU's speed can be shown as a speed-up over it.
/// This is unrelated to the baseline of the CI gate, which is a stored run.
class HostSpeedMeter {
 public:
  /// If `backend` is null, speed_of() returns nothing.
  explicit HostSpeedMeter(backends::Backend* backend) : backend_(backend) {}

  /// Returns the speed of the case, with its batch and size reduced if they are large. Returns
  /// nothing if the keys are large, or if the backend cannot run the case or gets it wrong.
  std::optional<CpuBaseline> speed_of(const PlannedCase& planned, Seed seed,
                                      Inspection& inspection);

 private:
  [[nodiscard]] double measure_speed(const PlannedCase& planned, Seed seed) const;

  backends::Backend* backend_;
  std::map<CaseId, double> speeds_;
};

/// The environment variable that tells CUDA how many hardware queues to give a process's streams.
/// Streams that share a queue may wait for each other.
inline constexpr const char* kConnectionsVariable = "CUDA_DEVICE_MAX_CONNECTIONS";

struct RunSettings {
  Purpose purpose;
  Seed seed;
  backends::TimingMethod method{};
  /// Whether `bench` runs each case once and times nothing, to leave a profiler one run to see.
  bool profile = false;
  bool keep_arrays = false;  ///< Whether a failure keeps its arrays, for `--dump`.
  /// Is given a failed result before the search for its cause, which a plugin may not survive.
  std::function<void(const CaseResult&)> on_failure{};
  /// Whether the backend can answer only a case's first call, as a folder of outputs does.
  bool only_first_call = false;
};

/// Checks cases on a backend and, for a benchmark, times those that are right.
class Runner {
 public:
  /// If a `baseline` backend is given, each timed case also gets that backend's speed.
  Runner(backends::Backend& backend, RunSettings settings, backends::Backend* baseline = nullptr);

  /// Checks the case and, for `bench`, times it. A wrong output makes the result a failure, and any
  /// other error makes it a skip with a reason; neither is thrown.
  CaseResult run(const PlannedCase& planned);

  /// Returns the result of a case that has not run, whose status is kSkipped.
  [[nodiscard]] CaseResult blank_result(const PlannedCase& planned) const;

 private:
  void check_and_time(const PlannedCase& planned, CaseResult& result);
  Inspection inspection_of(const PlannedCase& planned, CaseResult& result) const;
  Timing time(const PlannedCase& planned, const Call& first, Overheads overheads,
              Inspection& inspection);

  backends::Backend& backend_;
  RunSettings settings_;
  HostSpeedMeter baseline_;
  std::optional<size_t> free_bytes_at_start_;
  Ceilings ceilings_;
  CallSequence calls_;
};

}  // namespace fhegpu::harness
