#pragma once

#include <span>
#include <vector>

#include "app/model/words.hpp"

namespace fhegpu {

/// Rows of equal width in one array. `Kind` keeps lists of different things apart.
template <class Value, class Kind>
class Rows {
 public:
  Rows() = default;
  Rows(size_t count, size_t width) : width_(width), values_(count * width) {}
  Rows(std::vector<Value> values, size_t width) : width_(width), values_(std::move(values)) {}

  [[nodiscard]] size_t count() const { return width_ == 0 ? 0 : values_.size() / width_; }
  [[nodiscard]] size_t width() const { return width_; }

  std::span<Value> operator[](size_t row) { return values().subspan(row * width_, width_); }
  std::span<const Value> operator[](size_t row) const {
    return values().subspan(row * width_, width_);
  }
  std::span<Value> values() { return values_; }
  [[nodiscard]] std::span<const Value> values() const { return values_; }

  /// A list of the given rows.
  [[nodiscard]] Rows select(std::span<const size_t> rows) const {
    std::vector<Value> chosen;
    chosen.reserve(rows.size() * width_);
    for (const size_t row : rows) {
      chosen.insert(chosen.end(), (*this)[row].begin(), (*this)[row].end());
    }
    return {std::move(chosen), width_};
  }

  bool operator==(const Rows&) const = default;

 private:
  size_t width_ = 0;
  std::vector<Value> values_;
};

struct LweKind {};
struct GlweKind {};
struct GgswKind {};
struct DegreeKind {};

/// Each row is a mask, then a body. Under a modulus below 2^64, values take a word's top bits.
using LweList = Rows<Word, LweKind>;

/// Each row is k mask polynomials, then the body.
using GlweList = Rows<Word, GlweKind>;

/// One GGSW. Its rows are GLWE ciphertexts, [level][polynomial], least significant level first.
using Ggsw = Rows<Word, GgswKind>;

// The same three on the 128-bit torus.
using WideLweList = Rows<WideWord, LweKind>;
using WideGlweList = Rows<WideWord, GlweKind>;
using WideGgsw = Rows<WideWord, GgswKind>;

/// Switched LWE ciphertexts. Each row has the degree of every term of every step, then the body's.
using DegreeList = Rows<Degree, DegreeKind>;

}  // namespace fhegpu
