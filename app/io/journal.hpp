#pragma once

#include <cstdio>
#include <memory>

#include "app/harness/run_results.hpp"

namespace fhegpu::io {

/// A run's results in a nameless file, which a parent process can read after its child has died.
class Journal {
 public:
  Journal();

  void begin(const RunResults& run);
  /// Replaces the last case if that has the same key, and else follows it.
  void record(const CaseResult& result);

  /// Empty if no run began.
  [[nodiscard]] std::optional<RunResults> read() const;

 private:
  void append(const std::string& text);

  std::shared_ptr<std::FILE> file_;
};

}  // namespace fhegpu::io
