#include "app/checks/stage_checks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/checks/bounds.hpp"
#include "app/checks/likely_cause.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/decomposition.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::checks {
namespace {

/// Compares the job's whole output with `expected`, word for word. The caller concludes the result.
harness::Comparison compared(const std::string& stage, const LweList& expected,
                             const backends::Job& job) {
  harness::Comparison comparison(stage, {{"ciphertext"}, {"word", expected.width()}}, 0,
                                 job.word_bits());
  comparison.add(0, expected.values(), job.read_all());
  return comparison;
}

}  // namespace

void check_keyswitch(const SharedKeys& keys, const LweList& inputs, const LweList& expected,
                     harness::Inspection& inspection) {
  const std::string stage = "keyswitch";
  const backends::Task task = backends::KeyswitchTask{keys, inputs, {}, {}};
  if (const auto job = inspection.run_stage(stage, task)) {
    compared(stage, expected, *job).conclude([&] {
      return other_convention(task.as<backends::KeyswitchTask>(), *job);
    });
  }
}

void check_drift_reduction(const backends::DriftTask& task, const LweList& expected,
                           harness::Inspection& inspection) {
  const std::string stage = "drift reduction";
  const backends::Task whole = task;
  if (const auto job = inspection.run_stage(stage, whole))
    compared(stage, expected, *job).conclude();
}

void check_modulus_switch(const BootstrapSample& sample, harness::Inspection& inspection) {
  const SharedKeys& keys = sample.task.keys;
  if (keys->parameters().companions.drift) {
    check_drift_reduction({keys, keys->companions().drift, sample.small}, sample.reduced,
                          inspection);
  }
  const std::string stage = "modulus switch";
  const backends::Task task = backends::ModulusSwitchTask{keys, sample.before_switch()};
  if (const auto job = inspection.run_stage(stage, task)) {
    harness::Comparison comparison(stage, {{"ciphertext"}, {"degree", sample.degrees.width()}});
    const std::vector<Degree> got = job->read_all<Degree>();
    comparison.add(0, sample.degrees.values(), got);
    comparison.conclude([&] {
      return matching_alternative(*keys, Convention::kModulusSwitch, [&](const SharedKeys& other) {
        const DegreeList degrees =
            reference::switch_modulus(other->parameters(), sample.before_switch());
        return std::ranges::equal(degrees.values(), got);
      });
    });
  }
}

void Comparison128::add(size_t first, std::span<const Torus128> expected,
                        std::span<const Torus128> got) {
  const auto text = [](Torus128 word) { return fmt::format("0x{:032x}", word); };
  diff_.compared += expected.size();
  for (size_t i = 0; i < expected.size(); ++i) {
    const double error = std::abs(to_turns(got[i] - expected[i]));
    if (error <= tolerance_) continue;
    ++diff_.differing;
    largest_error_ = std::max(largest_error_, error);
    if (diff_.first.size() < harness::Diff::kShown) {
      diff_.first.push_back({positions_.position(first + i), text(expected[i]), text(got[i])});
    }
  }
}

void Comparison128::conclude() {
  if (diff_.differing == 0) return;
  diff_.summary =
      fmt::format("{} of {} words differ, by up to 2^{:.1f} against a bound of {}", diff_.differing,
                  diff_.compared, std::log2(largest_error_),
                  tolerance_ == 0 ? "0" : fmt::format("2^{:.1f}", std::log2(tolerance_)));
  throw harness::WrongResult(std::move(diff_));
}

namespace {

/// The number of different accumulators from which the ciphertexts of a step check pick.
constexpr size_t kAccumulators = 4;

/// Returns a random accumulator word whose gadget decomposition meets no tie, in its rounding or in
/// any digit. `AnyWord` is Word or Torus128.
///
/// An inexact bootstrap may round a tie either way, and one different digit adds a whole row of the
/// key, which would be a false alarm. So the word is built from digits below half of the base, and
/// a remainder of at most an eighth of the lowest digit's weight. A classic step decomposes the
/// difference of two words, so its digits are halved once more, and the difference has no tie
/// either.
template <class AnyWord>
AnyWord word_clear_of_ties(const Parameters& set, Inputs& inputs) {
  const AnyWord below_half_base = (AnyWord{1} << (set.pbs.base_log - 1)) - 1;
  const AnyWord largest_digit = set.multi_bit() ? below_half_base : below_half_base / 2;
  const AnyWord unit = AnyWord{1} << (kBitsOf<AnyWord> - set.torus_bits);
  const AnyWord largest_remainder = reference::level_weight<AnyWord>(set.pbs, 0) / 8 / unit;
  const auto up_to = [&](AnyWord largest) {
    return inputs.word<AnyWord>() % (2 * largest + 1) - largest;
  };
  AnyWord word = up_to(largest_remainder) * unit;
  for (int level = 0; level < set.pbs.levels; ++level) {
    word += up_to(largest_digit) * reference::level_weight<AnyWord>(set.pbs, level);
  }
  return word;
}

/// Returns a mask of the bits of a word that an accumulator is sure to keep. An exact one keeps
/// all. An inexact one keeps at least a few more than the digits have, or the top 32 where those
/// suffice.
Word kept_bits(const Parameters& set, noise::Product product) {
  constexpr int kGuardBits = 4;
  const int inexact = noise::half_words_are_enough(set) ? 32 : set.pbs.bits() + kGuardBits;
  const int bits =
      product == noise::Product::kExact ? set.torus_bits : std::min(inexact, set.torus_bits);
  return ~Word{0} << (kWordBits - bits);
}

/// Returns the accumulators of a step check. They avoid ties where a correct kernel may round those
/// either way. Otherwise a quarter of their words are edge cases of the decomposition, and a
/// quarter are zero.
GlweList make_accumulators(const Parameters& set, noise::Product product, Inputs& inputs) {
  GlweList accumulators(kAccumulators, set.glwe_words());
  if (product != noise::Product::kExact && set.pbs.digits == Digits::kBalanced) {
    for (Word& word : accumulators.values()) word = word_clear_of_ties<Word>(set, inputs);
    return accumulators;
  }
  // Zeros let the edge cases survive the classic step's subtraction.
  const std::vector<Word> edges = decomposition_edges(set, set.pbs);
  const Word kept = kept_bits(set, product);
  inputs.fill(accumulators.values());
  for (Word& word : accumulators.values()) {
    if (word % 4 < 2) word = word % 4 == 0 ? 0 : edges[word / 4 % edges.size()];
    word &= kept;
  }
  return accumulators;
}

/// Returns the inputs of one step: for each ciphertext, the mask words of one group and a body.
/// Every second ciphertext rotates by edge cases such as 0, N and 2N - 1, where a negacyclic
/// rotation's index or sign most easily goes wrong.
LweList make_step_inputs(const Parameters& set, size_t batch, Inputs& inputs) {
  const std::vector<Word> edges = modulus_switch_edges(set);
  LweList lwes(batch, set.grouping_factor + 1);
  for (size_t c = 0; c < batch; ++c) {
    for (Word& word : lwes[c]) {
      word = c % 2 == 0 ? inputs.word() : edges[inputs.below(edges.size())];
      word &= modulus_mask(set, KeyChoice::kSmall);
    }
  }
  return lwes;
}

}  // namespace

bool check_step(const StepCheck& check, Inputs& inputs, harness::Inspection& inspection) {
  const auto& [keys, first_step, batch, product, compared] = check;
  const Parameters& set = keys->parameters();
  const backends::Task task =
      backends::RotationTask{.keys = keys,
                             .inputs = make_step_inputs(set, batch, inputs),
                             .tables = make_accumulators(set, product, inputs),
                             .table_indices = inputs.random_indices(batch, kAccumulators),
                             .first_step = first_step};
  const auto& step = task.as<backends::RotationTask>();
  const std::string stage = fmt::format("step {} of the rotation", first_step);
  const std::unique_ptr<backends::Job> job = inspection.run_stage(stage, task);
  if (!job) return false;

  const auto items = inputs.sample(batch, compared);
  const LweList small = step.inputs.select(items);
  const GlweList tables = step.tables.select(step.table_indices.at(items));
  const size_t width = set.glwe_words();
  // `rules` are the keys under some conventions, so that a failure can be tried under others.
  const auto compared_under = [&](const KeyMaterial& rules) {
    const Parameters& declared = rules.parameters();
    const GlweList expected = reference::blind_rotate(
        rules, reference::switch_modulus(declared, small), tables, step.first_step);
    harness::Comparison comparison(
        stage,
        {{"ciphertext"},
         {"polynomial", declared.glwe_size()},
         {"coefficient", declared.polynomial_size}},
        step_tolerance(declared, check.product, expected.values().size()), declared.torus_bits);
    comparison.holds(harness::Values::kWords);
    for (size_t i = 0; i < items.size(); ++i) {
      comparison.add(items[i] * width, expected[i], job->read(items[i] * width, width));
    }
    return comparison;
  };
  compared_under(*keys).conclude([&] {
    const auto matches = [&](const SharedKeys& other) { return !compared_under(*other).differs(); };
    const std::string digits =
        matching_alternative(*check.keys, Convention::kBootstrapDigits, matches);
    return digits.empty() ? matching_alternative(*check.keys, Convention::kModulusSwitch, matches)
                          : digits;
  });
  return true;
}

bool check_step_128(const StepCheck& check, Inputs& inputs, harness::Inspection& inspection) {
  const SquashingKey& key = *check.keys->companions().squashing;
  const Parameters& set = key.parameters();
  GlweList128 accumulators(kAccumulators, set.glwe_words());
  for (Torus128& word : accumulators.values()) word = word_clear_of_ties<Torus128>(set, inputs);
  const backends::Task task =
      backends::Rotation128Task{.keys = check.keys,
                                .inputs = make_step_inputs(set, check.batch, inputs),
                                .tables = std::move(accumulators),
                                .table_indices = inputs.random_indices(check.batch, kAccumulators),
                                .first_step = check.step};
  const auto& step = task.as<backends::Rotation128Task>();
  const std::string stage = fmt::format("step {} of the rotation", check.step);
  const std::unique_ptr<backends::Job> job = inspection.run_stage(stage, task);
  if (!job) return false;

  const auto items = inputs.sample(check.batch, check.compared);
  const GlweList128 expected =
      reference::blind_rotate(key, reference::switch_modulus(set, step.inputs.select(items)),
                              step.tables.select(step.table_indices.at(items)), check.step);
  Comparison128 comparison(
      stage,
      {{"ciphertext"}, {"polynomial", set.glwe_size()}, {"coefficient", set.polynomial_size}},
      step_tolerance_128(set, check.product, expected.values().size()));
  const size_t width = set.glwe_words();
  for (size_t i = 0; i < items.size(); ++i) {
    comparison.add(items[i] * width, expected[i], job->read<Torus128>(items[i] * width, width));
  }
  comparison.conclude();
  return true;
}

}  // namespace fhegpu::checks
