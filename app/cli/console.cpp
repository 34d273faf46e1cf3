#include "app/cli/console.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include <fmt/color.h>

#include "app/cli/progress.hpp"
#include "app/io/text.hpp"
#include "app/model/seed.hpp"

namespace fhegpu::cli {
namespace {

constexpr const char* kIndent = "      ";
/// Enough for "wide+cluster", which the planner may choose.
constexpr size_t kPlannedVariantWidth = 12;

bool colour_is_allowed() {
  const char* no_color = std::getenv("NO_COLOR");
  return no_color == nullptr || *no_color == '\0';
}

std::string timing_columns(std::string_view latency, std::string_view spread, std::string_view rate,
                           std::string_view speed_up) {
  return fmt::format("{:>10} {:>6} {:>16} {:>7}", latency, spread, rate, speed_up);
}

std::string timing_columns(const Timing& timing) {
  std::string rate = io::rate_text(timing.per_second());
  if (timing.work.bytes > 0) rate = io::bytes_text(timing.bytes_per_second()) + "/s";
  if (timing.copy_bytes_per_second) {
    rate +=
        fmt::format(" {:3.0f}%", 100 * timing.bytes_per_second() / *timing.copy_bytes_per_second);
  }
  return timing_columns(
      io::duration_text(timing.median_ms), fmt::format("{:.1f}%", 100 * timing.spread), rate,
      timing.cpu ? fmt::format("{:.0f}x", timing.per_second() / timing.cpu->per_second) : "");
}

std::string study_columns(std::string_view variance, std::string_view interval,
                          std::string_view predicted, std::string_view limit) {
  return fmt::format("{:>8} {:>16} {:>9} {:>7}", variance, interval, predicted, limit);
}

std::string study_columns(const NoiseResult& noise, const NoiseStudy& study) {
  const auto log2 = [](double variance) { return fmt::format("{:.2f}", std::log2(variance)); };
  return study_columns(log2(noise.variance),
                       log2(study.variance_low) + " to " + log2(study.variance_high),
                       log2(noise.predicted), log2(noise.limit));
}

/// A variance from fewer samples says little.
std::string noise_text(const CaseResult& result) {
  constexpr size_t kFewestShown = 30;
  if (!result.noise || result.noise->samples < kFewestShown) return {};
  return fmt::format("variance 2^{:.2f}, limit 2^{:.2f}", std::log2(result.noise->variance),
                     std::log2(result.noise->limit));
}

}  // namespace

Console::Console(std::FILE* stream, Purpose purpose, std::span<const PlannedCase> cases)
    : stream_(stream),
      purpose_(purpose),
      colour_(is_terminal(stream) && colour_is_allowed()),
      total_(cases.size()),
      variant_width_(kPlannedVariantWidth) {
  for (const PlannedCase& planned : cases) {
    op_width_ = std::max(op_width_, planned.id.op.size());
    subject_width_ =
        std::max({subject_width_, planned.id.subject().size(), std::string_view("case").size()});
    variant_width_ = std::max(variant_width_, planned.variant.size());
  }
}

std::string Console::columns(std::string_view op, std::string_view subject, std::string_view batch,
                             std::string_view variant) const {
  return fmt::format("{:<{}}  {:<{}} {:>6}  {:<{}} ", op, op_width_, io::printable(subject),
                     subject_width_, batch, variant, variant_width_);
}

std::string Console::status_word(Status status) const {
  const char* word = status == Status::kPass ? "pass" : status == Status::kFail ? "FAIL" : "skip";
  if (!colour_) return word;
  const auto colour = status == Status::kPass   ? fmt::terminal_color::green
                      : status == Status::kFail ? fmt::terminal_color::red
                                                : fmt::terminal_color::yellow;
  return fmt::format(fmt::fg(colour), "{}", word);
}

void Console::print_line(const std::string& line) const {
  fmt::print(stream_, "{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  std::fflush(stream_);
}

void Console::begin(const RunContext& context) const {
  const std::string device = context.gpu
                                 ? context.gpu->name
                                 : fmt::format("{} ({} threads)", context.cpu, context.threads);
  print_line(
      fmt::format("{} backend on {}, seed {}\n", context.backend, device, seed_text(context.seed)));
  const std::string heading = columns("op", "case", "batch", "variant");
  switch (purpose_) {
    case Purpose::kVerify:
      return print_line(kIndent + heading);
    case Purpose::kBench:
      return print_line(heading + timing_columns("latency", "spread", "throughput", "vs CPU"));
    case Purpose::kNoise:
      return print_line(kIndent + heading +
                        study_columns("log2 var", "99% interval", "predicted", "limit"));
  }
}

void Console::starting(const CaseId& id) {
  ++started_;
  show_progress(fmt::format("[{}/{}] {}", started_, total_, id.label()));
}

void Console::finished(const CaseResult& result) const {
  show_progress("");
  const std::string row =
      columns(result.id.op, result.id.subject(), std::to_string(result.id.batch), result.variant);
  if (purpose_ == Purpose::kBench) {
    print_line(row + (result.timing ? timing_columns(*result.timing) : status_word(result.status)));
  } else if (result.noise && result.noise->study) {
    const NoiseStudy& study = *result.noise->study;
    print_line(status_word(result.status) + "  " + row + study_columns(*result.noise, study));
    if (study.log2_p_fail) {
      print_line(fmt::format("{}failure probability 2^{:.1f}", kIndent, *study.log2_p_fail));
    }
  } else {
    print_line(status_word(result.status) + "  " + row + noise_text(result));
  }
  for (const std::string& note : result.notes) print_line(kIndent + io::printable(note));
  if (result.status != Status::kPass) print_line(kIndent + io::printable(result.reason));
  std::istringstream details(io::failure_details(result));
  for (std::string line; std::getline(details, line);) print_line(kIndent + ("  " + line));
}

void Console::end(std::span<const CaseResult> results) const {
  const auto count = [&](Status status) {
    return std::ranges::count(results, status, &CaseResult::status);
  };
  print_line("");
  if (std::ranges::any_of(results, [](const CaseResult& r) {
        return r.timing && r.timing->copy_bytes_per_second;
      })) {
    print_line("A percentage beside a throughput is its share of a plain copy's bandwidth.");
  }
  std::string summary = fmt::format("{} passed, {} failed, {} skipped", count(Status::kPass),
                                    count(Status::kFail), count(Status::kSkipped));
  if (results.size() < total_) {
    summary += fmt::format("; interrupted with {} to go", total_ - results.size());
  }
  print_line(summary);
}

}  // namespace fhegpu::cli
