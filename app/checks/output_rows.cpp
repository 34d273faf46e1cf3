#include "app/checks/output_rows.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace fhegpu::ops {

void compare_each_phase(const Job& job, std::span<const Word> secret,
                        std::span<const ExpectedPhase> expected, Word tolerance) {
  const size_t width = secret.size() + 1;
  Comparison comparison("output phase", {{"ciphertext"}}, tolerance);
  for (const ExpectedPhase& output : expected) {
    const Word phase =
        written_phase(job, job.read(output.ciphertext * width, width), output.ciphertext, secret);
    comparison.add(output.ciphertext, {&output.phase, 1}, {&phase, 1});
  }
  comparison.conclude();
}

double checked_bits(std::span<const ExpectedPhase> expected, Word tolerance) {
  const auto telling = std::ranges::count_if(expected, [&](const ExpectedPhase& output) {
    return distance<Word>(output.phase, 0) > tolerance;
  });
  // A random phase is within the tolerance with a chance of twice the tolerance.
  return static_cast<double>(telling) * (kWordBits - 1 - std::log2(std::max<Word>(tolerance, 1)));
}

void check_unnamed_rows(const Job& job, const IndexArray& output_indices, size_t width) {
  if (output_indices.indices.empty()) return;
  std::vector<bool> is_named(job.output_words() / width);
  for (const std::uint32_t row : output_indices.indices) is_named[row] = true;
  for (size_t row = 0; row < is_named.size(); ++row) {
    if (is_named[row] || job.read(row * width, width) == std::vector(width, job.poison())) continue;
    throw WrongResult({"output", fmt::format("row {} was written, but no item names it", row)});
  }
}

bool check_bootstrapped(const Job& job, const KeyMaterial& keys, KeyChoice key,
                        std::span<const ExpectedPhase> expected, Inspection& inspection,
                        double largest_table_value) {
  const std::optional<Word> tolerance = phase_tolerance(keys, key, job.product(), expected.size());
  if (inspection.is_brief()) {
    if (!tolerance) return false;
    compare_each_phase(job, keys.secrets().of(key), expected, *tolerance);
  } else if (!check_phases(job, keys, key, expected, inspection, largest_table_value) ||
             !tolerance) {
    return false;
  }
  inspection.add_checked_bits(checked_bits(expected, *tolerance));
  return true;
}

}  // namespace fhegpu::ops
