#pragma once

// Checks of single rows of a job's output.

#include "app/checks/phase_check.hpp"

namespace fhegpu::ops {

/// Why a case is skipped if none of its outputs can be compared.
inline constexpr const char* kTooNoisyToCheck = "the set is too noisy for any output to be checked";

/// Throws WrongResult if a row of the output that no item names has been written.
void check_unnamed_rows(const Job& job, const IndexArray& output_indices, size_t width);

/// Throws WrongResult unless each of those outputs is written, and its phase within the tolerance.
void compare_each_phase(const Job& job, std::span<const Word> secret,
                        std::span<const ExpectedPhase> expected, Word tolerance);

/// The bits that such a comparison checks. An output that zeros would pass for counts for nothing.
double checked_bits(std::span<const ExpectedPhase> expected, Word tolerance);

/// Checks bootstrapped ciphertexts under `key`, and counts the bits that this has checked. A brief
/// inspection judges each phase alone, as its errors need not be independent samples. Returns false
/// if the set is so noisy that phases say nothing.
[[nodiscard]] bool check_bootstrapped(const Job& job, const KeyMaterial& keys, KeyChoice key,
                                      std::span<const ExpectedPhase> expected,
                                      Inspection& inspection,
                                      double largest_table_value = kLargestTableValue);

}  // namespace fhegpu::ops
