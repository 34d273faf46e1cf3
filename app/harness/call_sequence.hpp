#pragma once

#include <set>

#include "app/harness/call.hpp"

namespace fhegpu {

/// Makes the further calls of `verify` after each case's first one. It remembers the cases of one
/// run, since large keys are given the costly calls only once.
class CallSequence {
 public:
  /// `first` has passed its checks. Throws WrongResult at the first call that does not.
  void run(const PlannedCase& planned, Seed seed, const Call& first, Inspection& inspection);

 private:
  /// Whether the call is one that the backend takes and that is worth its time.
  bool wants(const FurtherCall& call, const PlannedCase& planned, Inspection& inspection);
  bool is_first_time(const std::string& what) { return done_.insert(what).second; }

  std::set<std::string> done_;
};

}  // namespace fhegpu
