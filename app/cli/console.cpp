#include "app/cli/console.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <fmt/color.h>

#include "app/cli/process.hpp"
#include "app/harness/result_text.hpp"
#include "app/io/text.hpp"
#include "app/model/seed.hpp"

namespace fhegpu::cli {
namespace {

constexpr const char* kIndent = "      ";
/// The least width of the variant column, which is fixed before the planner has chosen any variant.
/// Only the rare "resident-bundled" is longer, and a row must fit in about 100 columns.
constexpr size_t kPlannedVariantWidth = 13;

bool colour_is_allowed() {
  const char* no_color = std::getenv("NO_COLOR");
  return no_color == nullptr || *no_color == '\0';
}

std::string timing_columns(std::string_view latency, std::string_view spread, std::string_view rate,
                           std::string_view share, std::string_view speed_up) {
  return fmt::format("{:>9} {:>6} {:>10} {:>9} {:>6}", latency, spread, rate, share, speed_up);
}

std::string speed_up_text(const harness::Timing& timing) {
  if (!timing.cpu) return {};
  const double ratio = timing.per_second() / timing.cpu->per_second;
  return fmt::format("{:.{}f}x", ratio, ratio < 10 ? 2 : 0);
}

std::string timing_columns(const harness::Timing& timing) {
  return timing_columns(
      io::duration_text(timing.median_ms), fmt::format("{:.1f}%", 100 * timing.spread),
      harness::throughput_text(timing), harness::ceiling_text(timing), speed_up_text(timing));
}

/// Lays out the columns that `noise` prints, for its heading or for a row.
std::string study_columns(std::string_view variance, std::string_view interval,
                          std::string_view predicted, std::string_view threshold) {
  return fmt::format("{:>8} {:>16} {:>9} {:>11}", variance, interval, predicted, threshold);
}

std::string study_columns(const harness::NoiseResult& noise, const harness::NoiseStudy& study) {
  return study_columns(
      io::log2_text(noise.variance),
      io::log2_text(study.variance_low) + " to " + io::log2_text(study.variance_high),
      io::log2_text(noise.predicted), io::log2_text(noise.detectable));
}

std::string noise_text(const harness::CaseResult& result) {
  if (!result.noise || result.noise->samples < harness::kFewestNoiseSamplesShown) return {};
  return fmt::format("variance {}, fails above {}", io::power_text(result.noise->variance),
                     io::power_text(result.noise->detectable));
}

std::string overhead_columns(const std::array<std::string, 6>& cells) {
  return fmt::format("{:>7} {:>9} {:>10} {:>10} {:>10} {:>8}", cells[0], cells[1], cells[2],
                     cells[3], cells[4], cells[5]);
}

std::string overhead_columns(const harness::Timing& timing, const harness::Overheads& overheads) {
  const auto& [key_setup_ms, first_call_ms, transfers, device_bytes] = overheads;
  return overhead_columns({std::to_string(timing.samples_ms.size()),
                           key_setup_ms > 0 ? io::duration_text(key_setup_ms) : "",
                           io::duration_text(first_call_ms),
                           transfers ? io::duration_text(transfers->upload_ms) : "",
                           transfers ? io::duration_text(transfers->download_ms) : "",
                           device_bytes ? io::bytes_text(static_cast<double>(*device_bytes)) : ""});
}

}  // namespace

std::string status_word(const harness::CaseResult& result, std::FILE* stream) {
  const auto [word, colour] = [&]() -> std::pair<const char*, fmt::terminal_color> {
    if (result.status == harness::Status::kPass) return {"pass", fmt::terminal_color::green};
    if (result.status == harness::Status::kFail) return {"FAIL", fmt::terminal_color::red};
    if (result.refused) return {"ERR ", fmt::terminal_color::red};
    return {"skip", fmt::terminal_color::yellow};
  }();
  if (!is_terminal(stream) || !colour_is_allowed()) return word;
  return fmt::format(fmt::fg(colour), "{}", word);
}

std::string details_text(const harness::CaseResult& result) {
  std::string text;
  const auto add = [&](const std::string& line) { text += kIndent + io::printable(line) + "\n"; };
  if (result.status != harness::Status::kPass) add(result.reason);
  for (const std::string& line : io::lines_of(harness::failure_details(result))) add("  " + line);
  if (result.noise && result.noise->study && result.noise->study->log2_p_fail) {
    add(fmt::format("failure probability 2^{:.1f}", *result.noise->study->log2_p_fail));
  }
  if (const auto& error = result.error_bits) {
    add(error->largest == 0
            ? "no error"
            : fmt::format("error of {:.1f} bits rms and {:.1f} at most, fails above {:.1f}",
                          error->rms, error->largest, error->bound));
  }
  if (result.timing && result.timing->work.circuit) {
    const auto [bootstraps, rounds] = *result.timing->work.circuit;
    add(fmt::format("{} bootstraps in {} rounds for each instance", bootstraps, rounds));
  }
  if (result.timing && result.timing->throttled_samples > 0) {
    add(fmt::format("heat or power held the clock down in {} of {} samples",
                    result.timing->throttled_samples, result.timing->samples_ms.size()));
  }
  std::ranges::for_each(result.notes, add);
  return text;
}

Console::Console(std::FILE* stream, harness::Purpose purpose, std::vector<harness::CaseKey> cases)
    : stream_(stream),
      purpose_(purpose),
      cases_(std::move(cases)),
      subject_width_(std::string_view("case").size()),
      variant_width_(kPlannedVariantWidth) {
  for (const harness::CaseKey& key : cases_) {
    op_width_ = std::max(op_width_, key.id.op.size());
    subject_width_ = std::max(subject_width_, key.id.subject().size());
    variant_width_ = std::max(variant_width_, key.requested_variant.size());
  }
}

std::string Console::columns(std::string_view op, std::string_view subject,
                             std::string_view batch) const {
  return fmt::format("{:<{}}  {:<{}} {:>6}  ", io::printable(op), op_width_, io::printable(subject),
                     subject_width_, batch);
}

std::string Console::columns(const harness::CaseId& id) const {
  return columns(id.op, id.subject(), std::to_string(id.batch));
}

std::string Console::variant_column(std::string_view variant) const {
  return fmt::format("{:<{}} ", io::printable(variant), variant_width_);
}

void Console::print_line(const std::string& line) const {
  fmt::print(stream_, "{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  std::fflush(stream_);
}

void Console::list() const {
  for (const harness::CaseKey& key : cases_) print_line(columns(key.id) + key.requested_variant);
}

void Console::begin(const harness::RunContext& context) const {
  print_line(fmt::format("{} backend on {}, seed {}\n", io::printable(context.backend),
                         context.device(), seed_text(context.seed)));
  const std::string left = heading() + variant_column("variant");
  switch (purpose_) {
    case harness::Purpose::kVerify:
      return print_line(kIndent + left);
    case harness::Purpose::kBench:
      return print_line(left +
                        timing_columns("latency", "spread", "throughput", "of peak", "vs CPU"));
    case harness::Purpose::kNoise:
      return print_line(kIndent + left +
                        study_columns("log2 var", "99% interval", "predicted", "fails above"));
  }
}

void Console::starting(const harness::CaseId& id) {
  ++started_;
  show_progress(fmt::format("[{}/{}] {}", started_, cases_.size(), id.label()));
}

void Console::finished(const harness::CaseResult& result) const {
  show_progress("");
  const std::string row = columns(result.id) + variant_column(result.variant);
  const std::string status = status_word(result, stream_);
  if (purpose_ == harness::Purpose::kBench) {
    print_line(row + (result.timing ? timing_columns(*result.timing) : status));
  } else if (result.noise && result.noise->study) {
    print_line(status + "  " + row + study_columns(*result.noise, *result.noise->study));
  } else {
    print_line(status + "  " + row + noise_text(result));
  }
  fmt::print(stream_, "{}", details_text(result));
  std::fflush(stream_);
}

/// Prints the second table of `bench`: key setup, first call, transfers and memory.
void Console::print_overheads(std::span<const harness::CaseResult> results) const {
  std::string title =
      '\n' + heading() +
      overhead_columns({"samples", "keys", "first call", "upload", "download", "memory"});
  for (const harness::CaseResult& result : results) {
    if (!result.timing || !result.timing->overheads) continue;
    if (!title.empty()) print_line(std::exchange(title, {}));
    print_line(columns(result.id) + overhead_columns(*result.timing, *result.timing->overheads));
  }
}

void Console::end(const harness::RunResults& run) const {
  print_overheads(std::span(run.cases).last(started_));
  print_line('\n' + harness::tally_text(run));
}

}  // namespace fhegpu::cli
