#pragma once

// The builder with which a circuit (circuit.hpp) is written as ordinary expressions:
//
//     const Value a = builder.input({0, 3}), b = builder.input({0, 3});
//     const Value low = builder.lookup(a + b, [](i64 sum) { return sum % 4; });
//     const Circuit circuit = builder.finish(Blocks{low});
//
// Sums and multiples are cheap, and each lookup costs a bootstrap. The builder tracks the range and
// the noise of every value, and refuses a lookup whose input could overflow a plaintext or be too
// noisy to bootstrap. interface.cpp gives users this builder, as fhegpu/circuit.h.

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <unordered_set>
#include <utility>

#include "kernels/circuit/circuit.hpp"

namespace fhegpu::kernels::circuit {

/// The integers from `least` to `most`, both included.
struct Range {
  i64 least;
  i64 most;

  [[nodiscard]] i64 size() const { return most - least + 1; }
  [[nodiscard]] bool lies_within(Range other) const {
    return least >= other.least && most <= other.most;
  }
};

/// A linear combination of a builder's nodes, plus a constant. It stands for a signed integer,
/// which a ciphertext holds modulo 2p. Each term's `wire` is the index of a node. The terms are
/// sorted by it, and no coefficient is zero.
struct Value : Sum {
  Value(i64 number = 0) : Sum{{}, number}, bounds{number, number} {}

  Value& operator+=(const Value& other);

  [[nodiscard]] bool is_constant() const { return terms.empty(); }

  /// Bounds that follow from how the value was made. A circuit may narrow them where it knows that
  /// the nodes depend on each other, as in b + (a - b or 0). Builder::range() applies them.
  Range bounds;
};

Value operator*(i64 factor, Value value);
inline Value operator+(Value a, const Value& b) { return a += b; }
inline Value operator-(Value a, const Value& b) { return a += -1 * b; }

/// The blocks of an integer, least significant first.
using Blocks = std::vector<Value>;

/// How the bits of an integer are spread over its blocks. The most significant block may be only
/// partly used.
struct Width {
  size_t bits;
  size_t bits_per_block;

  [[nodiscard]] size_t blocks() const { return (bits + bits_per_block - 1) / bits_per_block; }
  /// Returns the number of values that a block can have: M, or fewer for a partly used one.
  [[nodiscard]] i64 modulus_of(size_t block) const {
    return i64{1} << std::min(bits_per_block, bits - block * bits_per_block);
  }
};

/// One ciphertext of the circuit: an input, or the result of a lookup.
struct Node {
  Range range;  ///< The values that the node can have.
  Sum input{};  ///< The lookup's input, shifted so that its least value is 0.
  /// The lookup's result for each value of `input`, or null for an input. The Builder owns the
  /// list, and stores equal lists once.
  const std::vector<i64>* results = nullptr;
  u32 noise_level = 1;  ///< The node's noise, in units of the noise of a bootstrap's output.
  u32 line = 0;         ///< See Round::lines.

  [[nodiscard]] bool is_input() const { return results == nullptr; }
};

/// Hashes and compares nodes by their inputs alone, as the keys of an unordered container.
struct ByInput {
  size_t operator()(const Node* node) const;
  bool operator()(const Node* a, const Node* b) const {
    return a->input.constant == b->input.constant && a->input.terms == b->input.terms;
  }
};

/// How a set's ciphertexts hold numbers.
enum class Encoding : u8 {
  kIntegers,  ///< The number x is the phase x / 2p.
  /// A boolean set holds bits, as the phases -1/8 and 1/8, and has one table, which gives the sign
  /// of a phase. The builder's values are still sums of bits of 0 and 1. Only its nodes' inputs and
  /// the finished circuit are in eighths, where a wire is -1 or 1 and the table is all ones.
  kGates
};

/// Returns the encoding of a caller's set, and the limits of a Builder for it. Throws as
/// limits_of() does, but takes a boolean set too.
std::pair<Limits, Encoding> builder_limits_of(const fhegpu_parameter_set* set);

/// How the table of a boolean set gives a list of results: the phase for result x is
/// first_phase + 2 * factor * x eighths. A factor of 2 doubles both the noise and the margin.
struct GatePhases {
  i64 factor;
  i64 first_phase;
};

/// Returns the phases for the results of AND, OR, XOR, the majority and the like, or nothing if no
/// gate gives them.
std::optional<GatePhases> as_gate(std::span<const i64> results);

/// Collects the nodes of one circuit, and checks each against the limits of a parameter set.
class Builder {
 public:
  explicit Builder(const Limits& limits, Encoding encoding = Encoding::kIntegers)
      : limits_(limits), encoding_(encoding) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] bool has_gates() const { return encoding_ == Encoding::kGates; }
  /// Returns the narrower of a value's own bounds, and those that the ranges of its nodes give.
  [[nodiscard]] Range range(const Value& value) const;
  /// Returns the sum of the coefficients' magnitudes, each times its node's noise level. That
  /// bounds the value's noise even if the nodes' errors are correlated, as they are when a caller
  /// passes one ciphertext for two inputs.
  [[nodiscard]] i64 noise_level(const Value& value) const;
  /// Returns whether lookup() accepts `value` with any function: it spans at most p numbers, and
  /// its noise level is within the limit.
  [[nodiscard]] bool fits_a_lookup(const Value& value) const;

  /// Adds the circuit's next input.
  Value input(Range range, u32 noise_level = 1);

  /// Returns function(value), with a noise level of at most 1. This adds a bootstrap, unless an
  /// equal lookup exists, the result is constant, or the function only shifts or negates a value of
  /// that noise level. If the value depends on one lookup alone, the two functions are composed,
  /// which saves a round.
  ///
  /// The value may span p numbers, or up to 2p if the function is negacyclic there:
  /// f(x + p) = -f(x) modulo 2p, which is what a bootstrap computes when the padding bit is set.
  /// With gates, as_gate() must accept the function instead. Throws NoKernel if the value spans too
  /// much or is too noisy.
  Value lookup(const Value& value, const std::function<i64(i64)>& function, u32 line = 0);

  /// Returns the same number with a noise level of at most `level`, which is at least 1. A noisier
  /// value goes through a lookup, which may throw.
  Value refreshed(const Value& value, i64 level = 1);

  /// Returns the circuit that computes `outputs`. Each lookup that they depend on goes into the
  /// first round that can have it, and the others are dropped. Two lookups of one input share a
  /// many-LUT bootstrap if each needs only half of a table and the limits allow it.
  [[nodiscard]] Circuit finish(std::span<const Value> outputs) const;

 private:
  /// Hashes and compares the indices of nodes by the lookups that those nodes are.
  struct ByLookup {
    const std::deque<Node>* nodes;

    size_t operator()(u32 node) const;
    bool operator()(u32 a, u32 b) const;
  };

  /// Returns whether a bootstrap can give these results for the inputs 0, 1 and so on.
  [[nodiscard]] bool fit_a_table(const std::vector<i64>& results) const;
  /// Returns the value of the node that gives results[input], and adds that node if it is new.
  Value lookup_node(Sum input, std::vector<i64> results, u32 line);
  /// Returns the value of the gate that gives results[input].
  Value gate_node(const Value& input, const std::vector<i64>& results, u32 line);
  /// Adds a lookup unless it has an equal one, and returns its value.
  Value shared_node(Node node);
  [[nodiscard]] Value value_of(u32 node) const;

  Limits limits_;
  Encoding encoding_;
  std::deque<Node> nodes_;
  std::set<std::vector<i64>> results_;
  std::unordered_set<u32, ByLookup, ByLookup> lookups_{0, {&nodes_}, {&nodes_}};
};

/// Returns the remainder from 0 to modulus - 1, also for a negative number.
constexpr i64 modulo(i64 number, i64 modulus) { return (number % modulus + modulus) % modulus; }

}  // namespace fhegpu::kernels::circuit
