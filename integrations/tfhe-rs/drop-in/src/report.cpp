#include "integrations/tfhe-rs/drop-in/src/report.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

namespace fhegpu::drop_in {
namespace {

struct Report {
  std::array<std::array<std::atomic<size_t>, 2>, kOperationNames.size()> calls{};
  std::mutex mutex;  ///< Guards `remarks`.
  std::set<std::string> remarks;
};

/// The report is never destroyed, since other threads may still call while the program exits.
Report& report() {
  static auto* const only = new Report;
  return *only;
}

/// The attribute runs this at exit even in a program that has made no call.
[[gnu::destructor]] void print_report() {
  const char* const request = std::getenv("FHEGPU_TFHE_RS_REPORT");
  if (request == nullptr || std::string_view(request) != "1") return;
  std::fprintf(stderr, "%-22s %12s %12s\n", "calls", "on fhegpu", "on TFHE-rs");
  for (size_t operation = 0; operation < kOperationNames.size(); ++operation) {
    const auto& [ours, theirs] = report().calls[operation];
    std::fprintf(stderr, "%-22s %12zu %12zu\n", kOperationNames[operation], ours.load(),
                 theirs.load());
  }
  const std::scoped_lock lock(report().mutex);
  for (const std::string& line : report().remarks) std::fprintf(stderr, "%s\n", line.c_str());
}

}  // namespace

void count_call(Operation operation, Side side) {
  report().calls[static_cast<size_t>(operation)][static_cast<size_t>(side)].fetch_add(
      1, std::memory_order_relaxed);
}

void remark(Operation operation, const std::string& text) {
  const std::scoped_lock lock(report().mutex);
  report().remarks.insert(kOperationNames[static_cast<size_t>(operation)] + (": " + text));
}

}  // namespace fhegpu::drop_in
