// Technology mapping, as for the lookup tables of an FPGA, but with another rule for what fits one.
//
// A "cut" of a gate is a few earlier signals, its "leaves", that decide the gate's value. One
// lookup computes the gate from a cut if there are integer weights for which the value depends only
// on the weighted sum of the leaves, and if the set has room for that sum. With a noise level of 5:
//
//     a ^ b ^ c ^ d ^ e      is the parity of a + b + c + d + e
//     (a & b) ^ c            is bit 1 of a + b + 2 c
//     the majority of three  is bit 1 of a + b + c, which also gives a full adder's sum
//
// The mapper lists the most promising cuts of each gate, and chooses one for each gate that an
// output or another chosen cut needs. It chooses first by "area flow", which shares a lookup's cost
// among its readers, and then by the exact number of lookups that a change saves. Both are from
// Mishchenko, Cho, Chatterjee and Brayton, "Combinational and sequential mapping with priority
// cuts", ICCAD 2007. The work for each gate is bounded, so the time is linear.

#include "kernels/circuit/mapping.hpp"

#include <array>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "kernels/core/error.hpp"

namespace fhegpu::kernels::circuit {
namespace {

constexpr size_t kMostLeaves = 5;
/// The most that the magnitudes of a cut's weights add up to, however much room the set has. It
/// bounds the search for weights, and allows every function of three leaves.
constexpr int kMostWeight = 9;

/// A function of kMostLeaves variables. Bit m is its value when variable i is bit i of m.
using TruthTable = u32;
constexpr std::array<TruthTable, kMostLeaves> kVariables{0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0,
                                                         0xff00ff00, 0xffff0000};

bool depends_on(TruthTable table, size_t variable) {
  return ((table ^ table << (1U << variable)) & kVariables[variable]) != 0;
}

/// Exchanges a variable with the next one.
TruthTable swap_with_next(TruthTable table, size_t variable) {
  const TruthTable rising = kVariables[variable] & ~kVariables[variable + 1];
  const TruthTable falling = ~kVariables[variable] & kVariables[variable + 1];
  const u32 distance = 1U << variable;
  return (table & ~(rising | falling)) | (table & rising) << distance |
         (table & falling) >> distance;
}

/// The weight of each leaf of a cut, and zeros after the last.
using Weights = std::array<int, kMostLeaves>;

/// A function of a weighted sum. Element kMostWeight + s is its value for the sum s, or -1 if the
/// leaves cannot have that sum.
using ValueOfSum = std::array<i64, 2 * kMostWeight + 1>;

/// Returns the table as a function of the weighted sum of its variables, if it is one.
std::optional<ValueOfSum> as_function_of_sum(TruthTable table, const Weights& weights) {
  ValueOfSum values;
  values.fill(-1);
  for (u32 bits = 0; bits < 1U << kMostLeaves; ++bits) {
    int sum = kMostWeight;
    for (size_t i = 0; i < kMostLeaves; ++i) sum += (bits >> i) % 2 == 1 ? weights[i] : 0;
    const i64 value = (table >> bits) % 2;
    if (values[sum] == 1 - value) return {};
    values[sum] = value;
  }
  return values;
}

/// Finds the smallest weights for a function, and remembers them.
class WeightSearch {
 public:
  WeightSearch(int most_weight, bool only_gates) : only_gates_(only_gates) {
    // Negating all weights changes nothing, so the first one is positive.
    candidates_[0] = {Weights{}};
    for (size_t leaf = 0; leaf < kMostLeaves; ++leaf) {
      for (Weights weights : candidates_[leaf]) {
        const int room = most_weight - total_of(weights);
        for (weights[leaf] = room; weights[leaf] >= (leaf == 0 ? 1 : -room); --weights[leaf]) {
          if (weights[leaf] != 0) candidates_[leaf + 1].push_back(weights);
        }
      }
      // Among weights of one total, the positive ones come first.
      std::ranges::sort(candidates_[leaf + 1], std::greater{}, [](const Weights& weights) {
        return std::pair(-total_of(weights), weights);
      });
    }
  }

  /// Returns null if the set has no room for any weights. The table depends on exactly its first
  /// `leaves` variables.
  const Weights* find(TruthTable table, size_t leaves) {
    const auto [entry, is_new] = found_.try_emplace(table);
    if (is_new) {
      const auto weights = std::ranges::find_if(candidates_[leaves], [&](const Weights& candidate) {
        const std::optional<ValueOfSum> values = as_function_of_sum(table, candidate);
        return values && (!only_gates_ || is_a_gate(*values));
      });
      if (weights != candidates_[leaves].end()) entry->second = &*weights;
    }
    return entry->second;
  }

 private:
  static bool is_a_gate(const ValueOfSum& values) {
    const auto can_occur = [](i64 value) { return value >= 0; };
    const auto end = std::find_if(values.rbegin(), values.rend(), can_occur).base();
    return as_gate({std::ranges::find_if(values, can_occur), end}).has_value();
  }

  static int total_of(const Weights& weights) {
    return std::accumulate(weights.begin(), weights.end(), 0,
                           [](int total, int weight) { return total + std::abs(weight); });
  }

  bool only_gates_;  ///< Whether the set is boolean, and so has only the tables of gates.
  std::array<std::vector<Weights>, kMostLeaves + 1> candidates_;  ///< By the number of leaves.
  std::unordered_map<TruthTable, const Weights*> found_;
};

struct Cut {
  /// Returns the cut that has a signal itself as its only leaf.
  static Cut of(u32 signal) { return {{signal}, kVariables[0], 1}; }

  [[nodiscard]] std::span<const u32> leaves() const { return {signals.data(), size}; }
  /// A cut of one leaf or none is a copy, a negation or a constant, which needs no lookup.
  [[nodiscard]] u32 lookups() const { return size > 1 ? 1 : 0; }

  /// Returns the table in terms of the leaves of `wider`, which include these.
  [[nodiscard]] TruthTable table_over(const Cut& wider) const {
    TruthTable moved = table;
    size_t target = wider.size;
    for (size_t leaf = size; leaf-- > 0;) {
      while (wider.signals[--target] != signals[leaf]) continue;
      for (size_t i = leaf; i < target; ++i) moved = swap_with_next(moved, i);
    }
    return moved;
  }

  /// Drops the leaves that the table does not depend on, as when an XOR has one twice.
  void drop_unused_leaves() {
    for (size_t leaf = size; leaf-- > 0;) {
      if (depends_on(table, leaf)) continue;
      for (size_t i = leaf; i + 1 < size; ++i) {
        table = swap_with_next(table, i);
        signals[i] = signals[i + 1];
      }
      signals[--size] = 0;
    }
  }

  std::array<u32, kMostLeaves> signals{};  ///< The leaves in rising order, and then zeros.
  TruthTable table = 0;                    ///< The gate's value, with leaf i as variable i.
  u8 size = 0;
  bool fits_a_lookup = true;
};

/// Returns the cut of a gate that a cut of each operand gives, unless it has too many leaves.
std::optional<Cut> merged(const Netlist::Gate& gate, const Cut& a, const Cut& b) {
  std::array<u32, 2 * kMostLeaves> all{};
  const auto size = std::ranges::set_union(a.leaves(), b.leaves(), all.begin()).out - all.begin();
  if (std::cmp_greater(size, kMostLeaves)) return {};
  Cut cut{.size = static_cast<u8>(size)};
  std::copy_n(all.begin(), kMostLeaves, cut.signals.begin());
  const TruthTable left = gate.a.is_negated() ? ~a.table_over(cut) : a.table_over(cut);
  const TruthTable right = gate.b.is_negated() ? ~b.table_over(cut) : b.table_over(cut);
  cut.table = gate.is_xor ? left ^ right : left & right;
  cut.drop_unused_leaves();
  return cut;
}

/// Chooses the cuts of one netlist, and adds their lookups to a builder.
class Mapper {
 public:
  Mapper(const Netlist& netlist, const Blocks& inputs, WeightSearch weights)
      : netlist_(netlist), weights_(std::move(weights)), signals_(netlist.signals()) {
    for (const Netlist::Gate& gate : netlist.gates) {
      ++signals_[gate.a.signal()].expected_readers;
      ++signals_[gate.b.signal()].expected_readers;
    }
    for (const Literal output : netlist.outputs) ++signals_[output.signal()].expected_readers;
    // An input has no cut but itself, unless it is a constant.
    for (u32 signal = 1; signal < netlist.first_gate(); ++signal) {
      const Value& input = inputs[signal - 1];
      if (input.is_constant()) cuts_.push_back({.table = input.constant == 1 ? ~0U : 0U});
      signals_[signal].end_of_cuts = static_cast<u32>(cuts_.size());
    }

    for_each_gate(&Mapper::list_cuts);
    count_readers();
    for (int pass = 0; pass < kFlowPasses; ++pass) {
      for (Signal& signal : signals_) {
        signal.expected_readers =
            (signal.expected_readers + 2 * static_cast<float>(signal.readers)) / 3;
      }
      for_each_gate(&Mapper::choose_by_flow);
      count_readers();
    }
    for (int pass = 0; pass < kExactPasses; ++pass) for_each_gate(&Mapper::choose_by_count);
  }

  /// Adds a lookup for each gate that is read, and returns the outputs.
  Blocks add_lookups(Builder& builder, const Blocks& inputs) {
    // Two gates with the same leaves share a many-LUT only if they have the same weights too. An
    // XOR works with weights of either sign, so it takes those of its partner.
    std::map<std::array<u32, kMostLeaves>, const Weights*> signed_weights;
    for (size_t gate = netlist_.first_gate(); gate < signals_.size(); ++gate) {
      if (signals_[gate].readers == 0) continue;
      const Cut& cut = chosen_cut(gate);
      const Weights* const weights = weights_.find(cut.table, cut.size);
      if (builder.limits().many_lut && std::ranges::min(*weights) < 0)
        signed_weights.emplace(cut.signals, weights);
    }

    Blocks values{0};
    values.reserve(signals_.size());
    for (const Value& input : inputs) values.push_back(builder.refreshed(input));
    values.resize(signals_.size());
    for (size_t gate = netlist_.first_gate(); gate < signals_.size(); ++gate) {
      if (signals_[gate].readers == 0) continue;
      const Cut& cut = chosen_cut(gate);
      const auto partner = signed_weights.find(cut.signals);
      const Weights& weights =
          partner != signed_weights.end() && as_function_of_sum(cut.table, *partner->second)
              ? *partner->second
              : *weights_.find(cut.table, cut.size);
      Value sum;
      for (size_t i = 0; i < cut.size; ++i) sum += weights[i] * values[cut.signals[i]];
      const ValueOfSum bits = as_function_of_sum(cut.table, weights).value_or(ValueOfSum{});
      values[gate] = builder.lookup(
          sum, [&](i64 x) { return std::max<i64>(0, bits[kMostWeight + x]); }, gate_of(gate).line);
    }

    Blocks outputs;
    for (const Literal output : netlist_.outputs) {
      const Value& value = values[output.signal()];
      outputs.push_back(output.is_negated() ? 1 - value : value);
    }
    return outputs;
  }

 private:
  /// How many cuts a gate keeps that fit a lookup, and how many that do not. Those are kept because
  /// a later gate's function of the same leaves may fit.
  static constexpr size_t kFittingCuts = 8;
  static constexpr size_t kOtherCuts = 3;
  static constexpr int kFlowPasses = 2;
  static constexpr int kExactPasses = 2;
  /// The most lookups that choose_by_count() follows for one cut, which keeps a long chain of gates
  /// from taking quadratic time.
  static constexpr u32 kMostFollowed = 32;

  struct Signal {
    u32 end_of_cuts = 0;  ///< The signal's cuts end here in `cuts_`, where the next one's start.
    u32 chosen = 0;       ///< The index of a gate's chosen cut in `cuts_`.
    u32 readers = 0;  ///< The outputs, and the chosen cuts of gates that are read, that have it.
    u32 rounds = 0;   ///< The rounds of lookups up to this signal.
    float expected_readers = 0;
    float flow = 0;  ///< The lookups up to this signal that each of its readers pays for.
  };

  void for_each_gate(void (Mapper::*visit)(u32)) {
    for (size_t gate = netlist_.first_gate(); gate < signals_.size(); ++gate)
      (this->*visit)(static_cast<u32>(gate));
  }

  [[nodiscard]] const Netlist::Gate& gate_of(size_t signal) const {
    return netlist_.gates[signal - netlist_.first_gate()];
  }
  [[nodiscard]] const Cut& chosen_cut(size_t gate) const { return cuts_[signals_[gate].chosen]; }
  [[nodiscard]] auto cut_indices(u32 signal) const {
    return std::views::iota(signals_[signal - 1].end_of_cuts, signals_[signal].end_of_cuts);
  }

  [[nodiscard]] u32 rounds_of(const Cut& cut) const {
    u32 rounds = 0;
    for (const u32 leaf : cut.leaves()) rounds = std::max(rounds, signals_[leaf].rounds);
    return rounds + cut.lookups();
  }

  /// Returns what orders cuts by area flow. Ties go to fewer rounds, and then to fewer leaves.
  [[nodiscard]] std::tuple<float, u32, u8> rank_of(const Cut& cut) const {
    auto flow = static_cast<float>(cut.lookups());
    for (const u32 leaf : cut.leaves()) flow += signals_[leaf].flow;
    return {flow, rounds_of(cut), cut.size};
  }

  void choose(u32 gate, u32 cut) {
    Signal& signal = signals_[gate];
    signal.chosen = cut;
    signal.rounds = rounds_of(cuts_[cut]);
    signal.flow = std::get<0>(rank_of(cuts_[cut])) / std::max(1.0F, signal.expected_readers);
  }

  /// Returns the cuts through which a gate may read a signal.
  [[nodiscard]] std::vector<Cut> cuts_through(u32 signal) const {
    std::vector<Cut> cuts;
    cuts.reserve(kFittingCuts + kOtherCuts + 1);
    for (const u32 index : cut_indices(signal)) {
      if (cuts_[index].lookups() == 0) return {cuts_[index]};
      cuts.push_back(cuts_[index]);
    }
    cuts.push_back(Cut::of(signal));
    return cuts;
  }

  /// Stores the best cuts of a gate. One of them fits a lookup, since any function of two does.
  void list_cuts(u32 signal) {
    const Netlist::Gate& gate = gate_of(signal);
    candidates_.clear();
    const std::vector<Cut> of_b = cuts_through(gate.b.signal());
    for (const Cut& a : cuts_through(gate.a.signal())) {
      for (const Cut& b : of_b) {
        if (const auto cut = merged(gate, a, b)) candidates_.emplace_back(rank_of(*cut), *cut);
      }
    }
    std::ranges::sort(candidates_, {}, [](const auto& candidate) {
      return std::tie(candidate.first, candidate.second.signals, candidate.second.table);
    });

    size_t fitting = 0;
    size_t others = 0;
    for (size_t i = 0; i < candidates_.size() && fitting < kFittingCuts; ++i) {
      Cut& cut = candidates_[i].second;
      if (i > 0 && cut.signals == candidates_[i - 1].second.signals) continue;
      cut.fits_a_lookup = weights_.find(cut.table, cut.size) != nullptr;
      if (cut.fits_a_lookup ? ++fitting > 0 : ++others <= kOtherCuts) cuts_.push_back(cut);
    }
    signals_[signal].end_of_cuts = static_cast<u32>(cuts_.size());
    choose_by_flow(signal);
  }

  void choose_by_flow(u32 gate) {
    choose(gate, std::ranges::min(cut_indices(gate), {}, [&](u32 cut) {
             return std::pair(!cuts_[cut].fits_a_lookup, rank_of(cuts_[cut]));
           }));
  }

  void count_readers() {
    for (Signal& signal : signals_) signal.readers = 0;
    for (const Literal output : netlist_.outputs) ++signals_[output.signal()].readers;
    for (size_t gate = signals_.size(); gate-- > netlist_.first_gate();) {
      if (signals_[gate].readers == 0) continue;
      for (const u32 leaf : chosen_cut(gate).leaves()) ++signals_[leaf].readers;
    }
  }

  /// Adds a cut to the mapping if `change` is 1, or removes it if that is -1. The gates that
  /// thereby gain their first reader or lose their last go with it. Returns how many gates' lookups
  /// were added or removed, and stops early once that passes `most`.
  u32 add_readers(const Cut& first, int change, u32 most) {
    u32 lookups = 0;
    u32 followed = 0;
    for (pending_ = {&first}; !pending_.empty();) {
      if (++followed > most) return most + 1;
      const Cut& cut = *pending_.back();
      pending_.pop_back();
      lookups += cut.lookups();
      for (const u32 leaf : cut.leaves()) {
        changes_.emplace_back(leaf, change);
        const u32 readers = signals_[leaf].readers += change;
        if (leaf >= netlist_.first_gate() && readers == (change > 0 ? 1U : 0U))
          pending_.push_back(&chosen_cut(leaf));
      }
    }
    return lookups;
  }

  /// Takes back all that add_readers() has done but its first `kept` changes.
  void undo_changes(size_t kept) {
    for (; changes_.size() > kept; changes_.pop_back())
      signals_[changes_.back().first].readers -= changes_.back().second;
  }

  /// Chooses the cut that adds the fewest lookups to those that the rest of the mapping has anyway.
  void choose_by_count(u32 gate) {
    const u32 old = signals_[gate].chosen;
    const bool is_read = signals_[gate].readers > 0;
    if (is_read) add_readers(cuts_[old], -1, kMostFollowed);
    const size_t without_gate = changes_.size();
    u32 best = old;
    std::tuple best_cost(kMostFollowed + 1, 0U, u8{});
    for (const u32 index : cut_indices(gate)) {
      const Cut& cut = cuts_[index];
      if (!cut.fits_a_lookup) continue;
      const std::tuple cost(add_readers(cut, 1, kMostFollowed), rounds_of(cut), cut.size);
      undo_changes(without_gate);
      if (cost < best_cost) std::tie(best, best_cost) = std::pair(index, cost);
    }
    undo_changes(0);
    choose(gate, best);
    if (!is_read || best == old) return;
    add_readers(cuts_[best], 1, UINT32_MAX);
    add_readers(cuts_[old], -1, UINT32_MAX);
    changes_.clear();
  }

  const Netlist& netlist_;
  WeightSearch weights_;
  std::vector<Signal> signals_;
  std::deque<Cut> cuts_;
  std::vector<std::pair<u32, int>> changes_;  ///< The signals whose readers add_readers() changed.
  // These two are members only so that their memory serves every gate.
  std::vector<std::pair<std::tuple<float, u32, u8>, Cut>> candidates_;
  std::vector<const Cut*> pending_;
};

}  // namespace

Blocks apply(Builder& builder, const Netlist& netlist, const Blocks& inputs) {
  const Limits& limits = builder.limits();
  // Bits whose weights add up to w have w + 1 sums, and a noise level of w.
  const i64 room = std::min({limits.noise_level, limits.plaintext_modulus - 1, i64{kMostWeight}});
  if (room < 2) {
    throw NoKernel(
        "the circuit adds up two bits for a gate, which needs 3 plaintexts and a noise level of 2; "
        "the set has ",
        limits.plaintext_modulus, " and ", limits.noise_level);
  }
  return Mapper(netlist, inputs, {static_cast<int>(room), builder.has_gates()})
      .add_lookups(builder, inputs);
}

Circuit build(const Netlist& netlist, const Limits& limits, Encoding encoding) {
  Builder builder(limits, encoding);
  Blocks inputs(netlist.input_bits);
  for (Value& input : inputs) input = builder.input({0, 1});
  return builder.finish(apply(builder, netlist, inputs));
}

}  // namespace fhegpu::kernels::circuit
