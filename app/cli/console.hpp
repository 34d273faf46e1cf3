#pragma once

// The table that `verify`, `bench` and `noise` print for a person while they run.

#include <cstdio>

#include "app/harness/run_results.hpp"

namespace fhegpu::cli {

/// Returns "pass", "FAIL", "skip", or "ERR " for a case that fails the run without a verdict. It is
/// in colour if the stream is a terminal and NO_COLOR is unset or empty.
std::string status_word(const harness::CaseResult& result, std::FILE* stream);

/// Returns the indented lines that follow a case's row: its reason and its diff, and then its
/// notes.
std::string details_text(const harness::CaseResult& result);

/// Prints a run as it goes: a row for each case and, on a terminal, a line of progress. It takes
/// all cases at the start, to fix the widths of the columns.
class Console {
 public:
  Console(std::FILE* stream, harness::Purpose purpose, std::vector<harness::CaseKey> cases);

  /// Prints the cases for `--list`, which runs none of them.
  void list() const;

  void begin(const harness::RunContext& context) const;
  void starting(const harness::CaseId& id);
  void finished(const harness::CaseResult& result) const;
  void end(const harness::RunResults& run) const;

 private:
  [[nodiscard]] std::string columns(std::string_view op, std::string_view subject,
                                    std::string_view batch) const;
  [[nodiscard]] std::string columns(const harness::CaseId& id) const;
  [[nodiscard]] std::string heading() const { return columns("op", "case", "batch"); }
  [[nodiscard]] std::string variant_column(std::string_view variant) const;
  void print_overheads(std::span<const harness::CaseResult> results) const;
  void print_line(const std::string& line) const;

  std::FILE* stream_;
  harness::Purpose purpose_;
  std::vector<harness::CaseKey> cases_;
  size_t started_ = 0;
  size_t op_width_ = 0;
  size_t subject_width_ = 0;
  size_t variant_width_ = 0;
};

}  // namespace fhegpu::cli
