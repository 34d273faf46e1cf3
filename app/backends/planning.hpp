#pragma once

// The library's planner of bootstraps, as `plan`, `tune` and `search` use it: it ranks the
// configurations of a set on a card, and keeps what tuning finds. It runs nothing, so the card need
// not be there.

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "app/model/parameters.hpp"

namespace fhegpu::kernels::single_stages {
struct PlanningTarget;
}  // namespace fhegpu::kernels::single_stages

namespace fhegpu::kernels::bootstrap {
class Planner;
}  // namespace fhegpu::kernels::bootstrap

namespace fhegpu::backends {

/// One way to run a batch of bootstraps.
struct Candidate {
  std::string variant;  ///< The name that results show.
  std::string kernel;
  std::string configuration;  ///< The text that asks for just this candidate as a variant.
  /// Candidates with the same text here cut the batch into blocks alike, and differ only in detail.
  std::string family;
  double predicted_ms;
  /// What the prediction rests on: "model", "h100 rows" or the user's own "tuning".
  std::string predicted_by;
  bool needs_compiler;  ///< Whether NVRTC compiles it.

  [[nodiscard]] bool has_a_row() const { return predicted_by != "model"; }
};

/// The planner's view of one batch.
struct Ranking {
  /// The candidates from the fastest on. A plan takes the first.
  std::vector<Candidate> candidates;
  /// The batch over the ciphertexts that the first candidate runs at once.
  double waves;
  size_t scratch_bytes;  ///< The scratch of the first candidate.
  bool is_reproducible;  ///< Whether every candidate, at every batch size, gives the same words.
  std::string note;      ///< Why faster candidates are missing, if the user can mend that.
  /// The reasons for the arithmetic, and for kernels that are missing by their nature.
  std::vector<std::string> reasons;
};

/// Which candidates Planning::rank() lists.
enum class Listing : std::uint8_t {
  kAsPlansDo,
  kIfNvrtcWereThere,
  kAll,  ///< Even for a built-in shape, this adds the candidates that must be compiled.
};

/// The planner for one card. Its functions throw BackendError if no candidate can run the set.
class Planning {
 public:
  explicit Planning(const kernels::single_stages::PlanningTarget& target);

  /// Plans for a card or an architecture by its name. Throws InputError if there is none.
  static Planning for_card(const std::string& name);

  /// Returns this planner for plans with those two options of the library.
  [[nodiscard]] Planning asking_for(bool reproducible, size_t streams = 1) const;

  /// An empty `variant` leaves all choices to the planner.
  [[nodiscard]] Ranking rank(const Parameters& set, const std::string& variant, size_t batch,
                             Listing listing = Listing::kAsPlansDo) const;

  /// Returns the predicted time of a plan that leaves all choices to the planner.
  [[nodiscard]] double predicted_ms(const Parameters& set, size_t batch) const;

  /// Returns the milliseconds of each term of the model for a configuration, if it has such terms.
  [[nodiscard]] std::map<std::string, double> model_terms(const Parameters& set,
                                                          const std::string& configuration,
                                                          size_t batch) const;

  /// Returns the tuning row, as a line of text, that says that `configuration` took `milliseconds`
  /// for a batch of the set.
  [[nodiscard]] std::string row(const Parameters& set, const std::string& configuration,
                                size_t batch, double milliseconds) const;
  /// Keeps such a row for all of this user's later plans on this kind of card.
  void keep(const std::string& row) const;

 private:
  [[nodiscard]] kernels::bootstrap::Planner planner_of(const Parameters& set,
                                                       const std::string& variant,
                                                       Listing listing) const;

  std::shared_ptr<const kernels::single_stages::PlanningTarget> target_;
  bool reproducible_ = false;
  size_t streams_ = 1;
};

/// Throws InputError unless `variant` is empty, or the text of a configuration or of a part of one.
void check_configuration(const std::string& variant);

/// Has `report` called with a description of each kernel that is about to be compiled.
void report_compilations(const std::function<void(std::string_view)>& report);

}  // namespace fhegpu::backends
