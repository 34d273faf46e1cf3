// Two classic adder designs, built from lookups: carry lookahead, and a Wallace tree for many
// terms.
//
// In the carry lookahead each block has a state: 1 if it generates a carry, 0 if it propagates the
// one that it gets, and -1 if it kills it. The state of a run of blocks is its most significant
// state that is not 0, so it is the sign of the sum of state j times 2^j. The sign is a negacyclic
// function, so that sum may use the padding bit, and one lookup merges up to log2(p) states. A tree
// of such lookups gives every carry in a logarithmic number of rounds.
//
// The Wallace tree takes as many terms of a column as fit one lookup, and replaces them with two:
// their sum modulo M, and its carry in the next column. It repeats that until the carry lookahead
// can finish the sum.

#include "kernels/circuit/arithmetic.hpp"

#include <algorithm>

#include "kernels/core/error.hpp"
#include "kernels/core/portable.hpp"

namespace fhegpu::kernels::circuit {
namespace {

/// The consecutive blocks from `first` to `end` - 1.
struct Run {
  size_t first;
  size_t end;
};

/// Computes carries from the states of runs of blocks, by a tree whose nodes each merge `radix_`
/// runs. It keeps no results: its functions simply recurse, and the builder makes an equal lookup
/// only once.
class Lookahead {
 public:
  /// Column i is the sum that block i has before its carry. It propagates a carry if it equals
  /// `propagating`, generates one if it is larger, and kills one if it is smaller.
  Lookahead(Builder& builder, Blocks columns, i64 propagating)
      : builder_(builder), columns_(std::move(columns)), propagating_(propagating) {
    const Limits& limits = builder.limits();
    // The radix r is limited twice. The weighted sum of r states has 2^(r + 1) - 1 values, which
    // must not exceed 2p, and it has noise level r.
    radix_ =
        std::max<i64>(2, std::min<i64>(exact_log2(limits.plaintext_modulus), limits.noise_level));
    // This finds the most states t that block() can take into its last lookup. That lookup's sum
    // has the states, with coefficients of up to 2^t - 1 in all, a carry, and the block's own
    // message times 2^t. So it needs about M 2^t plaintexts and a noise level of 2^t + 1.
    while (limits.message_modulus << (states_per_output_ + 1) <= limits.plaintext_modulus &&
           i64{2} << states_per_output_ < limits.noise_level) {
      ++states_per_output_;
    }
  }

  /// Returns what the first `blocks` blocks carry into the next, as 0 or 1.
  Value carry_out_of(size_t blocks) {
    const std::vector<Run> runs = children({0, blocks});
    Value sum = blocks == 1 ? columns_[0] - propagating_ : carry_out_of(runs[0].end);
    // A carry is never negative, so it can share the weight 1 with the next state: it cancels a
    // kill to 0, which is no carry, and decides only if all states are 0.
    for (size_t j = 1; j < runs.size(); ++j) sum += state(runs[j], i64{1} << (j - 1));
    return is_positive(sum);
  }

  /// Returns all blocks of the result. Block i is `sign` times the sum of column i and the carry
  /// into it, modulo that block's modulus.
  Blocks blocks(i64 sign, const Width& width) {
    Blocks result(columns_.size());
    for (size_t i = 0; i < result.size(); ++i) result[i] = block(i, sign, width.modulus_of(i));
    return result;
  }

 private:
  Value is_positive(const Value& sum) {
    return builder_.lookup(sum, [](i64 x) { return x > 0 ? 1 : 0; });
  }

  /// Returns the length of all but the last child of a run of `length` blocks: the largest power of
  /// the radix below `length`, or 1 for a single block.
  [[nodiscard]] size_t child_length(size_t length) const {
    size_t child = 1;
    while (child * radix_ < length) child *= radix_;
    return child;
  }

  /// Returns the runs, at most `radix_`, into which the tree divides a run.
  [[nodiscard]] std::vector<Run> children(Run run) const {
    const size_t length = child_length(run.end - run.first);
    std::vector<Run> runs;
    for (size_t first = run.first; first < run.end; first += length)
      runs.push_back({first, std::min(first + length, run.end)});
    return runs;
  }

  /// Returns the state of a run times `weight`. The lookup's table applies the weight, since a
  /// coefficient would multiply the noise too.
  Value state(Run run, i64 weight) {
    Value sum = columns_[run.first] - propagating_;
    if (run.end - run.first > 1) {
      sum = 0;
      const std::vector<Run> runs = children(run);
      for (size_t j = 0; j < runs.size(); ++j) sum += state(runs[j], i64{1} << j);
    }
    return builder_.lookup(sum, [=](i64 x) { return x > 0 ? weight : x < 0 ? -weight : 0; });
  }

  /// Returns the blocks below `end`, as one run for each digit of `end` in the radix that is not
  /// zero. In radix 4, the 27 blocks below block 27 are runs of 16, 8 and 3.
  [[nodiscard]] std::vector<Run> runs_below(size_t end) const {
    std::vector<Run> runs;
    for (size_t first = 0; first < end; first = runs.back().end) {
      const size_t length = child_length(end - first + 1);
      runs.push_back({first, end - (end - first) % length});
    }
    return runs;
  }

  /// Returns the same value as state(). If the tree has the run's state already, this multiplies it
  /// by `weight`, which saves a lookup and costs noise.
  Value shared_state(Run run, i64 weight) {
    const size_t length = run.end - run.first;
    // A run whose length is a power of the radix is the first child of a node, which has weight 1.
    const bool is_in_the_tree = child_length(length + 1) == length;
    return is_in_the_tree ? weight * state(run, 1) : state(run, weight);
  }

  /// Returns one block of the result. The last few states below the block go straight into its
  /// output's lookup, which saves the round that would work out its carry.
  Value block(size_t index, i64 sign, i64 output_modulus) {
    const i64 modulus = builder_.limits().message_modulus;
    const std::vector<Run> runs = runs_below(index);
    Value carry = runs.empty() ? 0 : carry_out_of(runs[0].end);
    size_t next = 1;
    for (; next + states_per_output_ < runs.size(); ++next)
      carry = is_positive(carry + shared_state(runs[next], 1));

    Value sum = carry;
    i64 weight = 1;
    for (; next < runs.size(); ++next, weight *= 2) sum += shared_state(runs[next], weight);
    // So far the sum is positive exactly if a carry reaches this block. After the next line it is
    // from 0 to 2 * weight - 1, and its quotient by `weight` is that carry.
    sum += weight - 1;
    sum += weight == 1 ? columns_[index] : builder_.lookup(columns_[index], [=](i64 x) {
      return weight * modulo(x, modulus);
    });
    return builder_.lookup(sum, [=](i64 x) { return modulo(sign * (x / weight), output_modulus); });
  }

  Builder& builder_;
  Blocks columns_;
  i64 propagating_;
  size_t radix_;                  ///< The most runs that one lookup merges.
  size_t states_per_output_ = 0;  ///< The most states that go into an output's own lookup.
};

/// Returns the lookahead for a - b. Its columns are b[i] - a[i]: a positive one generates a borrow,
/// and zero propagates one, so their carries are the borrows. Block i of the difference is minus
/// the sum of column i and its borrow.
Lookahead borrows(Builder& builder, const Blocks& a, const Blocks& b) {
  Blocks columns(a.size());
  std::ranges::transform(b, a, columns.begin(), std::minus{});
  return {builder, std::move(columns), 0};
}

}  // namespace

Blocks propagate_carries(Builder& builder, const Blocks& columns, const Width& width) {
  bool can_carry = false;
  for (size_t i = 0; i < columns.size(); ++i)
    can_carry |= builder.range(columns[i]).most >= width.modulus_of(i);
  if (!can_carry) return columns;
  return Lookahead(builder, columns, builder.limits().message_modulus - 1).blocks(1, width);
}

Blocks subtract(Builder& builder, const Blocks& a, const Blocks& b, const Width& width) {
  return borrows(builder, a, b).blocks(-1, width);
}

Value less(Builder& builder, const Blocks& a, const Blocks& b) {
  return borrows(builder, a, b).carry_out_of(a.size());
}

namespace {

/// Returns fewer terms with the same total, by adding up consecutive terms for as long as their sum
/// fits a lookup.
std::vector<Value> partial_sums(const Builder& builder, const std::vector<Value>& terms) {
  std::vector<Value> sums{0};
  for (const Value& term : terms) {
    if (!builder.fits_a_lookup(sums.back() + term)) sums.emplace_back();
    sums.back() += term;
  }
  return sums;
}

/// Adds `sum` modulo M to its column of `target`, and its carry to the next column, if there is
/// one.
void split(Builder& builder, const Value& sum, size_t column, Columns& target) {
  const i64 modulus = builder.limits().message_modulus;
  target[column].push_back(builder.lookup(sum, [=](i64 x) { return x % modulus; }));
  if (column + 1 < target.size())
    target[column + 1].push_back(builder.lookup(sum, [=](i64 x) { return x / modulus; }));
}

}  // namespace

Blocks sum_columns(Builder& builder, Columns columns, const Width& width) {
  const auto [modulus, plaintext_modulus, noise_level, many_lut] = builder.limits();
  if (3 * (modulus - 1) >= plaintext_modulus || noise_level < 3) {
    throw NoKernel("the circuit adds up three blocks at a time, which needs ", 3 * modulus - 2,
                   " plaintexts and a noise level of 3; the set has ", plaintext_modulus, " and ",
                   noise_level);
  }
  for (;;) {
    for (std::vector<Value>& terms : columns) terms = partial_sums(builder, terms);
    const bool all_fit =
        std::ranges::all_of(columns, [](const auto& sums) { return sums.size() == 1; });
    // Carry propagation adds a carry to a column, and so needs one level of noise to spare.
    const auto can_propagate = [&, most = 2 * modulus - 2, level = noise_level](const auto& sums) {
      return builder.range(sums[0]).most <= most && builder.noise_level(sums[0]) < level;
    };
    if (all_fit && std::ranges::all_of(columns, can_propagate)) break;

    // Until all columns fit one lookup, each one's last sum waits for more terms. It comes first in
    // the next pass, so that it is filled up first.
    Columns next(columns.size());
    for (size_t i = 0; i < columns.size() && !all_fit; ++i) {
      next[i].push_back(columns[i].back());
      columns[i].pop_back();
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      for (const Value& sum : columns[i]) split(builder, sum, i, next);
    }
    columns = std::move(next);
  }
  Blocks sums(columns.size());
  std::ranges::transform(columns, sums.begin(), [](const auto& column) { return column[0]; });
  return propagate_carries(builder, sums, width);
}

}  // namespace fhegpu::kernels::circuit
