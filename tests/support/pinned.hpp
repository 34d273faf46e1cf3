#pragma once

// The bootstraps whose outputs tests/data/output_digests.json pins for the variants `exact` and
// `integer`. Those words are promised to be the same on every device, so a digest there changes
// only with a release that says so in its changelog.

#include "app/backends/backend.hpp"

namespace fhegpu::test {

struct PinnedBootstrap {
  /// A few uniformly random inputs and tables, on the first steps of a built-in set.
  backends::BootstrapTask task;
  std::map<std::string, std::string> digests;  ///< The SHA-256 of the outputs, by variant.
};

std::vector<PinnedBootstrap> pinned_bootstraps();

/// Returns the SHA-256 of words. A word of the 32-bit torus is the top half of one of them.
std::string digest_of(std::span<const Word> words);

/// Runs `copies` of the task's inputs as one batch, and returns the digest of each copy's outputs.
std::vector<std::string> digests_of_copies(backends::Backend& backend, backends::BootstrapTask task,
                                           const std::string& variant, size_t copies);

}  // namespace fhegpu::test
