// A PatternFinder keeps only counts and ranges, so an output of any size can pass through it.

#include "app/harness/diff.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/backends/job.hpp"

namespace fhegpu::harness {

PatternFinder::PatternFinder(std::vector<Axis> axes, Word tolerance)
    : axes_(std::move(axes)), tolerance_(tolerance), extents_(axes_.size()) {}

size_t PatternFinder::coordinate(size_t index, size_t axis) const {
  for (size_t inner = axes_.size() - 1; inner > axis; --inner) index /= axes_[inner].size;
  return axis == 0 ? index : index % axes_[axis].size;
}

std::string PatternFinder::position(size_t index) const {
  std::vector<std::string> parts;
  parts.reserve(axes_.size());
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    parts.push_back(fmt::format("{} {}", axes_[axis].name, coordinate(index, axis)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

template <class Value>
void PatternFinder::add(size_t first, size_t i, std::span<const Value> expected,
                        std::span<const Value> got) {
  if (wrong_++ == 0) first_offset_ = static_cast<std::make_signed_t<Value>>(got[i] - expected[i]);
  const auto guess = [&](Guess kind, Value value) {
    explained_[kind] += distance(got[i], value) <= tolerance_ ? 1 : 0;
  };
  // A word of the 32-bit torus arrives as the top half of a Word, and so does its poison.
  const bool is_top_half = std::is_same_v<Value, Word> && static_cast<HalfWord>(got[i]) == 0;
  guess(kUnwritten, static_cast<Value>(Word{backends::kPoisoned<Value>} << (is_top_half ? 32 : 0)));
  guess(kZero, 0);
  guess(kNegated, -expected[i]);
  if (i > 0) guess(kLate, expected[i - 1]);
  if (i + 1 < expected.size()) guess(kEarly, expected[i + 1]);
  // 32-bit values may be a hash of their position, which any shift changes by a large amount. So
  // only a small offset is taken for a pattern in them.
  if (std::is_same_v<Value, Word> || std::abs(first_offset_) < 0x10000) {
    guess(kOffset, expected[i] + static_cast<Value>(first_offset_));
  }

  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    const size_t at = coordinate(first + i, axis);
    extents_[axis] = {std::min(extents_[axis].lowest, at), std::max(extents_[axis].highest, at)};
  }
}

template void PatternFinder::add(size_t, size_t, std::span<const Word>, std::span<const Word>);
template void PatternFinder::add(size_t, size_t, std::span<const std::uint32_t>,
                                 std::span<const std::uint32_t>);

std::vector<std::string> PatternFinder::patterns(size_t end) const {
  // Fewer wrong values than this may share a trait by chance.
  constexpr size_t kFewest = 8;
  if (wrong_ < kFewest) {
    if (explained_[kUnwritten] == wrong_) return {"never written"};
    return {};
  }

  const std::array<std::string, kGuesses> texts{
      "never written",
      "zero",
      "sign flipped",
      "rotated by one, towards higher indices",
      "rotated by one, towards lower indices",
      fmt::format("{}{:#x}", kOffsetPattern, first_offset_)};
  std::vector<std::string> found;
  for (size_t kind = 0; kind < kGuesses && found.empty(); ++kind) {
    // A rotation changes the sign of the value that wraps around, so a guess needs to explain only
    // nine in ten of the wrong values.
    const bool explains = explained_[kind] >= wrong_ - wrong_ / 10;
    // Errors just past the tolerance all lie within the tolerance of each other, so a common offset
    // means something only if it is at least 8 times the tolerance.
    const bool is_telling = kind != kOffset || distance<Word>(first_offset_, 0) / 8 >= tolerance_;
    if (explains && is_telling) found.push_back(texts[kind]);
  }

  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    const auto [lowest, highest] = extents_[axis];
    const size_t size = axis == 0 ? coordinate(end - 1, 0) + 1 : axes_[axis].size;
    if (lowest == highest && size > 1) {
      found.push_back(fmt::format("only in {} {}", axes_[axis].name, lowest));
    } else if (lowest >= 2 * kFewest) {
      found.push_back(
          fmt::format("only past {} 2^{}", axes_[axis].name, std::bit_width(lowest) - 1));
    }
  }
  return found;
}

namespace {

/// The names of the arrays in which a comparison keeps the pieces that differ: their expected
/// values, their actual values, and the first index and the length of each piece.
constexpr std::array kPieceArrays{"expected", "got", "pieces"};

}  // namespace

void Diff::withhold_phases() {
  if (values != Values::kPhases) return;
  for (Difference& difference : first) difference.expected = difference.got = "(withheld)";
  for (std::string& pattern : patterns) {
    if (pattern.starts_with(kOffsetPattern)) pattern = fmt::format("{}one amount", kOffsetPattern);
  }
  std::erase_if(arrays, [](const ArrayCopy& array) {
    return std::ranges::count(kPieceArrays, array.name) > 0;
  });
}

template <class Value>
void Comparison::add_values(size_t first, std::span<const Value> expected,
                            std::span<const Value> got) {
  diff_.compared += expected.size();
  end_ = std::max(end_, first + expected.size());
  if (std::equal(expected.begin(), expected.end(), got.begin())) return;
  constexpr int kBits = 8 * sizeof(Value);
  const auto text = [bits = std::min(kBits, word_bits_)](Value value) {
    return fmt::format("0x{:0{}x}", value >> (kBits - bits), bits / 4);
  };
  const size_t differing_before = diff_.differing;
  for (size_t i = 0; i < expected.size(); ++i) {
    const Word error = distance(got[i], expected[i]);
    if (error <= tolerance_) continue;
    ++diff_.differing;
    finder_.add(first, i, expected, got);
    if (std::is_same_v<Value, Word>) largest_error_ = std::max(largest_error_, error);
    if (diff_.first.size() < Diff::kShown) {
      diff_.first.push_back({finder_.position(first + i), text(expected[i]), text(got[i])});
    }
  }
  if (diff_.differing > differing_before) keep_piece(first, expected, got);
}

template <class Value>
void Comparison::keep_piece(size_t first, std::span<const Value> expected,
                            std::span<const Value> got) {
  const std::array<Word, 2> extent{first, expected.size()};
  ArrayCopies piece{ArrayCopy::of(kPieceArrays[0], expected),
                    ArrayCopy::of(kPieceArrays[1], got.first(expected.size())),
                    ArrayCopy::of<Word>(kPieceArrays[2], extent, extent.size())};
  ArrayCopies& kept = diff_.arrays;
  if (kept.empty()) {
    kept = std::move(piece);
  } else if (kept[0].bytes.size() + expected.size_bytes() <= backends::kLargestArrayCopy) {
    for (size_t i = 0; i < kept.size(); ++i) kept[i].bytes += piece[i].bytes;
  }
}

void Comparison::add(size_t first, std::span<const Word> expected, std::span<const Word> got) {
  add_values(first, expected, got);
}

void Comparison::add(size_t first, std::span<const std::uint32_t> expected,
                     std::span<const std::uint32_t> got) {
  add_values(first, expected, got);
}

void Comparison::conclude(const std::function<std::string()>& explain) {
  if (differs()) diff_.likely_cause = explain();
  conclude();
}

void Comparison::conclude() {
  if (!differs()) return;
  const auto in_turns = [](Word error) {
    return error == 0 ? "0" : fmt::format("2^{:.1f}", std::log2(error) - kWordBits);
  };
  diff_.summary = fmt::format("{} of {} words differ", diff_.differing, diff_.compared);
  if (largest_error_ > 0) {
    diff_.summary += fmt::format(", by up to {} against a bound of {}", in_turns(largest_error_),
                                 in_turns(tolerance_));
  }
  diff_.patterns = finder_.patterns(end_);
  throw WrongResult(std::move(diff_));
}

}  // namespace fhegpu::harness
