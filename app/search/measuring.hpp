#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <mutex>

#include "app/search/shortlist.hpp"

namespace fhegpu::search {

using Deadline = std::chrono::steady_clock::time_point;

/// Checks and times `ks-pbs` for each entry, and measures its noise. It works on a thread of its
/// own, since neither the making of a key nor a kernel can be stopped at a deadline.
class Measuring {
 public:
  struct Settings {
    size_t batch;
    Seed seed;
    /// Hears of each set before it is measured, on that thread.
    std::function<void(const Parameters&)> on_start;
  };

  /// Nothing else may use the backend from here on.
  Measuring(Backend& backend, std::vector<Entry> entries, Settings settings);

  /// Returns false if the thread is still at work. The process must then end without destroying
  /// this or the backend.
  [[nodiscard]] bool wait_until(Deadline deadline);
  /// With what has been measured so far.
  [[nodiscard]] std::vector<Entry> entries() const;

 private:
  void measure(size_t index);

  Backend& backend_;
  Settings settings_;
  mutable std::mutex mutex_;  ///< For the entries' measurements.
  std::vector<Entry> entries_;
  std::future<void> done_;
};

}  // namespace fhegpu::search
