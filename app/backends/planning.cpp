#include "app/backends/planning.hpp"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/backends/library_terms.hpp"
#include "kernels/bootstrap/planner.hpp"
#include "kernels/jit/compiler.hpp"

namespace fhegpu::backends {
namespace {

namespace bootstrap = kernels::bootstrap;
using kernels::single_stages::PlanningTarget;

Candidate described(const bootstrap::Candidate& candidate) {
  constexpr std::array kEvidenceNames{"model", "h100 rows", "tuning"};
  const bootstrap::Configuration& configuration = candidate.configuration;
  const bootstrap::Settings& settings = configuration.settings;
  const std::string kernel(bootstrap::kKernelNames.at(static_cast<size_t>(configuration.kernel)));
  return {.variant = configuration.name(),
          .kernel = kernel,
          .configuration = configuration.text(),
          .family = fmt::format("{} {} {} {} {} {}", kernel, settings.cluster_blocks,
                                settings.reads_bundles, settings.ciphertexts, settings.column_radix,
                                settings.product_threads > 0),
          .predicted_ms = candidate.microseconds / 1e3,
          .predicted_by = kEvidenceNames.at(static_cast<size_t>(candidate.evidence)),
          .needs_compiler = candidate.needs_compiler};
}

}  // namespace

Planning::Planning(const PlanningTarget& target)
    : target_(std::make_shared<PlanningTarget>(target)) {}

Planning Planning::for_card(const std::string& name) {
  try {
    const kernels::DeviceLimits& limits = kernels::card_named(name).limits;
    return Planning({limits, limits.compute_capability});
  } catch (const kernels::InvalidArgument& error) {
    throw InputError(fmt::format("--plan-for: {}", error.what()));
  }
}

Planning Planning::asking_for(bool reproducible, size_t streams) const {
  Planning other = *this;
  other.reproducible_ = reproducible;
  other.streams_ = streams;
  return other;
}

bootstrap::Planner Planning::planner_of(const Parameters& set, const std::string& variant,
                                        Listing listing) const {
  const kernels::ParameterSet checked = kernel_set(set);
  auto resources =
      bootstrap::PlanningResources::of_this_machine(target_->limits, target_->architecture);
  if (listing == Listing::kIfNvrtcWereThere) resources.why_no_compiler = [] { return ""; };
  bootstrap::Variant wanted =
      bootstrap::safe_variant(checked, variant.empty() ? nullptr : variant.c_str());
  wanted.reproducible = reproducible_;
  wanted.streams = to_u32(streams_);
  using Scope = bootstrap::Planner::Scope;
  return {checked.bootstrap, target_->limits, wanted, resources,
          listing == Listing::kAll ? Scope::kAll : Scope::kWhatPlansUse};
}

Ranking Planning::rank(const Parameters& set, const std::string& variant, size_t batch,
                       Listing listing) const {
  return with_backend_errors([&] {
    const bootstrap::Planner planner = planner_of(set, variant, listing);
    const std::vector<bootstrap::Candidate> ranked = planner.ranked(batch);
    const bootstrap::BootstrapPlan plan = planner.plan(batch, ranked.front());
    Ranking ranking{.candidates = {},
                    .waves = static_cast<double>(batch) / plan.schedule().wave,
                    .scratch_bytes = plan.scratch_bytes(),
                    .is_reproducible = plan.is_reproducible,
                    .note = planner.note(),
                    .reasons = planner.reasons()};
    std::ranges::transform(ranked, std::back_inserter(ranking.candidates), described);
    return ranking;
  });
}

double Planning::predicted_ms(const Parameters& set, size_t batch) const {
  return with_backend_errors([&] {
    return planner_of(set, {}, Listing::kAsPlansDo).plan(batch).chosen.microseconds / 1e3;
  });
}

std::map<std::string, double> Planning::model_terms(const Parameters& set,
                                                    const std::string& configuration,
                                                    size_t batch) const {
  return with_backend_errors([&] {
    std::map<std::string, double> terms;
    for (const auto& [name, microseconds] :
         planner_of(set, configuration, Listing::kAsPlansDo)
             .explain(bootstrap::Variant::parse(configuration).configuration(), batch)) {
      terms[name] = microseconds / 1e3;
    }
    return terms;
  });
}

std::string Planning::row(const Parameters& set, const std::string& configuration, size_t batch,
                          double milliseconds) const {
  return with_backend_errors([&] {
    const kernels::KeyForm key = planner_of(set, configuration, Listing::kAsPlansDo).key_form();
    const double step_nanoseconds = milliseconds * 1e6 / static_cast<double>(set.steps());
    const bootstrap::Configuration winner =
        bootstrap::Variant::parse(configuration).configuration();
    // Where every plan is reproducible, asking for that leaves no configuration out.
    const bool is_restricted =
        reproducible_ && winner.arithmetic == bootstrap::Arithmetic::kFft &&
        !asking_for(false).planner_of(set, "fft", Listing::kAsPlansDo).plan(1).is_reproducible;
    return bootstrap::TuningRow{bootstrap::StepShape::of(kernel_set(set).bootstrap, key),
                                to_u32(batch), to_u32(std::lround(step_nanoseconds)), winner,
                                is_restricted}
        .text();
  });
}

void Planning::keep(const std::string& row) const {
  const bootstrap::UserRows rows(target_->limits);
  with_backend_errors([&] {
    bootstrap::for_each_row(row, [&](const bootstrap::TuningRow& parsed) { rows.keep(parsed); });
  });
}

void check_configuration(const std::string& variant) {
  const std::vector<const char*> names = bootstrap::gpu_variant_names();
  if (!variant.empty() && std::ranges::count(names, variant.substr(0, variant.find(':'))) == 0) {
    throw InputError(
        fmt::format("--variant {}: expected one of {}", variant, fmt::join(names, ", ")));
  }
  try {
    bootstrap::Variant::parse(variant);
  } catch (const kernels::InvalidArgument& error) {
    throw InputError(fmt::format("--{}", error.what()));
  }
}

void report_compilations(const std::function<void(std::string_view)>& report) {
  kernels::jit::report_compilations(report);
}

}  // namespace fhegpu::backends
