#pragma once

// Compares an output with what is expected, and describes how it differs. A check feeds pieces of
// both to a Comparison. If any value is wrong, that throws a WrongResult, whose Diff says where the
// first wrong values are and, from a PatternFinder, what they have in common.

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "app/backends/task.hpp"
#include "app/model/words.hpp"

namespace fhegpu::harness {

using backends::ArrayCopies;
using backends::ArrayCopy;

/// One dimension of an output, such as "ciphertext" or "word". A list of axes starts with the
/// outermost, whose size is not needed.
struct Axis {
  std::string name;
  size_t size = 0;
};

/// Returns the distance of two values on the torus, the shorter way round. Value is an unsigned
/// integer type, whose range is the whole torus.
template <class Value>
Word distance(Value a, Value b) {
  return std::min<Value>(a - b, b - a);
}

/// The start of the text of the pattern in which all values are wrong by one amount. The amount
/// follows it.
inline constexpr std::string_view kOffsetPattern = "all off by ";

/// Finds what the wrong values of an output have in common: a simple mistake that explains them,
/// such as a flipped sign, or a confinement to a part of one axis.
class PatternFinder {
 public:
  PatternFinder(std::vector<Axis> axes, Word tolerance);

  /// Records that value `i` is wrong, in a piece that starts at index `first` of the output. Value
  /// is Word or std::uint32_t.
  template <class Value>
  void add(size_t first, size_t i, std::span<const Value> expected, std::span<const Value> got);

  /// Describes each pattern that was found. `end` is just past the highest index that was compared.
  [[nodiscard]] std::vector<std::string> patterns(size_t end) const;

  /// Names an index of the output by its coordinates, as in "ciphertext 3, word 10".
  [[nodiscard]] std::string position(size_t index) const;

 private:
  /// The mistakes that are tried on each wrong value. kLate means that it is the expected value of
  /// the index before, and kEarly that of the index after. kGuesses is their number.
  enum Guess : std::uint8_t { kUnwritten, kZero, kNegated, kLate, kEarly, kOffset, kGuesses };
  struct Extent {
    size_t lowest = SIZE_MAX;
    size_t highest = 0;
  };

  [[nodiscard]] size_t coordinate(size_t index, size_t axis) const;

  std::vector<Axis> axes_;
  Word tolerance_;
  size_t wrong_ = 0;
  std::int64_t first_offset_ = 0;             ///< got - expected, for the first wrong value.
  std::array<size_t, kGuesses> explained_{};  ///< How many wrong values each guess explains.
  std::vector<Extent> extents_;  ///< The range of the wrong values' coordinates on each axis.
};

/// One wrong value, as text.
struct Difference {
  std::string position;
  std::string expected;
  std::string got;
};

/// What a comparison compares, which decides whether the values may be shown. The words of a
/// ciphertext follow from public data. Its phase (message plus noise) takes the secret key to
/// compute, and together with the ciphertext gives an exact linear equation in that key.
enum class Values : std::uint8_t { kWords, kPhases };

/// How a result differs from the reference.
struct Diff {
  static constexpr size_t kShown = 5;

  std::string stage;
  std::string summary;
  size_t differing = 0;
  size_t compared = 0;
  std::vector<Difference> first{};      ///< The first kShown wrong values.
  std::vector<std::string> patterns{};  ///< What the wrong values have in common.
  std::string likely_cause{};           ///< A mistake that would give exactly these outputs.
  ArrayCopies arrays{};
  /// The default treats the values as secret, which is safe for a diff whose maker does not say.
  Values values = Values::kPhases;

  /// Removes every exact phase, and every difference of two phases, from the texts and the arrays.
  void withhold_phases();
};

/// The exception that ends a case's checks at the first stage that fails.
class WrongResult : public std::runtime_error {
 public:
  explicit WrongResult(Diff diff)
      : std::runtime_error(diff.stage + ": " + diff.summary),
        diff_(std::make_shared<const Diff>(std::move(diff))) {}

  [[nodiscard]] const Diff& diff() const { return *diff_; }

 private:
  std::shared_ptr<const Diff> diff_;
};

/// Compares an output with what is expected, a piece at a time.
class Comparison {
 public:
  /// A value counts as right within `tolerance` of the expected one on the torus. A diff shows the
  /// top `word_bits` bits of a word. With a tolerance, the values are taken to be phases, unless
  /// holds() says otherwise.
  Comparison(std::string stage, std::vector<Axis> axes, Word tolerance = 0,
             int word_bits = kWordBits)
      : diff_{.stage = std::move(stage),
              .summary = {},
              .values = tolerance == 0 ? Values::kWords : Values::kPhases},
        finder_(std::move(axes), tolerance),
        tolerance_(tolerance),
        word_bits_(word_bits) {}

  /// Declares what the compared values are.
  void holds(Values values) { diff_.values = values; }

  /// Compares one piece, whose first value has the index `first` in the output.
  void add(size_t first, std::span<const Word> expected, std::span<const Word> got);
  void add(size_t first, std::span<const std::uint32_t> expected,
           std::span<const std::uint32_t> got);

  /// Throws WrongResult if anything differed.
  void conclude();
  /// Throws WrongResult if anything differed, with the likely cause that `explain` then returns.
  void conclude(const std::function<std::string()>& explain);
  [[nodiscard]] bool differs() const { return diff_.differing > 0; }

 private:
  // In these two, Value is Word or std::uint32_t. keep_piece() copies a piece that differs for a
  // dump.
  template <class Value>
  void add_values(size_t first, std::span<const Value> expected, std::span<const Value> got);
  template <class Value>
  void keep_piece(size_t first, std::span<const Value> expected, std::span<const Value> got);

  Diff diff_;
  PatternFinder finder_;
  Word tolerance_;
  int word_bits_;
  Word largest_error_ = 0;  ///< Kept only for Words; 32-bit values are not on the torus.
  size_t end_ = 0;
};

}  // namespace fhegpu::harness
