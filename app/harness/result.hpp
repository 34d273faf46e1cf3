#pragma once

// The result of one case: its status, and its noise figures and timing if it has them. The runner
// fills these structs in, and reports, result files and the CI gate read them.
// docs/reference/results.md describes their form in files.

#include <map>

#include "app/backends/backend.hpp"
#include "app/harness/case_id.hpp"
#include "app/harness/diff.hpp"

namespace fhegpu::harness {

/// The command that a case is run for.
enum class Purpose : std::uint8_t { kVerify, kBench, kNoise };

inline const char* command_name(Purpose purpose) {
  return purpose == Purpose::kVerify ? "verify" : purpose == Purpose::kBench ? "bench" : "noise";
}

enum class Status : std::uint8_t { kPass, kFail, kSkipped };

inline const char* status_name(Status status) {
  return status == Status::kPass ? "pass" : status == Status::kFail ? "fail" : "skipped";
}

/// The figures that only the `noise` command measures. docs/reference/noise.md defines them.
struct NoiseStudy {
  double variance_low;  ///< The lower end of the variance's 99% confidence interval.
  double variance_high;
  double floor;  ///< The variance below which a kernel must have dropped noise.
  double bias;   ///< How far the mean error lies from the mean that the model expects.
  /// log2 of the chance that a bootstrap fails, for an operation in which one can.
  std::optional<double> log2_p_fail{};
};

/// The variance of the outputs' phase errors (their noise), as measured and as the model predicts
/// it.
struct NoiseResult {
  size_t samples;
  double variance;
  double predicted;
  double limit;       ///< The largest true variance that is accepted.
  double detectable;  ///< The measured variance above which a case fails, at this many samples.
  std::optional<NoiseStudy> study{};
};

/// How far the outputs of a part of a bootstrap lie from the exact ones. Each figure is log2(1 + e)
/// for an error of e units of the torus, so it is about the number of low bits that are wrong.
struct ErrorBits {
  double rms;
  double largest;
  double bound;  ///< The largest error that passes.
};

/// How much of each resource one run needs, in bytes or multiply-adds; see timing.hpp.
using Demands = std::map<backends::Resource, double>;

/// The size of one instance of a circuit.
struct CircuitSize {
  size_t bootstraps;
  size_t rounds;
};

/// What one run of a case gets done.
struct Work {
  std::string unit;  ///< What `items` counts.
  double items;
  double bytes = 0;   ///< Bytes read plus written, if memory bounds the operation.
  Demands demands{};  ///< Set for an operation that arithmetic may bound.
  std::optional<CircuitSize> circuit{};
  /// The part of the demand for memory that is no key, and that streams therefore cannot share.
  double unshared_bytes = 0;
};

/// The measured peak rate of the resource that a case came nearest to exhausting.
struct Ceiling {
  backends::Resource resource;
  double per_second;
  double share;  ///< The fraction of that rate which the case reached.
};

/// The speed of the host, beside which a GPU's is shown.
struct CpuBaseline {
  CaseId id;  ///< The case that was timed: a smaller one, if the same would take long.
  double per_second;
};

/// What a case costs besides its timed runs.
struct Overheads {
  double key_setup_ms;
  double first_call_ms;
  std::optional<backends::Transfers> transfers{};
  /// How much less device memory is free after the first call than when the runner started.
  std::optional<size_t> device_bytes{};
};

/// The samples that one process took of a case.
struct Measurement {
  std::vector<double> samples_ms;
  double median_ms;
  size_t throttled_samples = 0;
};

/// The times of a case's runs, and the figures that go with them.
struct Timing {
  std::vector<double> samples_ms;
  double median_ms;
  double spread;  ///< The interquartile range over the median.
  Work work;
  size_t scratch_bytes;
  size_t throttled_samples = 0;
  std::optional<Overheads> overheads{};
  std::optional<Ceiling> ceiling{};
  std::optional<CpuBaseline> cpu{};
  /// Every measurement in order, if the gate timed the case in several processes. The samples and
  /// the median above are then those of the process with the middle median.
  std::vector<Measurement> processes{};

  [[nodiscard]] double per_second() const { return work.items / median_ms * 1e3; }
  [[nodiscard]] double bytes_per_second() const { return work.bytes / median_ms * 1e3; }
};

/// The identity of a case, by which the results of two runs are matched. The variant that a planner
/// chose is no part of it, so that a case can still be compared after the planner has changed.
struct CaseKey {
  Purpose purpose;
  CaseId id;
  std::string requested_variant;

  auto operator<=>(const CaseKey&) const = default;

  [[nodiscard]] std::string label() const {
    return requested_variant.empty() ? id.label() : id.label() + " " + requested_variant;
  }
};

struct CaseResult {
  CaseId id;
  Purpose purpose = Purpose::kVerify;
  std::string requested_variant{};  ///< Empty if the choice was left to the backend.
  std::string backend;
  std::string variant{};  ///< The variant that ran.
  /// The variant with the settings of its kernel. It is empty if there are none.
  std::string configuration{};
  /// Whether the backend promised that the words do not depend on the batch or the stream.
  bool is_reproducible = false;
  Status status = Status::kSkipped;
  std::string reason{};  ///< Why the case failed or was skipped.
  /// Whether the case was skipped although the user asked for it, or because the device failed or
  /// is too small.
  bool refused = false;
  std::vector<std::string> notes{};  ///< What was sampled or left out.
  std::optional<Diff> diff{};
  std::string replay{};
  std::optional<NoiseResult> noise{};
  std::optional<Timing> timing{};
  std::optional<ErrorBits> error_bits{};

  [[nodiscard]] CaseKey key() const { return {purpose, id, requested_variant}; }
};

}  // namespace fhegpu::harness
