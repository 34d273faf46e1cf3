// `gates`: every boolean gate's truth table, and then gates on the outputs of gates. A gate is a
// sum of its inputs, formed here on the host, and a bootstrap with its keyswitch, which the backend
// runs. docs/reference/arithmetic.md defines them.
//
// Every output's phase must be near 1/8 for true or -1/8 for false. This catches a bootstrap with a
// wrong sign, and outputs that are too noisy to be the inputs of further gates. The tolerance is
// set at the false-alarm rate, and a set is skipped if noise could flip a correct gate.
//
// `bench` times the kind `nand`: a batch of independent NAND gates, as papers report them.

#include <fmt/format.h>

#include "app/checks/bounds.hpp"
#include "app/checks/inputs.hpp"
#include "app/checks/phase_check.hpp"
#include "app/checks/reproducibility.hpp"
#include "app/harness/timing.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/bootstrap.hpp"

namespace fhegpu::ops {
namespace {

using reference::kEighth;

/// The depth of the check: each round's gates take the outputs of the round before.
constexpr size_t kGateDepth = 3;

/// A gate bootstraps factor * (a + b) + eighths / 8.
struct BinaryGate {
  const char* name;
  int factor;
  int eighths;
  bool (*value)(bool, bool);
};

constexpr std::array<BinaryGate, 6> kBinaryGates{
    {{"AND", 1, -1, [](bool a, bool b) { return a && b; }},
     {"OR", 1, 1, [](bool a, bool b) { return a || b; }},
     {"XOR", 2, 2, [](bool a, bool b) { return a != b; }},
     {"NAND", -1, 1, [](bool a, bool b) { return !(a && b); }},
     {"NOR", -1, -1, [](bool a, bool b) { return !(a || b); }},
     {"XNOR", -2, -2, [](bool a, bool b) { return a == b; }}}};
constexpr const BinaryGate& kAnd = kBinaryGates[0];
constexpr std::string_view kNandKind = "nand";
constexpr std::array kKinds{kNandKind};
constexpr size_t kNand = 3;  ///< NAND's place in kBinaryGates.
constexpr size_t kMuxRows = 8;
constexpr size_t kRowsOfTruthTables = 4 * kBinaryGates.size() + kMuxRows;

/// An encrypted bit, and what it should decrypt to.
struct Bit {
  std::vector<Word> lwe;
  bool value;
  std::string gate{};  ///< The gate that gave the bit, with its inputs' values.
};
using Bits = std::vector<Bit>;

/// Returns NOT `bit`, which takes no bootstrap.
Bit negated(Bit bit) {
  for (Word& word : bit.lwe) word = -word;
  return {std::move(bit.lwe), !bit.value};
}

/// Returns the ciphertext factor * (a + b) + eighths / 8.
std::vector<Word> combined(const Bit& a, const Bit& b, int factor, int eighths) {
  std::vector<Word> sum(a.lwe.size());
  for (size_t i = 0; i < sum.size(); ++i) sum[i] = factor * (a.lwe[i] + b.lwe[i]);
  sum.back() += eighths * kEighth;
  return sum;
}

LweList list_of(const Bits& bits) {
  LweList list(bits.size(), bits[0].lwe.size());
  for (size_t i = 0; i < bits.size(); ++i) std::ranges::copy(bits[i].lwe, list[i].begin());
  return list;
}

/// Returns `bits` with the job's outputs as their ciphertexts.
Bits with_outputs(Bits bits, const backends::Job& job) {
  const size_t width = job.output_words() / bits.size();
  for (size_t i = 0; i < bits.size(); ++i) bits[i].lwe = job.read(i * width, width);
  return bits;
}

/// The case's own task is the first round's binary gates. check() runs all other gates as stages.
/// The kind `nand` has no other gates, and its batch counts single gates.
class GatesCase final : public harness::CaseOf<backends::BootstrapTask> {
 public:
  GatesCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed)
      : keys_(keys),
        set_(keys->parameters()),
        batch_(id.batch),
        only_nands_(id.kind == kNandKind),
        inputs_(seed, id) {
    const LweList masks = inputs_.uniform_ciphertexts(
        set_, set_.key_choice, only_nands_ ? 2 * batch_ : kRowsOfTruthTables);
    for (size_t c = 0; c < masks.count(); ++c) {
      Bit& bit = fresh_.emplace_back(Bit{{masks[c].begin(), masks[c].end()}, c % 2 == 1});
      inputs_.encrypt(*keys, set_.key_choice, bit.value ? kEighth : -kEighth, bit.lwe);
    }
    first_sums_ = binary_sums(fresh_);
    specific_task() = bootstrap_of(first_sums_, /*with_keyswitch=*/true);
  }

  [[nodiscard]] harness::Work work(const backends::Job& job) const override {
    return {.unit = "gates",
            .items = static_cast<double>(first_sums_.size()),
            .demands = harness::bootstrap_demands(set_, first_sums_.size(), job.product())};
  }

  void check_reproducibility(const backends::Job& job, harness::Inspection& inspection) final {
    checks::check_reproducibility(checks::items_of(specific_task()), task(), job, inspection);
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const Word tolerance = output_tolerance(job.product());
    if (only_nands_) {
      for (const Bit& output : with_outputs(first_sums_, job))
        check_output(job, output, 1, tolerance);
      const std::vector<checks::ExpectedPhase> eighths(batch_, {.ciphertext = 0, .phase = kEighth});
      return inspection.add_checked_bits(checks::checked_bits(eighths, tolerance));
    }
    Bits bits = fresh_;
    for (size_t round = 1; round <= kGateDepth; ++round) {
      Bits outputs = round == 1
                         ? with_outputs(first_sums_, job)
                         : bootstrapped(binary_sums(bits), /*with_keyswitch=*/true, inspection);
      std::ranges::move(multiplexed(bits, inspection), std::back_inserter(outputs));
      for (const Bit& output : outputs) check_output(job, output, round, tolerance);
      bits = std::move(outputs);
    }
    // Each output would have had the wrong sign half of the time, if it were random.
    inspection.add_checked_bits(static_cast<double>(kGateDepth * bits.size()));
  }

 private:
  /// Returns the next of `bits`, negated if that is needed to give it `value`. A gate's inputs are
  /// therefore different ciphertexts, with independent errors.
  Bit pick(const Bits& bits, bool value) {
    const Bit& bit = bits[picked_++ % bits.size()];
    return bit.value == value ? bit : negated(bit);
  }

  /// Returns the bootstraps' inputs for every row of each binary gate's truth table, or for the
  /// batch of NANDs. That starts at a random row, so that a batch of one meets every row.
  Bits binary_sums(const Bits& bits) {
    const size_t first = only_nands_ ? inputs_.below(4) : 0;
    const size_t rows = only_nands_ ? batch_ : 4 * kBinaryGates.size() * batch_;
    Bits sums;
    for (size_t row = first; row < first + rows; ++row) {
      const BinaryGate& gate = kBinaryGates[only_nands_ ? kNand : row / 4 % kBinaryGates.size()];
      const Bit a = pick(bits, (row & 2) != 0);
      const Bit b = pick(bits, (row & 1) != 0);
      sums.push_back({combined(a, b, gate.factor, gate.eighths), gate.value(a.value, b.value),
                      fmt::format("{}({}, {})", gate.name, a.value, b.value)});
    }
    return sums;
  }

  /// Runs every row of the truth table of MUX(c, a, b), which is AND(c, a) + AND(NOT c, b) + 1/8,
  /// and returns the outputs. If the set's ciphertexts are under the small key, one keyswitch
  /// follows that sum.
  Bits multiplexed(const Bits& bits, harness::Inspection& inspection) {
    Bits halves;
    Bits outputs;
    for (size_t row = 0; row < kMuxRows * batch_; ++row) {
      const Bit c = pick(bits, (row & 4) != 0);
      const Bit a = pick(bits, (row & 2) != 0);
      const Bit b = pick(bits, (row & 1) != 0);
      halves.push_back({combined(c, a, kAnd.factor, kAnd.eighths), c.value && a.value});
      halves.push_back({combined(negated(c), b, kAnd.factor, kAnd.eighths), !c.value && b.value});
      outputs.push_back({{},
                         c.value ? a.value : b.value,
                         fmt::format("MUX({}, {}, {})", c.value, a.value, b.value)});
    }
    const bool is_big = set_.key_choice == KeyChoice::kLarge;
    halves = bootstrapped(std::move(halves), /*with_keyswitch=*/is_big, inspection);
    for (size_t i = 0; i < outputs.size(); ++i) {
      outputs[i].lwe = combined(halves[2 * i], halves[2 * i + 1], /*factor=*/1, /*eighths=*/1);
    }
    if (is_big) return outputs;
    const backends::Task keyswitch = backends::KeyswitchTask{keys_, list_of(outputs), {}, {}};
    return run(keyswitch, std::move(outputs), inspection);
  }

  /// Returns the bootstrap of `sums`. Its table is 1/8 everywhere and the rotation is negacyclic,
  /// so each output is 1/8 with the sign of its input.
  [[nodiscard]] backends::BootstrapTask bootstrap_of(const Bits& sums, bool with_keyswitch) const {
    GlweList table(1, set_.glwe_words());
    std::ranges::fill(table[0].last(set_.polynomial_size), kEighth);
    const backends::IndexArray the_one_table{std::vector<std::uint32_t>(sums.size())};
    return {keys_, list_of(sums), table, {}, the_one_table, {}, with_keyswitch};
  }

  Bits bootstrapped(Bits sums, bool with_keyswitch, harness::Inspection& inspection) const {
    const backends::Task task = bootstrap_of(sums, with_keyswitch);
    return run(task, std::move(sums), inspection);
  }

  /// Runs the task on the backend, and returns `bits` with its outputs as their ciphertexts.
  static Bits run(const backends::Task& task, Bits bits, harness::Inspection& inspection) {
    const std::unique_ptr<backends::Job> job = inspection.run_stage("gates", task);
    if (!job) throw Unsupported("the backend cannot run all stages of a gate");
    return with_outputs(std::move(bits), *job);
  }

  /// Returns how far an output's phase may be from 1/8 or -1/8. Throws Unsupported if a correct
  /// gate on two such outputs could give the wrong value.
  [[nodiscard]] Word output_tolerance(noise::Product product) const {
    const size_t count = only_nands_ ? batch_ : kGateDepth * kRowsOfTruthTables * batch_;
    // MUX has the noisiest output, from two bootstraps.
    const double output = checks::output_noise(*keys_, set_.key_choice, product).limit +
                          checks::output_noise(*keys_, KeyChoice::kLarge, product).limit;
    // XOR doubles both the error and the margin, so AND's bound covers it.
    const double at_rotation = checks::mean_square_at_rotation(*keys_, 2 * output);
    if (checks::tolerance_for(at_rotation, count) >= kEighth) {
      throw Unsupported("the set is too noisy for every gate to be sure of its value");
    }
    return checks::tolerance_for(output, count);
  }

  void check_output(const backends::Job& job, const Bit& output, size_t round,
                    Word tolerance) const {
    const Word phase =
        checks::written_phase(job, output.lwe, 0, keys_->secrets().of(set_.key_choice));
    const Word expected = output.value ? kEighth : -kEighth;
    if (harness::distance(phase, expected) <= tolerance) return;
    throw harness::WrongResult(
        {fmt::format("gates of round {}", round),
         fmt::format("{} has the phase {:.4f}; expected {} within {:.4f}", output.gate,
                     to_turns(phase), to_turns(expected), to_turns(tolerance))});
  }

  SharedKeys keys_;
  const Parameters& set_;
  size_t batch_;  ///< The copies of the truth tables in each round, or the number of NANDs.
  bool only_nands_;
  checks::Inputs inputs_;
  size_t picked_ = 0;
  Bits fresh_;
  Bits first_sums_;
};

/// Lists the truth tables for `verify`, and the NANDs for `bench` or if `--kind` names them.
std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* set) {
  if (!set->boolean) return {};
  harness::CaseId id{"gates"};
  if (selection.purpose == harness::Purpose::kBench ||
      std::ranges::count(selection.kinds, kNandKind) > 0)
    id.kind = kNandKind;
  return batch_cases(id, selection, *set,
                     {.verify_on_gpu = {1},
                      .bench_on_gpu = {1, 4096},
                      .verify_on_host = {1},
                      .bench_on_host = {1, 16}});
}

}  // namespace

constexpr harness::Operation kGates{.name = "gates",
                                    .uses = harness::Uses::kBootstrap,
                                    .kinds = kKinds,
                                    .cases = cases,
                                    .make = make_case<GatesCase>,
                                    .needs = "gates needs a boolean set"};

}  // namespace fhegpu::ops
