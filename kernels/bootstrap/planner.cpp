#include "kernels/bootstrap/planner.hpp"

#include <cmath>
#include <limits>
#include <set>
#include <tuple>

#include "kernels/bootstrap/fixed_shape/step_cost.hpp"
#include "kernels/bootstrap/prediction.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/jit/compiler.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

/// Calls `call` with a std::type_identity of the kernel's plan type.
template <class Call>
auto with_plan_type(Kernel kernel, Call call) {
  return with_constant<0, kKernelNames.size() - 1>(static_cast<int>(kernel), [&](auto index) {
    return call(std::type_identity<std::variant_alternative_t<index, KernelPlan>>());
  });
}

std::vector<Settings> search_space(Kernel kernel, const RotationProblem& problem) {
  // Only the fixed-shape kernel has an NTT, and only these two read an interleaved key.
  const bool reads_interleaved = kernel == Kernel::kThroughput || kernel == Kernel::kLatency;
  if ((problem.key.primes > 0 && kernel != Kernel::kFixedShape) ||
      (problem.key.interleaved && !reads_interleaved)) {
    return {};
  }
  return with_plan_type(
      kernel, [&]<class Plan>(std::type_identity<Plan>) { return Plan::search_space(problem); });
}

bool fits(const Configuration& configuration, const RotationProblem& problem) {
  const auto& [arithmetic, kernel, settings] = configuration;
  if (kernel == Kernel::kFixedShape) return FixedPlan::broken_rule(problem, settings) == nullptr;
  return std::ranges::count(search_space(kernel, problem), settings) > 0;
}

double predicted_step(const Configuration& configuration, const RotationProblem& problem) {
  return with_plan_type(configuration.kernel, [&]<class Plan>(std::type_identity<Plan>) {
    return Plan::predict(problem, configuration.settings);
  });
}

/// Returns log2 of the larger batch over the smaller.
double octaves_between(size_t batch, size_t other) {
  return std::abs(
      std::log2(static_cast<double>(std::max<size_t>(batch, 1)) / static_cast<double>(other)));
}

/// Returns whether what was measured at one batch holds for the other: they are near each other, or
/// both fill the GPU several times.
bool are_alike(size_t batch, size_t other, const DeviceLimits& device) {
  constexpr double kNearOctaves = 2;
  const size_t large = size_t{4} * device.multiprocessors;
  return octaves_between(std::min(batch, large), std::min(other, large)) <= kNearOctaves;
}

KeyForm key_form_of(Arithmetic arithmetic, const Variant& variant, const BootstrapShape& shape,
                    const DeviceLimits& device) {
  if (arithmetic == Arithmetic::kInteger) return {.limbs = {}, .primes = shape.primes};
  if (arithmetic == Arithmetic::kExact) return {fft::key_limbs(shape, /*exact=*/true)};
  const bool may_interleave =
      variant.allows(Kernel::kThroughput) || variant.allows(Kernel::kLatency);
  return {.limbs = fft::key_limbs(shape, /*exact=*/false),
          .interleaved = may_interleave && interleaves_key(shape, device)};
}

/// Returns whether a card's integer multipliers get through a step sooner than its FP64 ones. The
/// key is imported for one of the two, so this choice cannot depend on the batch.
bool integers_are_faster(const BootstrapShape& shape, const DeviceLimits& device) {
  const RotationProblem by_fft{shape, {}, 1, device};
  const RotationProblem by_ntt{shape, {.limbs = {}, .primes = shape.primes}, 1, device};
  return arithmetic_cycles(by_ntt) < arithmetic_slowdown(by_fft) * arithmetic_cycles(by_fft);
}

/// Returns what each of `streams` runs has of a card when all run at once. It has at least one
/// multiprocessor, and one cluster of each size that the card has.
DeviceLimits share_of(DeviceLimits device, u32 streams) {
  // A schedule takes at most three quarters of the free memory, so this keeps the scratch of all
  // streams' rotations to 0.9 GB, unless one ciphertext on each needs more.
  constexpr size_t kSharedFreeBytes = 1'200'000'000;
  if (streams == 1) return device;
  device.multiprocessors = std::max(1U, device.multiprocessors / streams);
  for (u32& clusters : device.cluster_counts) {
    if (clusters > 0) clusters = std::max(1U, clusters / streams);
  }
  device.memory_bytes_per_microsecond /= streams;
  device.free_bytes = std::min(device.free_bytes, kSharedFreeBytes) / streams;
  return device;
}

}  // namespace

/// The configurations among which a planner chooses for one arithmetic. They follow from the shape,
/// the card and the variant alone, so that neither tuning nor the lack of NVRTC can change a
/// family.
struct Planner::Choices {
  std::vector<Kernel> kernels;
  bool are_one_family = true;
  /// Whether the throughput and the fixed-shape kernels must have Settings::reproducible.
  bool need_the_setting = false;

  static Choices of(Arithmetic arithmetic, const Variant& variant, const RotationProblem& problem) {
    const auto runs = [&](Kernel kernel) { return !search_space(kernel, problem).empty(); };
    const std::vector all{Kernel::kThroughput, Kernel::kLatency, Kernel::kFixedShape,
                          Kernel::kResident, Kernel::kStaged};
    const bool is_classic = !problem.shape.multi_bit();
    if (variant.kernel) {
      const bool has_several_families =
          arithmetic == Arithmetic::kFft &&
          (variant.kernel == Kernel::kFixedShape ||
           (variant.kernel == Kernel::kThroughput && is_classic && !variant.settings));
      const bool is_asked =
          variant.reproducible || variant.configuration().settings.reproducible != 0;
      return {
          {*variant.kernel}, !has_several_families || is_asked, has_several_families && is_asked};
    }
    if (arithmetic != Arithmetic::kFft) return {all};
    // These two are the fastest at every batch size, and a multi-bit set loses nothing by their
    // family.
    if (runs(Kernel::kThroughput) && (!is_classic || variant.reproducible)) {
      return {.kernels = {Kernel::kThroughput, Kernel::kLatency}, .need_the_setting = is_classic};
    }

    const bool has_instances = runs(Kernel::kFixedShape);
    const bool resident_differs =
        runs(Kernel::kResident) && ResidentPlan::of(problem, {}).half_words;
    if (!variant.reproducible) {
      return {all, !has_instances && !resident_differs && !runs(Kernel::kLatency)};
    }
    if (has_instances) return {.kernels = {Kernel::kFixedShape}, .need_the_setting = true};
    if (resident_differs) return {{Kernel::kStaged}};
    return {{Kernel::kResident, Kernel::kStaged}};
  }

  /// Returns the configuration, but for the fixed-shape kernel its twin that has the setting, if
  /// that is needed. Every instance has such a twin, which search_space() leaves out.
  [[nodiscard]] Configuration adapted(Configuration configuration) const {
    u32& setting = configuration.settings.reproducible;
    if (need_the_setting && configuration.kernel == Kernel::kFixedShape) {
      setting = std::max(setting, 1U);
    }
    return configuration;
  }

  [[nodiscard]] bool allow(const Configuration& configuration) const {
    const Kernel kernel = configuration.kernel;
    const bool has_the_setting = configuration.settings.reproducible != 0;
    if (std::ranges::count(kernels, kernel) == 0) return false;
    if (kernel == Kernel::kFixedShape) return has_the_setting == need_the_setting;
    return kernel != Kernel::kThroughput || has_the_setting || !need_the_setting;
  }
};

const Schedule& BootstrapPlan::schedule() const {
  return std::visit([](const auto& plan) -> const Schedule& { return plan.schedule; }, kernel);
}

size_t BootstrapPlan::scratch_bytes() const {
  const auto of_chunk = [&](size_t ciphertexts, bool is_split) {
    return Scratch::measure([&](Scratch& scratch) {
      const ChunkArrays arrays(shape, ciphertexts, is_split, scratch);
      std::visit([&](const auto& plan) { plan.take_arrays(ciphertexts, scratch); }, kernel);
    });
  };
  const u32 tail = schedule().tail.count;
  return std::max(of_chunk(std::min<size_t>(schedule().chunk, count - tail), false),
                  of_chunk(tail, true));
}

PlanningResources PlanningResources::of_this_machine(const DeviceLimits& device, int architecture) {
  return {.why_no_compiler = std::bind_front(jit::why_no_compiler, architecture),
          .user_rows = UserRows(device)};
}

Planner::Planner(const BootstrapShape& shape, const DeviceLimits& device, const Variant& variant,
                 const PlanningResources& resources, Scope scope)
    : problem_{shape, {}, 1, device}, streams_(variant.streams) {
  if (shape.steps() == 0) throw NoKernel("a bootstrap takes at least one step");
  if (!variant.arithmetic && integers_are_faster(shape, device)) {
    reasons_.emplace_back("the card has so little FP64 that the integer bootstrap is preferred");
    list(Arithmetic::kInteger, variant, resources, scope);
  }
  // A note here says that the integer bootstrap lacks only NVRTC. An FFT in its place would give
  // other words than a machine with NVRTC does.
  if (const bool is_stopgap = !note_.empty();
      candidates_.empty() && !(is_stopgap && variant.reproducible)) {
    list(variant.arithmetic.value_or(Arithmetic::kFft), variant, resources, scope);
    if (is_stopgap) is_reproducible_ = false;
  }
  if (!candidates_.empty()) return;
  std::string why;
  for (const std::string& reason : reasons_) why += "; " + reason;
  if (!note_.empty()) why += "; " + note_;
  if (variant.reproducible && !note_.empty()) why += "; the variant exact needs no NVRTC";
  throw NoKernel("the ", variant.arithmetic ? variant.configuration().name() : "GPU's",
                 variant.reproducible ? " reproducible" : "",
                 " bootstrap cannot run this shape on this GPU",
                 variant.settings ? " with these settings" : "", why);
}

/// Lists the candidates of one arithmetic: those of the tuning rows, and the kernels' search
/// spaces.
void Planner::list(Arithmetic arithmetic, const Variant& variant,
                   const PlanningResources& resources, Scope scope) {
  problem_.key = key_form_of(arithmetic, variant, problem_.shape, problem_.device);
  const Choices choices = Choices::of(arithmetic, variant, problem_);
  is_reproducible_ = choices.are_one_family;
  const bool is_built_in = take_rows(arithmetic, choices, built_in_rows(), Evidence::kBuiltInRow);
  if (resources.user_rows) {
    const StepShape step = StepShape::of(problem_.shape, problem_.key);
    take_rows(arithmetic, choices, resources.user_rows->read(step, arithmetic), Evidence::kUserRow);
  }

  if (variant.settings) {
    candidates_.clear();
    const Configuration configuration = choices.adapted(variant.configuration());
    if (fits(configuration, problem_)) {
      add(configuration);
    } else if (variant.kernel == Kernel::kFixedShape) {
      reasons_.emplace_back(FixedPlan::broken_rule(problem_, configuration.settings));
    }
    return drop_what_cannot_be_compiled(resources);
  }

  const std::vector<Candidate> of_rows = candidates_;
  for (const Kernel kernel : choices.kernels) {
    const bool is_fixed = kernel == Kernel::kFixedShape;
    // A built-in shape runs at full speed with nothing compiled.
    if (is_fixed && is_built_in && scope == Scope::kWhatPlansUse) continue;
    const std::vector<Settings> space = search_space(kernel, problem_);
    if (is_fixed && space.empty() && arithmetic != Arithmetic::kExact &&
        !problem_.key.interleaved) {
      reasons_.push_back(std::string("the fixed-shape kernel has no ") +
                         (arithmetic == Arithmetic::kInteger ? "integer" : "FFT") +
                         " instance, as " + FixedPlan::why_no_instance(problem_));
    }
    for (const Settings& settings : space) {
      const Configuration configuration = choices.adapted({arithmetic, kernel, settings});
      if (choices.allow(configuration) &&
          std::ranges::count(of_rows, configuration, &Candidate::configuration) == 0) {
        add(configuration);
      }
    }
  }
  drop_what_cannot_be_compiled(resources);
}

/// Takes the rows that are for this shape and fit this card, as measurements and as candidates.
/// Returns whether those serve small batches and large ones as well as all of the shape's rows do.
///
/// A reproducible instance of the fixed-shape kernel is nearly the same code as the one without
/// that setting, so the latter's row serves it too, unless it has one of its own at that batch.
bool Planner::take_rows(Arithmetic arithmetic, const Choices& choices,
                        std::span<const TuningRow> rows, Evidence evidence) {
  const StepShape step = StepShape::of(problem_.shape, problem_.key);
  RotationProblem as_measured = problem_;
  if (evidence == Evidence::kBuiltInRow) as_measured.device = card_named(kBuiltInRowsCard).limits;
  as_measured.device.free_bytes = std::numeric_limits<size_t>::max() / 2;

  std::set<u32> batches;
  std::set<u32> fitting_batches;
  for (const TuningRow& row : rows) {
    const Configuration configuration = choices.adapted(row.configuration);
    if (row.shape != step || configuration.arithmetic != arithmetic ||
        !choices.allow(configuration) || row.batch == 0) {
      continue;
    }
    const auto takes_its_place = [&](const TuningRow& other) {
      return other.shape == step && other.batch == row.batch && other.is_restricted;
    };
    if (configuration != row.configuration && std::ranges::any_of(rows, takes_its_place)) continue;
    batches.insert(row.batch);
    if (!fits(configuration, problem_)) continue;
    fitting_batches.insert(row.batch);
    as_measured.count = row.batch;
    measurements_.push_back(
        {{step, row.batch, row.step_nanoseconds, configuration, row.is_restricted},
         row.step_nanoseconds / 1e3 / predicted_step(row.configuration, as_measured),
         evidence});
    if (std::ranges::count(candidates_, configuration, &Candidate::configuration) == 0)
      add(configuration);
  }
  if (fitting_batches.empty()) return false;
  // Without clusters, a batch of one runs as a batch of one for each multiprocessor does.
  const u32 small = std::max(*batches.begin(), as_measured.device.multiprocessors);
  return *fitting_batches.begin() <= small && fitting_batches.contains(*batches.rbegin());
}

void Planner::add(const Configuration& configuration) {
  const bool needs_compiler =
      configuration.kernel == Kernel::kFixedShape &&
      !fixed_shape::is_built_in(fixed_shape::config_of(problem_, configuration.settings));
  candidates_.push_back({.configuration = configuration, .needs_compiler = needs_compiler});
}

/// Drops the candidates that need NVRTC if that does not work, and the measurements that are then
/// of no candidate.
void Planner::drop_what_cannot_be_compiled(const PlanningResources& resources) {
  if (std::ranges::any_of(candidates_, &Candidate::needs_compiler)) {
    if (const std::string why = resources.why_no_compiler(); !why.empty()) {
      note_ = "only precompiled kernels can run, as " + why;
      std::erase_if(candidates_, std::mem_fn(&Candidate::needs_compiler));
    }
  }
  std::erase_if(measurements_, [&](const Measurement& measurement) {
    return std::ranges::count(candidates_, measurement.row.configuration,
                              &Candidate::configuration) == 0;
  });
}

/// Returns the problem of one of `streams` runs of `count` ciphertexts each.
RotationProblem Planner::shared_problem(size_t count, u32 streams) const {
  return {problem_.shape, problem_.key, count, share_of(problem_.device, streams)};
}

/// Returns the model's time for `streams` runs at once, of `count` ciphertexts each.
double Planner::predict(const Configuration& configuration, size_t count, u32 streams) const {
  // If the card has fewer clusters, or multiprocessors, than there are streams, they take turns.
  const double turns = std::max(
      1.0, 1.0 * streams / problem_.device.clusters(configuration.settings.cluster_blocks));
  return turns * problem_.shape.steps() *
         predicted_step(configuration, shared_problem(std::max<size_t>(count, 1), streams));
}

/// Returns the measurement whose batch is nearest to `count`, among those of the configuration
/// `of_only` unless that is null. Of two as near, it takes the user's. Of two built-in ones it
/// takes the faster, since the other won only among the configurations that a lesser card can run.
const Planner::Measurement* Planner::nearest_measurement(size_t count,
                                                         const Configuration* of_only) const {
  // For one configuration, any row from this card tells more than one from another card.
  const auto distance = [&](const Measurement& measurement) {
    const bool is_built_in = measurement.evidence == Evidence::kBuiltInRow;
    return std::tuple(of_only != nullptr && is_built_in,
                      octaves_between(count, measurement.row.batch), is_built_in,
                      measurement.row.step_nanoseconds);
  };
  const Measurement* nearest = nullptr;
  for (const Measurement& measurement : measurements_) {
    if (of_only != nullptr && measurement.row.configuration != *of_only) continue;
    // A row that won only among reproducible configurations never met the others.
    if (of_only == nullptr && measurement.row.is_restricted && !is_reproducible_) continue;
    // A user's rows may cover one batch alone. If the card is faster than the model thinks, such a
    // row would make its configuration look the best at every other batch too.
    if (measurement.evidence == Evidence::kUserRow &&
        !are_alike(count, measurement.row.batch, problem_.device)) {
      continue;
    }
    if (nearest == nullptr || distance(measurement) < distance(*nearest)) nearest = &measurement;
  }
  return nearest;
}

std::vector<Candidate> Planner::ranked(size_t count) const {
  // Rows were measured on the whole card, so those for the batch of all streams together apply.
  const size_t total = count * streams_;
  const auto corrected = [&](const Configuration& configuration, size_t batch, u32 streams = 1) {
    const Measurement* const own = nearest_measurement(batch * streams, &configuration);
    return predict(configuration, batch, streams) * (own != nullptr ? own->correction : 1);
  };
  // A row's configuration was the fastest at the row's batch. So if another is predicted to beat it
  // there, that prediction is too low by at least as much, and is raised at batches like the row's.
  constexpr double kWinnersLead = 1.01;
  const Measurement* winner = nearest_measurement(total, nullptr);
  if (winner != nullptr && !are_alike(total, winner->row.batch, problem_.device)) winner = nullptr;
  const double least_of_others =
      winner == nullptr ? 0
                        : kWinnersLead * corrected(winner->row.configuration, winner->row.batch);

  std::vector<Candidate> candidates = candidates_;
  for (Candidate& candidate : candidates) {
    const Configuration& configuration = candidate.configuration;
    const Measurement* const own = nearest_measurement(total, &configuration);
    candidate.evidence = own != nullptr ? own->evidence : Evidence::kNone;
    candidate.microseconds = corrected(configuration, count, streams_);
    if (winner == nullptr || configuration == winner->row.configuration) continue;
    candidate.microseconds *=
        std::max(1.0, least_of_others / corrected(configuration, winner->row.batch));
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::microseconds);
  // A configuration whose scratch cannot be had is chosen only if that holds for all.
  const auto has_room = [&](const Candidate& candidate) {
    return !plan(count, candidate).schedule().out_of_memory;
  };
  const auto first = std::ranges::find_if(candidates, has_room);
  if (first != candidates.end()) std::ranges::rotate(candidates, first);
  return candidates;
}

std::vector<std::pair<const char*, double>> Planner::explain(const Configuration& configuration,
                                                             size_t count) const {
  const Settings& settings = configuration.settings;
  if (configuration.kernel != Kernel::kFixedShape || settings.reads_bundles != 0) return {};
  const fixed_shape::StepCost terms = fixed_shape::step_cost(
      fixed_shape::config_of(problem_, settings),
      FixedPlan::busiest_blocks(settings, problem_.device, count * streams_));
  double cycles = 0;
  for (const fixed_shape::CostTerm& term : terms) cycles += term.cycles();
  const double per_cycle = predict(configuration, count, streams_) / cycles;
  std::vector<std::pair<const char*, double>> parts;
  for (const fixed_shape::CostTerm& term : terms)
    parts.emplace_back(term.name, term.cycles() * per_cycle);
  return parts;
}

BootstrapPlan Planner::plan(size_t count, const Candidate& candidate) const {
  const Configuration& configuration = candidate.configuration;
  const KernelPlan kernel =
      with_plan_type(configuration.kernel, [&]<class Plan>(std::type_identity<Plan>) {
        Plan plan = Plan::of(shared_problem(count, streams_), configuration.settings);
        // Other streams fill the multiprocessors that a last wave leaves idle.
        if (streams_ > 1) plan.schedule.tail = {};
        return KernelPlan(plan);
      });
  return {problem_.shape, count, problem_.key, candidate, kernel, is_reproducible_};
}

bool interleaves_key(const BootstrapShape& shape, const DeviceLimits& device) {
  return tensor_cores_bundle(shape) && RotationProblem{shape, {}, 1, device}.suits_tuned_kernels();
}

}  // namespace fhegpu::kernels::bootstrap
