#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "app/model/words.hpp"

namespace fhegpu {

struct Difference {
  std::string position;
  std::string expected;
  std::string got;
};

/// How a result differs from the reference.
struct Diff {
  static constexpr size_t kShown = 5;

  std::string stage;
  std::string summary;
  size_t differing = 0;
  size_t compared = 0;
  std::vector<Difference> first{};
};

/// Ends a case's checks at the first stage that fails.
class WrongResult : public std::runtime_error {
 public:
  explicit WrongResult(Diff diff)
      : std::runtime_error(diff.stage + ": " + diff.summary),
        diff_(std::make_shared<const Diff>(std::move(diff))) {}

  [[nodiscard]] const Diff& diff() const { return *diff_; }

 private:
  std::shared_ptr<const Diff> diff_;
};

/// One dimension of an output. The first one's size does not matter.
struct Axis {
  std::string name;
  size_t size = 0;
};

/// Compares an output with what is expected, a piece at a time.
class Comparison {
 public:
  /// Words may lie `tolerance` apart on the torus.
  Comparison(std::string stage, std::vector<Axis> axes, Word tolerance = 0)
      : diff_{.stage = std::move(stage), .summary = {}},
        axes_(std::move(axes)),
        tolerance_(tolerance) {}

  /// `first` is the index of the piece in the output.
  void add(size_t first, std::span<const Word> expected, std::span<const Word> got);
  void add(size_t first, std::span<const std::uint32_t> expected,
           std::span<const std::uint32_t> got);

  /// Throws WrongResult if anything differed.
  void conclude();

 private:
  template <class Value>
  void add_values(size_t first, std::span<const Value> expected, std::span<const Value> got);
  [[nodiscard]] std::string position(size_t index) const;

  Diff diff_;
  std::vector<Axis> axes_;
  Word tolerance_;
  Word largest_error_ = 0;
  size_t unwritten_ = 0;
};

}  // namespace fhegpu
