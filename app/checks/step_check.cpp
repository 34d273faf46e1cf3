#include "app/checks/step_check.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/checks/bounds.hpp"
#include "app/checks/likely_cause.hpp"
#include "app/checks/stage_checks.hpp"
#include "app/noise/steps.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/decomposition.hpp"
#include "app/reference/modulus_switch.hpp"
#include "app/reference/polynomial.hpp"

namespace fhegpu::checks {
namespace {

/// The number of different accumulators from which the ciphertexts of a step check pick.
constexpr size_t kAccumulators = 4;

/// Returns a random accumulator word whose gadget decomposition meets no tie, in its rounding or in
/// any digit. `AnyWord` is Word or Torus128.
///
/// An inexact bootstrap may round a tie either way, and one different digit adds a whole row of the
/// key, which would be a false alarm. So the word is built from digits below half of the base, and
/// a remainder of at most an eighth of the lowest digit's weight. A classic step decomposes the
/// difference of two words. For that, `is_subtracted` halves the digits once more, and the
/// difference has no tie either.
template <class AnyWord>
AnyWord word_clear_of_ties(const Parameters& set, bool is_subtracted, Inputs& inputs) {
  const AnyWord below_half_base = (AnyWord{1} << (set.pbs.base_log - 1)) - 1;
  const AnyWord largest_digit = is_subtracted ? below_half_base / 2 : below_half_base;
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
/// suffice, but no more than its declared precision.
Word kept_bits(const Parameters& set, noise::Product product) {
  constexpr int kGuardBits = 4;
  int inexact = noise::half_words_are_enough(set) ? 32 : set.pbs.bits() + kGuardBits;
  if (set.declared.precision_bits != 0) inexact = std::min(inexact, set.declared.precision_bits);
  const int bits =
      product == noise::Product::kExact ? set.torus_bits : std::min(inexact, set.torus_bits);
  return ~Word{0} << (kWordBits - bits);
}

/// Returns accumulators whose words are all random. They avoid ties where a correct kernel may
/// round those either way. Otherwise a quarter of their words are edge cases of the decomposition,
/// and a quarter are zero.
GlweList make_any_accumulators(const Parameters& set, noise::Product product, size_t count,
                               bool is_subtracted, Inputs& inputs) {
  GlweList accumulators(count, set.glwe_words());
  if (product != noise::Product::kExact && set.pbs.digits == Digits::kBalanced) {
    for (Word& word : accumulators.values())
      word = word_clear_of_ties<Word>(set, is_subtracted, inputs);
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

/// Returns the accumulators of a step check, in the form that the backend declares for its tables.
GlweList make_accumulators(const Parameters& set, noise::Product product, Inputs& inputs) {
  GlweList accumulators =
      make_any_accumulators(set, product, kAccumulators, !set.multi_bit(), inputs);
  for (size_t i = 0; i < accumulators.count() && set.declared.plain_tables; ++i) {
    std::ranges::fill(accumulators[i].first(set.large_dimension()), 0);
    if (!set.declared.constant_tables) continue;
    // Most edge cases have no digits but zeros, so the constant is the largest of a few words.
    const auto body = accumulators[i].last(set.polynomial_size);
    const auto magnitude = [](Word word) { return harness::distance<Word>(word, 0); };
    const Word constant = std::ranges::max(body.first(8), {}, magnitude);
    std::ranges::fill(body, set.declared.gate_tables ? reference::kEighth : constant);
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

/// How a backend is made to run a single step: as a part of a blind rotation, or as a whole
/// bootstrap whose other steps have the degree 0.
enum class Route : std::uint8_t { kRotation, kBootstrap };

/// One step that the backend has run on a batch. Its functions take `rules`, which are the keys
/// under some conventions, so that a failure can be tried under others.
class StepRun {
 public:
  StepRun(const StepCheck& check, Route route, const std::string& stage, Inputs& inputs,
          harness::Inspection& inspection)
      : set_(check.keys->parameters()),
        product_(check.product),
        route_(route),
        step_{.keys = check.keys,
              .inputs = make_step_inputs(set_, check.batch, inputs),
              .tables = make_accumulators(set_, check.product, inputs),
              .table_indices = inputs.random_indices(check.batch, kAccumulators),
              .first_step = check.step},
        task_(route == Route::kRotation ? backends::Task(step_) : as_bootstrap()),
        job_(inspection.run_stage(stage, task_)) {}

  [[nodiscard]] bool has_run() const { return job_ != nullptr; }

  /// Throws WrongResult unless these items of a rotation are right. Its summary has the degrees of
  /// the wrong ones, and its likely cause comes from `explain`.
  void compare(const std::string& stage, std::span<const size_t> items,
               const std::function<std::string()>& explain) const {
    const std::vector<Word> words = expected(*step_.keys, items);
    const size_t width = set_.glwe_words();
    harness::Comparison comparison(
        stage,
        {{"ciphertext"}, {"polynomial", set_.glwe_size()}, {"coefficient", set_.polynomial_size}},
        step_tolerance(set_, product_, words.size()), set_.torus_bits);
    comparison.holds(harness::Values::kWords);
    for (size_t i = 0; i < items.size(); ++i) {
      comparison.add(items[i] * width, std::span(words).subspan(i * width, width),
                     job_->read(items[i] * width, width));
    }
    try {
      comparison.conclude();
    } catch (const harness::WrongResult& wrong) {
      harness::Diff diff = wrong.diff();
      diff.summary += "; " + wrong_degrees(items);
      diff.likely_cause = cause_or_nothing(explain);
      throw harness::WrongResult(std::move(diff));
    }
  }

  /// Returns whether every output is right under `rules`. It starts with a single one, since most
  /// guesses fail there.
  [[nodiscard]] bool fits(const KeyMaterial& rules) const {
    const size_t count = step_.inputs.count();
    const Word tolerance = step_tolerance(rules.parameters(), product_, count * width());
    return holds_for_all(count, [&](const std::vector<size_t>& items) {
      return std::ranges::max(errors(rules, items)) <= tolerance;
    });
  }

  /// Returns the precision of these items in bits, which is infinite if they have no error. A key
  /// that is rounded to P bits gives errors of the variance 2^-2P / 12 times the sum of the squares
  /// of the digits that multiply it, and this solves that for P.
  [[nodiscard]] double precision_bits(std::span<const size_t> items) const {
    const double error = mean_square(errors(*step_.keys, items));
    return error == 0 ? INFINITY : std::log2(mean_digit_energy(items) / 12 / error) / 2;
  }

  /// Returns whether the errors of these items are spread over all words, as those of roundings
  /// are. The median magnitude of normal errors is two thirds of their root mean square.
  [[nodiscard]] bool errs_everywhere(std::span<const size_t> items) const {
    std::vector<Word> all = errors(*step_.keys, items);
    const auto median = all.begin() + std::ssize(all) / 2;
    std::ranges::nth_element(all, median);
    return 4 * std::abs(to_turns(*median)) > std::sqrt(mean_square(all));
  }

 private:
  static double mean_square(std::span<const Word> errors) {
    double sum = 0;
    for (const Word error : errors) sum += std::pow(to_turns(error), 2);
    return sum / static_cast<double>(errors.size());
  }

  [[nodiscard]] backends::Task as_bootstrap() const {
    LweList whole(step_.inputs.count(), set_.lwe_dimension + 1);
    for (size_t c = 0; c < whole.count(); ++c) {
      whole[c][step_.first_step] = step_.inputs[c].front();
      whole[c].back() = step_.inputs[c].back();
    }
    return backends::BootstrapTask{step_.keys, whole, step_.tables, {}, step_.table_indices, {}};
  }

  [[nodiscard]] size_t width() const {
    return route_ == Route::kRotation ? set_.glwe_words() : set_.large_dimension() + 1;
  }

  [[nodiscard]] DegreeList degrees(const Parameters& set, std::span<const size_t> items) const {
    return reference::switch_modulus(set, step_.inputs.select(items));
  }

  /// Returns the reference's outputs for these items, one after another.
  [[nodiscard]] std::vector<Word> expected(const KeyMaterial& rules,
                                           std::span<const size_t> items) const {
    const GlweList tables =
        step_.tables.select(step_.table_indices.at({items.begin(), items.end()}));
    const GlweList rotated = reference::blind_rotate(rules, degrees(rules.parameters(), items),
                                                     tables, step_.first_step);
    if (route_ == Route::kRotation) return {rotated.values().begin(), rotated.values().end()};
    const LweList extracted = reference::extract(set_, rotated);
    return {extracted.values().begin(), extracted.values().end()};
  }

  /// Returns how far each word of these items lies from the reference's.
  [[nodiscard]] std::vector<Word> errors(const KeyMaterial& rules,
                                         std::span<const size_t> items) const {
    std::vector<Word> words = expected(rules, items);
    for (size_t i = 0; i < items.size(); ++i) {
      const auto row = std::span(words).subspan(i * width(), width());
      std::ranges::transform(row, job_->read(items[i] * width(), width()), row.begin(),
                             harness::distance<Word>);
    }
    return words;
  }

  /// Returns the sum of the squares of the digits that multiply a key word in one coefficient of an
  /// output, on average over these items.
  [[nodiscard]] double mean_digit_energy(std::span<const size_t> items) const {
    const DegreeList turns = degrees(set_, items);
    std::vector<Word> digits(set_.pbs.levels);
    double sum = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      const auto table = step_.tables[step_.table_indices[items[i]]];
      std::vector<Word> decomposed(table.begin(), table.end());
      if (!set_.multi_bit() && !set_.rotates_after_product()) {
        // X^N is -1, so this gives (1 - X^a) times the table.
        const size_t size = set_.polynomial_size;
        reference::add_rotated<Word>(decomposed, table, size, (turns[i][0] + size) % (2 * size));
      }
      for (const Word word : decomposed) {
        reference::decompose(word, set_.pbs, digits);
        for (const Word digit : digits) sum += std::pow(static_cast<std::int64_t>(digit), 2);
      }
    }
    return sum * noise::monomial_gain(set_) * static_cast<double>(set_.ggsws_per_step()) /
           static_cast<double>(items.size());
  }

  /// Says by which degrees the wrong ones of these items rotate. A fault often shows at only one,
  /// such as 0 or N. A multi-bit step has many degrees, so just the first wrong item's are given.
  [[nodiscard]] std::string wrong_degrees(std::span<const size_t> items) const {
    constexpr size_t kMostShown = 8;
    const std::vector<Word> all = errors(*step_.keys, items);
    const Word tolerance = step_tolerance(set_, product_, all.size());
    const DegreeList turns = degrees(set_, items);
    std::vector<size_t> wrong;
    for (size_t i = 0; i < items.size(); ++i) {
      if (std::ranges::max(std::span(all).subspan(i * width(), width())) > tolerance)
        wrong.push_back(i);
    }
    const auto first = turns[wrong.at(0)];
    std::string text = fmt::format("ciphertext {} has the degree{} {}, and {} for its body",
                                   items[wrong[0]], set_.multi_bit() ? "s" : "",
                                   fmt::join(first.first(first.size() - 1), " "), first.back());
    std::set<Degree> distinct;
    for (const size_t i : wrong) distinct.insert(turns[i][0]);
    if (!set_.multi_bit() && wrong.size() > 1 && distinct.size() <= kMostShown)
      text += fmt::format("; all wrong ones have a degree in {{{}}}", fmt::join(distinct, ", "));
    return text;
  }

  const Parameters& set_;
  noise::Product product_;
  Route route_;
  backends::RotationTask step_;
  backends::Task task_;
  std::unique_ptr<backends::Job> job_;
};

/// Says what a precision does to the set's failure probability.
std::string precision_text(const Parameters& set, double bits) {
  if (std::isinf(bits)) return "no error at all";
  return fmt::format(
      "a precision of {:.1f} bits, which takes the failure probability from 2^{:.1f} to 2^{:.1f} "
      "if its roundings have no bias",
      bits, noise::log2_failure_probability_at(set, INFINITY),
      noise::log2_failure_probability_at(set, bits));
}

/// Returns the alternative of declaring the precision that `run` shows, unless its errors do not
/// look like roundings, or are so large that no output could be checked under it.
std::optional<Alternative> lower_precision(const StepCheck& check, const StepRun& run,
                                           std::span<const size_t> items) {
  Parameters set = check.keys->parameters();
  const double bits = run.precision_bits(items);
  const bool is_lower = bits >= 1 && bits < noise::mantissa_bits(set);
  if (check.product != noise::Product::kFft || !is_lower || !run.errs_everywhere(items)) return {};
  set.declared.precision_bits = static_cast<int>(std::lround(bits));
  const SharedKeys keys = with_parameters(*check.keys, set);
  if (!phase_tolerance(*keys, KeyChoice::kLarge, check.product, 1)) return {};
  return Alternative{
      keys, fmt::format("the outputs fit {}; if that is meant, declare precision_bits as {}",
                        precision_text(set, bits), set.declared.precision_bits)};
}

/// Runs the step on a new batch, and returns the advice of the first alternative that gives all of
/// its outputs and that `is_plausible` accepts, or an empty string.
std::string find_cause(StepCheck check, Route route,
                       const std::function<bool(const Alternative&)>& is_plausible,
                       harness::Inspection& inspection) {
  const Parameters& set = check.keys->parameters();
  Inputs inputs = probe_inputs();
  check.batch = kProbeBatch;
  const StepRun probe(check, route, kProbeStage, inputs, inspection);
  if (!probe.has_run() || probe.fits(*check.keys)) return {};

  std::vector<Alternative> alternatives =
      alternatives_to(*check.keys, {Convention::kBootstrapDigits, Convention::kModulusSwitch,
                                    Convention::kMonomial, Convention::kGgswRowOrder});
  // Each guess makes the step's GGSWs again. If those are large, it is not tried with others.
  constexpr size_t kMostKeyWords = size_t{1} << 25;
  if (alternatives.size() * set.ggsws_per_step() * set.ggsw_words() > kMostKeyWords)
    std::erase_if(alternatives, [](const Alternative& other) { return other.changes > 1; });
  if (auto other = lower_precision(check, probe, inputs.sample(kProbeBatch, kProbeBatch)))
    alternatives.push_back(std::move(*other));

  const auto found = std::ranges::find_if(alternatives, [&](const Alternative& other) {
    return probe.fits(*other.keys) && is_plausible(other);
  });
  return found == alternatives.end() ? "" : found->advice;
}

}  // namespace

GlweList glwes_to_decompose(const Parameters& set, noise::Product product, size_t count,
                            Inputs& inputs) {
  return make_any_accumulators(set, product, count, /*is_subtracted=*/false, inputs);
}

bool check_step(const StepCheck& check, Inputs& inputs, harness::Inspection& inspection) {
  const std::string stage = fmt::format("step {} of the rotation", check.step);
  const StepRun run(check, Route::kRotation, stage, inputs, inspection);
  if (!run.has_run()) return false;

  const std::vector<size_t> items = inputs.sample(check.batch, check.compared);
  run.compare(stage, items, [&] {
    const auto fits = [&](const Alternative& other) { return run.fits(*other.keys); };
    return find_cause(check, Route::kRotation, fits, inspection);
  });
  const Parameters& set = check.keys->parameters();
  if (check.reports_precision && set.declared.precision_bits != 0)
    inspection.note("one step shows " + precision_text(set, run.precision_bits(items)));
  return true;
}

std::string cause_in_steps_of_bootstrap(const SharedKeys& keys, noise::Product product,
                                        const std::function<bool(const Alternative&)>& is_plausible,
                                        harness::Inspection& inspection) {
  const Parameters& set = keys->parameters();
  // A multi-bit step of degree 0 is still a product, and the drift technique fills the mask.
  if (set.multi_bit() || set.companions.drift) return {};
  return find_cause({keys, 0, 0, product, 0}, Route::kBootstrap, is_plausible, inspection);
}

bool check_step_128(const StepCheck& check, Inputs& inputs, harness::Inspection& inspection) {
  const SquashingKey& key = *check.keys->companions().squashing;
  const Parameters& set = key.parameters();
  GlweList128 accumulators(kAccumulators, set.glwe_words());
  for (Torus128& word : accumulators.values())
    word = word_clear_of_ties<Torus128>(set, !set.multi_bit(), inputs);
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
