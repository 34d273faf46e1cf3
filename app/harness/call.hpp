#pragma once

// Checking one call of a backend, and explaining it if it is wrong.

#include "app/harness/operation.hpp"

namespace fhegpu {

/// A case with the job that runs its task.
struct Call {
  std::unique_ptr<Case> subject;
  std::unique_ptr<Job> job;
};

/// Checks a case's first call, which has run. Throws WrongResult at the first stage that is wrong.
void check_first_call(const std::string& op, const Call& call, Inspection& inspection);

/// Runs another case in `arrays`, which come from the job of the `previous` call, and checks it
/// briefly. Throws WrongResult at the stage `name`.
Call make_later_call(const std::string& name, std::unique_ptr<Case> subject, JobArrays arrays,
                     const Call& previous, Inspection& inspection);

/// Throws the diff, with the arrays of the call if the user wants a dump.
[[noreturn]] void fail_with_arrays(Diff diff, const Call& call, const Inspection& inspection);

}  // namespace fhegpu
