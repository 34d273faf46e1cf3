#pragma once

// The planner of a bootstrap on a GPU. It lists the configurations that fit the shape and the card,
// predicts each one's time for the batch, and takes the least. It makes no CUDA call and compiles
// nothing, so it can plan for any card.
//
// An FFT's words depend on how its kernel rounds. A family is a group of configurations that round
// alike, and a planner that lists only one family is reproducible: its choice cannot change a word.
//
//     exact, integer               every configuration of the arithmetic
//     fixed-shape                  the instances with Settings::reproducible
//     latency and throughput       all but the classic throughput kernel without that setting
//     resident and staged          both, unless the resident kernel keeps half words
//
// A plan for several streams is a plan for one stream's share of the card. So it takes the kernel
// that needs the least of the multiprocessors' time, once the streams together fill the GPU.

#include <functional>
#include <variant>

#include "kernels/bootstrap/fixed_shape/plan.hpp"
#include "kernels/bootstrap/general/plan.hpp"
#include "kernels/bootstrap/latency/plan.hpp"
#include "kernels/bootstrap/throughput/plan.hpp"
#include "kernels/bootstrap/tuning.hpp"

namespace fhegpu::kernels::bootstrap {

/// The plan of any one kernel, in the order of the enum Kernel. Each alternative has a `schedule`,
/// a take_arrays() that takes its arrays from the scratch, an overload of rotate() in chunk.hpp,
/// and these static functions:
///
///     search_space(problem)        the Settings to consider, whatever the count; none if the
///                                  kernel cannot run the problem
///     predict(problem, settings)   the microseconds of one step of the batch (prediction.hpp)
///     of(problem, settings)        the plan
using KernelPlan = std::variant<ThroughputPlan, LatencyPlan, FixedPlan, ResidentPlan, StagedPlan>;

/// What the planner may use beyond what is built into the library.
struct PlanningResources {
  /// Returns why no kernel can be compiled, or an empty string if one can. The planner calls this
  /// only when it wants one, since the answer takes loading NVRTC.
  std::function<std::string()> why_no_compiler = [] { return std::string(); };
  std::optional<UserRows> user_rows{};

  /// Returns this machine's NVRTC for that compute capability, and this user's tuning of `device`.
  static PlanningResources of_this_machine(const DeviceLimits& device, int architecture);
};

/// Whose tuning row has corrected a configuration's predicted time.
enum class Evidence : u8 { kNone, kBuiltInRow, kUserRow };

/// A configuration with its time for one batch size.
struct Candidate {
  Configuration configuration;
  double microseconds = 0;
  Evidence evidence = Evidence::kNone;
  bool needs_compiler = false;  ///< Whether it is an instance that is not built in.
};

/// A batch of `count` bootstraps on one configuration.
struct BootstrapPlan {
  BootstrapShape shape;
  size_t count;
  KeyForm key;
  Candidate chosen;
  KernelPlan kernel;
  bool is_reproducible;  ///< Whether its planner lists only one family.

  [[nodiscard]] const Schedule& schedule() const;
  [[nodiscard]] size_t scratch_bytes() const;
};

/// The configurations of one shape on one card, as far as a variant allows them.
class Planner {
 public:
  /// Whether to list the instances that must be compiled even for a shape that is built in.
  enum class Scope : u8 { kWhatPlansUse, kAll };

  /// Throws NoKernel if no configuration can run the shape, or if the variant asks for
  /// reproducible words and the family that gives them needs NVRTC, which does not work.
  Planner(const BootstrapShape& shape, const DeviceLimits& device, const Variant& variant = {},
          const PlanningResources& resources = {}, Scope scope = Scope::kWhatPlansUse);

  /// Returns the form of key that all the configurations read. It depends on the shape, the card
  /// and the variant, and for an NTT on whether NVRTC works, which a process finds out only once.
  /// It depends on neither the free memory nor the tuning, so one imported key serves every plan.
  [[nodiscard]] KeyForm key_form() const { return problem_.key; }

  /// Returns what the user could mend to get faster configurations, or an empty string.
  [[nodiscard]] const std::string& note() const { return note_; }
  /// Returns the reasons for the arithmetic, and for kernels that are missing by their nature.
  [[nodiscard]] const std::vector<std::string>& reasons() const { return reasons_; }

  /// Returns all the configurations, from the fastest to the slowest for `count` ciphertexts on
  /// each of the variant's streams.
  [[nodiscard]] std::vector<Candidate> ranked(size_t count) const;

  /// Returns the model's time for `count` ciphertexts, with no correction by tuning, as named parts
  /// in microseconds. Only an instance of the fixed-shape kernel that reads the key itself has any.
  [[nodiscard]] std::vector<std::pair<const char*, double>> explain(
      const Configuration& configuration, size_t count) const;

  [[nodiscard]] BootstrapPlan plan(size_t count, const Candidate& candidate) const;
  [[nodiscard]] BootstrapPlan plan(size_t count) const {
    return plan(count, ranked(count).front());
  }

 private:
  /// A tuning row for this shape, and the ratio of its time to the prediction for it.
  struct Measurement {
    TuningRow row;
    double correction;
    Evidence evidence;
  };

  struct Choices;

  void list(Arithmetic arithmetic, const Variant& variant, const PlanningResources& resources,
            Scope scope);
  bool take_rows(Arithmetic arithmetic, const Choices& choices, std::span<const TuningRow> rows,
                 Evidence evidence);
  void add(const Configuration& configuration);
  void drop_what_cannot_be_compiled(const PlanningResources& resources);
  [[nodiscard]] RotationProblem shared_problem(size_t count, u32 streams) const;
  [[nodiscard]] double predict(const Configuration& configuration, size_t count, u32 streams) const;
  [[nodiscard]] const Measurement* nearest_measurement(size_t count,
                                                       const Configuration* of_only) const;

  RotationProblem problem_;
  u32 streams_;
  bool is_reproducible_ = false;
  std::vector<Candidate> candidates_;  ///< They have no time yet.
  std::vector<Measurement> measurements_;
  std::string note_;
  std::vector<std::string> reasons_;
};

/// Returns whether the fastest FFT configurations read an interleaved key.
bool interleaves_key(const BootstrapShape& shape, const DeviceLimits& device);

}  // namespace fhegpu::kernels::bootstrap
