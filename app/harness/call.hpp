#pragma once

// The calls that the runner (runner.hpp) makes of a case. A call is one run of a task on the
// backend. This file checks a first call and explains its failure, makes the further calls of
// `verify`, and repeats verified calls for `bench` while it checks that their outputs stay the
// same.

#include <array>
#include <set>

#include "app/harness/operation.hpp"

namespace fhegpu::harness {

/// A case with the job that runs its task.
struct Call {
  std::unique_ptr<Case> subject;
  std::unique_ptr<backends::Job> job;
};

/// Checks a case's first call, which has run. Throws WrongResult at the first stage that is wrong.
void check_first_call(const std::string& op, const Call& call, Inspection& inspection);

/// Runs another case in `arrays`, which come from the job of the `previous` call, and checks it
/// briefly (see Inspection::brief()). Throws WrongResult, with `name` as the stage that failed.
Call make_later_call(const std::string& name, std::unique_ptr<Case> subject,
                     backends::JobArrays arrays, const Call& previous, Inspection& inspection);

/// Throws the diff as a WrongResult, with copies of the call's arrays if the user wants a dump.
[[noreturn]] void fail_with_arrays(Diff diff, const Call& call, const Inspection& inspection);

/// Makes the further calls of `verify` after each case's first one. One CallSequence serves all the
/// cases of a run, so that calls which are costly with large keys are made only once.
class CallSequence {
 public:
  /// Makes the further calls of a case whose `first` call has passed its checks. Throws WrongResult
  /// at the first call that does not pass.
  void run(const PlannedCase& planned, Seed seed, const Call& first, Inspection& inspection);

 private:
  /// Whether the call is one that the backend takes and that is worth its time.
  bool wants(const FurtherCall& call, const PlannedCase& planned, Inspection& inspection);
  bool is_first_time(const std::string& what) { return done_.insert(what).second; }

  std::set<std::string> done_;
};

/// A record of a job's verified output, with which later runs are compared. The comparison is of
/// digests, so an output that is right need not be copied to the host.
class KnownOutput {
 public:
  explicit KnownOutput(const backends::Job& job);

  /// Throws WrongResult if the job's output differs from the record, or if it made a stray write.
  void check(const std::string& stage, const backends::Job& job) const;

 private:
  Word digest_;
  /// The start of the output, which is kept only to show where two outputs differ.
  std::vector<std::uint32_t> first_words_;
};

/// Runs three verified calls of one shape in turn, at the same addresses, and checks every output.
/// If one call were repeated instead, a backend could pass by returning a result that is left from
/// an earlier run, in a cache or in scratch. The order of the calls has no period, so such a result
/// is soon the wrong one: of any d runs in a row, one has other inputs than the run d before it.
class AlternatingCalls {
 public:
  static constexpr size_t kCalls = 3;

  /// `first` must be the last call that ran, and must outlive this object. The other calls are
  /// those that `make` gives for the seeds after `seed`, and they are run and checked here.
  AlternatingCalls(const Call& first, Seed seed,
                   const std::function<std::unique_ptr<Case>(Seed)>& make, Inspection& inspection);

  // run() and time() each take one turn, and throw WrongResult if its output is not the verified
  // one.
  void run(const std::string& stage);
  /// Takes a turn of each of `streams` at once, and returns the milliseconds until all have ended.
  /// If the device may have waited for the host, this takes a second turn with a longer head start,
  /// and returns that time.
  static double time(std::span<AlternatingCalls> streams, backends::TimingMethod method);

  [[nodiscard]] bool first_ran_last() const { return &call(turn_ - 1) == &first_; }

 private:
  [[nodiscard]] const Call& call(size_t turn) const;
  void end_turn(const std::string& stage);

  Inspection& inspection_;
  const Call& first_;
  std::array<Call, kCalls - 1> others_;
  std::vector<KnownOutput> outputs_;
  size_t turn_ = kCalls;  ///< The runs that verified the calls were the first turns.
};

}  // namespace fhegpu::harness
