#pragma once

// The context in which a case is checked, which the runner passes to Case::check().

#include <functional>
#include <map>

#include "app/harness/result.hpp"

namespace fhegpu::harness {

/// Gives a check the backend, on which it may run single stages, and takes what it reports besides
/// its verdict: notes, noise figures, and how strong the check was.
class Inspection {
 public:
  struct Options {
    std::string variant;
    size_t streams = 1;        ///< The streams that the case's jobs are planned for.
    bool run_stages = true;    ///< Whether run_stage() may run anything; false under a profiler.
    bool keep_inputs = false;  ///< Whether inputs are copied, for a dump.
    /// Is told of a wrong result before the backend is called again to find its cause.
    std::function<void(const Diff&)> on_failure{};
    /// Returns a task like the case's but with other inputs, of at most that batch size.
    std::function<backends::Task(size_t batch)> other_task{};
  };

  Inspection(backends::Backend& backend, Options options, CaseResult& result)
      : backend_(backend), options_(std::move(options)), result_(result) {}

  [[nodiscard]] backends::Backend& backend() const { return backend_; }
  [[nodiscard]] const Options& options() const { return options_; }

  /// Returns an inspection for a later call of a case whose first call has passed. A check that is
  /// given it looks only at the output, samples less, and adds no notes.
  [[nodiscard]] Inspection brief() const;
  [[nodiscard]] bool is_brief() const { return is_brief_; }
  /// Returns how many items to compare, given the `most` that the reference can afford for a first
  /// call. A brief inspection compares a sixteenth of that, and any compares at least two.
  [[nodiscard]] size_t budget(size_t most) const;

  /// Runs `task`, which is one stage of the operation, and returns its job. If the backend does not
  /// support it, this adds a note and returns null. Throws WrongResult after a stray write.
  std::unique_ptr<backends::Job> run_stage(const std::string& stage, const backends::Task& task);

  /// Returns the inputs with which that stage last ran, if it did and they were kept.
  [[nodiscard]] std::optional<ArrayCopies> inputs_of_stage(const std::string& stage) const;

  /// Adds a remark to the case's result, unless it is there already or the inspection is brief.
  void note(std::string text);
  void report(const NoiseResult& noise) { result_.noise = noise; }
  void report(const ErrorBits& error) { result_.error_bits = error; }

  /// Records that the output passed a check which a random output passes once in 2^bits times.
  void add_checked_bits(double bits) { checked_bits_ += bits; }
  [[nodiscard]] double checked_bits() const { return checked_bits_; }

 private:
  backends::Backend& backend_;
  Options options_;
  CaseResult& result_;
  bool is_brief_ = false;
  double checked_bits_ = 0;
  std::map<std::string, ArrayCopies> stage_inputs_;
};

/// Throws WrongResult if the job's last run wrote where it must not.
void check_for_stray_writes(const std::string& stage, const backends::Job& job);

}  // namespace fhegpu::harness
