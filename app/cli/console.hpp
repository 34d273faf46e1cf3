#pragma once

#include <cstdio>

#include "app/harness/run_context.hpp"
#include "app/harness/runner.hpp"

namespace fhegpu::cli {

/// Prints a run as it goes: a line or a table row for each case and, on a terminal, progress.
class Console {
 public:
  Console(std::FILE* stream, Purpose purpose, std::span<const PlannedCase> cases);

  void begin(const RunContext& context) const;
  void starting(const CaseId& id);
  void finished(const CaseResult& result) const;
  void end(std::span<const CaseResult> results) const;

 private:
  [[nodiscard]] std::string columns(std::string_view op, std::string_view subject,
                                    std::string_view batch, std::string_view variant) const;
  [[nodiscard]] std::string status_word(Status status) const;
  void print_line(const std::string& line) const;

  std::FILE* stream_;
  Purpose purpose_;
  bool colour_;
  size_t total_;
  size_t started_ = 0;
  size_t op_width_ = 0;
  size_t subject_width_ = 0;
  size_t variant_width_ = 0;
};

}  // namespace fhegpu::cli
