#pragma once

// The tests' parameter sets, and helpers that run a case on a backend within the test's own
// process.

#include <map>

#include "app/backends/backend.hpp"
#include "app/harness/operation.hpp"

namespace fhegpu::test {

// Tests run from the repository's root.
inline const std::string kOddShapes = "tests/data/odd_shapes.json";
inline const std::string kTunedShapes = "tests/data/tuned_shapes.json";
inline const std::string kSampleShapes = "tests/data/sample_shapes.json";
inline const std::string kConventionSets = "tests/data/conventions.json";
inline const std::string kVectorSets = "tests/data/vector_sets.json";
inline const std::string kCompanionSets = "tests/data/companions.json";
inline const std::string kCompanionShapes = "tests/data/companion_shapes.json";

/// Returns a built-in set, or one from the files above other than kSampleShapes and
/// kCompanionShapes.
Parameters set_named(const std::string& name);
std::vector<Parameters> sets_in(const std::string& argument);
SharedKeys keys_of(const std::string& name, Seed seed = 1);

/// Verifies one case, as the command would.
harness::CaseResult verify(backends::Backend& backend, const harness::CaseId& id,
                           const SharedKeys& keys, const std::string& variant = {}, Seed seed = 1);

/// Measures one case of `fhegpu noise`.
harness::CaseResult measure_noise(backends::Backend& backend, const harness::CaseId& id,
                                  const SharedKeys& keys, const std::string& variant = {});

/// Returns whether the operation is a part of a bootstrap, which `pbs` covers in a sweep.
bool is_part(const harness::Operation& operation);

/// Verifies, on every variant, each operation that uses the set's keys and that `bench` times by
/// default. Returns a line for each case that did not pass.
std::string failures_of(backends::Backend& backend, const Parameters& set, size_t batch,
                        Seed seed = 1);

/// Writes the test vectors of every set in tests/data/vector_digests.json, and compares each file
/// with its digest there. Returns how many files matched, by set, and throws at the first that does
/// not.
std::map<std::string, size_t> matching_vector_files(backends::Backend& backend);

/// Exits with the code that ctest reports as skipped.
[[noreturn]] void skip(const std::string& why);

std::unique_ptr<backends::Backend> gpu_or_skip();

}  // namespace fhegpu::test
