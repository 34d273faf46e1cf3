#include <algorithm>

#include <spdlog/spdlog.h>

#include "app/cli/outputs.hpp"
#include "app/cli/result_commands.hpp"
#include "app/io/junit.hpp"
#include "app/io/output_file.hpp"
#include "app/io/report/formats.hpp"
#include "app/io/result_file.hpp"
#include "app/io/result_reader.hpp"
#include "app/io/text.hpp"

namespace fhegpu::cli {

ExitCode compare_results(const CompareOptions& options) {
  if (!(options.threshold_percent >= 0) || std::isinf(options.threshold_percent)) {
    throw InputError("--threshold: expected a percentage of at least 0");
  }
  const auto& [json, junit] = options.files;
  check_output_files(options.files, {options.baseline, options.current});
  const RunResults baseline = io::read_results(options.baseline);
  const RunResults current = io::read_results(options.current);
  if (std::ranges::count(baseline.cases, Status::kPass, &CaseResult::status) == 0) {
    throw InputError(options.baseline + ": no case in it passed, so it is no baseline");
  }
  if (const auto cause = why_not_comparable(baseline.context, current.context)) {
    const std::string text = io::printable(
        fmt::format("{} and {} are not comparable: {}", options.baseline, options.current, *cause));
    if (!options.force) throw InputError(text + "; --force compares them anyway");
    spdlog::warn("{}", text);
  }

  const double threshold = options.threshold_percent / 100;
  const std::vector<Finding> findings = compare_runs(baseline, current, threshold);
  fmt::print(table_stream(options.files), "{}",
             io::report::findings_markdown(findings, baseline.context, current.context, threshold));
  if (!json.empty()) io::write_file(json, io::findings_json(findings, threshold));
  if (!junit.empty()) io::write_file(junit, io::findings_junit(findings, current.context));

  const Verdict worst = std::ranges::max(findings, {}, &Finding::verdict).verdict;
  if (worst >= Verdict::kNoisier) return ExitCode::kWrongResult;
  return fails_the_gate(worst) ? ExitCode::kRegression : ExitCode::kSuccess;
}

}  // namespace fhegpu::cli
