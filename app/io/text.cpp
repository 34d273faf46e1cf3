#include "app/io/text.hpp"

#include <algorithm>
#include <locale>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace fhegpu::io {
namespace {

struct Thousands : std::numpunct<char> {
  [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};

/// At least three significant digits, and no exponent.
std::string figure(double value) {
  static const std::locale grouped(std::locale::classic(), new Thousands);
  if (value >= 100) return fmt::format(grouped, "{:L}", std::llround(value));
  const int decimals = value > 0 ? 2 - static_cast<int>(std::floor(std::log10(value))) : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

}  // namespace

std::string printable(std::string_view text) {
  using nlohmann::json;
  auto valid = json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace))
                   .get<std::string>();
  std::ranges::replace_if(valid, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  // The controls U+0080 to U+009F are two bytes in UTF-8, and a terminal obeys them.
  for (size_t i = 0; i + 1 < valid.size(); ++i) {
    if (valid[i] == '\xc2' && static_cast<unsigned char>(valid[i + 1]) < 0xa0) {
      valid[i] = valid[i + 1] = '?';
    }
  }
  boost::replace_all(valid, "\uFFFE", "\uFFFD");
  boost::replace_all(valid, "\uFFFF", "\uFFFD");
  return valid;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string bytes_text(double bytes) {
  if (bytes >= 1e9) return figure(bytes / 1e9) + " GB";
  return bytes >= 1e6 ? figure(bytes / 1e6) + " MB" : figure(bytes / 1e3) + " kB";
}

std::string rate_text(double per_second) {
  if (per_second >= 1e9) return figure(per_second / 1e9) + " G/s";
  return per_second >= 1e6 ? figure(per_second / 1e6) + " M/s" : figure(per_second) + "/s";
}

std::string duration_text(double milliseconds) {
  if (milliseconds < 1e-2) return figure(milliseconds * 1e3) + " us";
  return milliseconds >= 1e3 ? figure(milliseconds / 1e3) + " s" : figure(milliseconds) + " ms";
}

std::string throughput_text(const Timing& timing) {
  return timing.work.bytes > 0 ? bytes_text(timing.bytes_per_second()) + "/s"
                               : rate_text(timing.per_second());
}

std::string ceiling_text(const Timing& timing) {
  if (!timing.ceiling) return {};
  const double percent = 100 * timing.ceiling->share;
  return fmt::format("{:.{}f}% {}", percent, percent < 0.95 ? 1 : 0,
                     resource_name(timing.ceiling->resource));
}

std::string change_text(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }

std::string ratio_text(double ratio) { return figure(ratio) + "x"; }

std::string log2_text(double variance) { return fmt::format("{:.2f}", std::log2(variance)); }

std::string tally_text(std::span<const CaseResult> cases) {
  const auto count = [&](Status status) {
    return std::ranges::count(cases, status, &CaseResult::status);
  };
  return fmt::format("{} passed, {} failed, {} skipped", count(Status::kPass), count(Status::kFail),
                     count(Status::kSkipped));
}

std::string tally_text(const RunResults& run) {
  const size_t unfinished = run.context.unfinished;
  return tally_text(run.cases) + (unfinished > 0 ? fmt::format(", {} not run", unfinished) : "");
}

std::string unfinished_text(const RunContext& context) {
  return fmt::format("the run is unfinished: {} {} not run", context.unfinished,
                     context.unfinished == 1 ? "case was" : "cases were");
}

std::string failure_details(const CaseResult& result) {
  std::string lines;
  if (result.diff) {
    for (const auto& [position, expected, got] : result.diff->first) {
      lines += printable(fmt::format("{}: expected {}, got {}", position, expected, got)) + "\n";
    }
    if (!result.diff->patterns.empty()) {
      lines += printable(fmt::format("pattern: {}", fmt::join(result.diff->patterns, "; "))) + "\n";
    }
    if (!result.diff->likely_cause.empty()) {
      lines += printable("likely cause: " + result.diff->likely_cause) + "\n";
    }
  }
  return result.replay.empty() ? lines : lines + "replay: " + printable(result.replay) + "\n";
}

}  // namespace fhegpu::io
