#pragma once

// The work of `fhegpu tune` for one set and one batch size: it times the planner's most promising
// configurations on the GPU, and finds the fastest that passes `verify`.

#include <chrono>
#include <functional>

#include "app/backends/backend.hpp"
#include "app/model/seed.hpp"

namespace fhegpu::search {

/// A configuration that was timed. Its times are scaled to the whole set.
struct Trial {
  backends::Candidate candidate;
  double measured_ms;     ///< This is infinite if it could not run.
  std::string problem{};  ///< Why it could not run, or did not pass `verify`.
  bool is_wrong = false;  ///< Whether that problem is a wrong result.
};

struct Tuned {
  size_t configurations;  ///< How many fit the card, timed or not.
  /// The first trial is the planner's own choice, and the others are in the order of their timing.
  std::vector<Trial> trials{};
  std::optional<size_t> winner{};  ///< Its index in `trials`; none if no trial passed.
};

struct TuningRequest {
  const Parameters& set;
  std::string variant;  ///< The arithmetic to stay within, or empty.
  size_t batch;
  Seed seed;
  /// No further group of configurations is compiled after this. The first group is timed, and the
  /// winner checked, in any case.
  std::chrono::steady_clock::time_point deadline;
  /// Is called before each trial with its number, and returns false to end the timing early.
  std::function<bool(size_t)> proceed;
};

/// Returns the order in which to time candidates that are ranked by their predicted times.
std::vector<backends::Candidate> timing_order(std::span<const backends::Candidate> ranked);

/// Throws BackendError if the backend cannot run the set.
Tuned tune(backends::Backend& backend, const backends::Planning& planning,
           const TuningRequest& request);

}  // namespace fhegpu::search
