#pragma once

// Tuning rows: what `fhegpu tune` has measured. A row says that a configuration was the fastest for
// a shape at one batch size, and how long a step then took. The planner corrects its predictions by
// them. The built-in rows, in tuning_rows.txt, were measured on an H100, and their instances of the
// fixed-shape kernel are precompiled. A user's rows are kept in the cache, for each kind of GPU.
//
// A row is one line of words between spaces: the seven numbers of a StepShape, the batch, the time
// and the configuration, and then kRestrictedMark if the row has it. A line that is empty or starts
// with # is a comment.

#include <string>
#include <vector>

#include "kernels/bootstrap/variant.hpp"
#include "kernels/core/device_limits.hpp"
#include "kernels/core/ggsws.hpp"
#include "kernels/jit/cache.hpp"

namespace fhegpu::kernels::bootstrap {

/// All of a bootstrap's shape on which the time of one step depends. Sets that differ only in n, or
/// in the base of their digits, mostly have the same one, and so share tuning and compiled kernels.
struct StepShape {
  u32 glwe_dimension;
  u32 polynomial_size;
  u32 levels;
  u32 grouping_factor;
  u32 word_bytes;   ///< The size of a coefficient of the fixed-shape kernel's accumulator.
  u32 digit_bytes;  ///< The size of the integer that holds all digits of such a coefficient.
  u32 key_parts;    ///< The limbs, or the primes, into which each word of the key is cut.

  bool operator==(const StepShape&) const = default;

  static StepShape of(const BootstrapShape& shape, KeyForm key);
};

inline constexpr std::string_view kRestrictedMark = "among-reproducible";

struct TuningRow {
  StepShape shape;
  u32 batch;
  u32 step_nanoseconds;  ///< The time of the whole batch, divided by the number of steps.
  Configuration configuration;
  /// Whether the configuration was the fastest only among those of reproducible plans. The row then
  /// says nothing about the configurations that other plans may also take.
  bool is_restricted = false;

  [[nodiscard]] std::string text() const;
};

/// Calls visit(TuningRow) for each row in the text. Throws InvalidArgument for a line that is none.
template <class Visit>
constexpr void for_each_row(std::string_view text, Visit visit) {
  while (!text.empty()) {
    std::string_view line = take_word(text, '\n');
    if (line.empty() || line.front() == '#') continue;
    const auto number = [&] {
      while (line.starts_with(' ')) line.remove_prefix(1);
      return parse_number(take_word(line, ' '));
    };
    // The elements of a list in braces are evaluated in order.
    const TuningRow row{{number(), number(), number(), number(), number(), number(), number()},
                        number(),
                        number(),
                        Variant::parse(take_word(line, ' ')).configuration(),
                        line == kRestrictedMark};
    if (!line.empty() && !row.is_restricted) {
      throw InvalidArgument("a tuning row ends with \"", line, "\"");
    }
    visit(row);
  }
}

/// The card on which the built-in rows were measured.
inline constexpr std::string_view kBuiltInRowsCard = "h100";

const std::vector<TuningRow>& built_in_rows();

/// The user's rows for one kind of GPU. GPUs are of one kind if the planner sees the same limits.
class UserRows {
 public:
  explicit UserRows(const DeviceLimits& device);

  /// Returns the rows of a shape and an arithmetic, or none if their entry is missing or damaged.
  [[nodiscard]] std::vector<TuningRow> read(const StepShape& shape, Arithmetic arithmetic) const;

  /// Stores a row in place of any for the same shape, arithmetic, batch and
  /// restriction. Throws Failure if it
  /// could not be written.
  void keep(const TuningRow& row) const;

 private:
  [[nodiscard]] std::string key_of(const StepShape& shape, Arithmetic arithmetic) const;

  jit::Cache cache_;
  std::string device_;
};

}  // namespace fhegpu::kernels::bootstrap
