#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/io/text.hpp"
#include "app/results/report/contents.hpp"

namespace fhegpu::io::report {
namespace {

std::string section(const Table& table) {
  return table.rows.empty() ? "" : fmt::format("\n## {}\n\n{}", table.title, markdown_table(table));
}

std::string failures_section(Runs runs) {
  std::string text;
  for (const auto& [title, details] : failures(runs)) {
    text += fmt::format("\n### {}\n\n", markdown_escaped(title));
    // No text can end a block of code that is made by indenting.
    for (const std::string& line : lines_of(details)) text += "    " + line + "\n";
  }
  return text.empty() ? text : "\n## Failures\n" + text;
}

/// Its time or, from `noise`, its variance.
std::string figure_of(const CaseResult* result) {
  if (result == nullptr) return {};
  if (result->timing) return duration_text(result->timing->median_ms);
  return result->noise ? "2^" + log2_text(result->noise->variance) : status_name(result->status);
}

std::string run_text(const RunContext& context) {
  std::string text = fmt::format("{} on {}", context.backend, context.device());
  if (!context.build.commit.empty()) text += ", commit " + context.build.commit;
  return markdown_escaped(text);
}

}  // namespace

std::string markdown(Runs runs) {
  return "# fhegpu report\n" + section(runs_table(runs)) + failures_section(runs) +
         section(speed_table(runs)) + section(noise_table(runs)) + section(skipped_table(runs));
}

std::string comparison_markdown(const RunComparison& comparison) {
  Table table{{}, {{"case"}, {"baseline", true}, {"current", true}, {"change", true}, {"verdict"}}};
  std::map<Verdict, size_t, std::greater<>> counts;
  size_t remarked = 0;
  for (const Finding& finding : comparison.findings) {
    ++counts[finding.verdict];
    if (finding.verdict <= Verdict::kUnclear && !finding.remarks.empty()) ++remarked;
    std::string verdict = verdict_name(finding.verdict);
    if (fails_the_gate(finding.verdict)) verdict.insert(0, "FAIL: ");
    if (!finding.remarks.empty()) verdict += " (" + finding.reason() + ")";
    const auto ratio = finding.time_ratio();
    table.rows.push_back({finding.key.label(), figure_of(finding.baseline),
                          figure_of(finding.current), ratio ? change_text(*ratio) : "", verdict});
  }
  std::vector<std::string> tally;
  tally.reserve(counts.size());
  for (const auto& [verdict, count] : counts) {
    tally.push_back(fmt::format("{} {}", count, verdict_name(verdict)));
  }
  std::string summary = fmt::to_string(fmt::join(tally, ", "));
  if (remarked > 0) summary += fmt::format("; {} passed with a remark", remarked);
  const RunContext& current = comparison.current.context;
  if (current.unfinished > 0) summary += "; " + unfinished_text(current);
  return fmt::format("**{}** at a threshold of {:g}%: {}.\n\n- Baseline: {}\n- Current: {}\n\n{}",
                     comparison.passed() ? "Passed" : "Failed", 100 * comparison.rules.threshold,
                     summary, run_text(comparison.baseline.context), run_text(current),
                     markdown_table(table));
}

}  // namespace fhegpu::io::report
