// In this file, `SpecificTask` is backends::KeyswitchTask or backends::BootstrapTask.

#include "app/checks/likely_cause.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/checks/phase_check.hpp"
#include "app/checks/step_check.hpp"
#include "app/model/seed.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"

namespace fhegpu::checks {
namespace {

/// Returns whether `matches(expected, got)` holds for every item, where the arguments are the words
/// of the reference's ciphertext and of the job's.
template <class Matches>
bool outputs_match(const backends::KeyswitchTask& task, const backends::Job& job, Matches matches) {
  return holds_for_all(task.count(), [&](const std::vector<size_t>& items) {
    const LweList expected =
        reference::keyswitch(*task.keys, task.inputs.select(task.input_indices.at(items)));
    const size_t width = expected.width();
    for (size_t i = 0; i < items.size(); ++i) {
      if (!matches(expected[i], job.read(task.output_indices[items[i]] * width, width)))
        return false;
    }
    return true;
  });
}

/// A guess at what a bootstrap computes: the keys under some conventions, and an edit of the
/// degrees that the reference's modulus switch gives under them.
struct Guess {
  SharedKeys keys;
  std::string advice{};
  std::function<void(BootstrapSample&)> edit = [](BootstrapSample& /*unchanged*/) {};
};

/// Returns whether all of the job's outputs have the phases that the guess gives.
bool phases_match(backends::BootstrapTask task, const backends::Job& job, const Guess& guess) {
  task.keys = guess.keys;
  const KeyChoice key = task.keyswitches_last() ? KeyChoice::kSmall : KeyChoice::kLarge;
  const auto tolerance = phase_tolerance(*task.keys, key, job.product(), task.count());
  const size_t width = task.output_words();
  return tolerance && holds_for_all(task.count(), [&](const std::vector<size_t>& items) {
           BootstrapSample sample(task, items);
           guess.edit(sample);
           return std::ranges::all_of(sample.phases(), [&](const ExpectedPhase& expected) {
             const Word phase = reference::phase(job.read(expected.ciphertext * width, width),
                                                 task.keys->secrets().of(key));
             return harness::distance(phase, expected.phase) <= *tolerance;
           });
         });
}

// explains() returns whether all of the job's outputs are right for the task.

bool explains(const backends::KeyswitchTask& task, const backends::Job& job) {
  return outputs_match(task, job, std::ranges::equal);
}

bool explains(const backends::BootstrapTask& task, const backends::Job& job) {
  return phases_match(task, job, {task.keys});
}

/// Returns whether the task has so few possible outputs that those of other inputs could fit by
/// chance. A constant table has two, so 20 of its outputs fit once in 2^20 times.
bool fits_by_chance(const backends::BootstrapTask& task) {
  return task.keys->parameters().declared.constant_tables && task.count() < 20;
}

/// Tries the task without each combination of its index arrays. Bits 0, 1 and 2 of `ignored` stand
/// for the input, output and table indices. A kernel that ignores the last uses table 0 throughout.
template <class SpecificTask>
std::string find_ignored_indices(const SpecificTask& task, const backends::Job& job) {
  constexpr bool kHasTables = requires { task.tables; };
  std::vector<std::uint32_t> in_order(task.count());
  std::iota(in_order.begin(), in_order.end(), 0);
  for (unsigned ignored = 1; ignored < (kHasTables ? 8 : 4); ++ignored) {
    SpecificTask other = task;
    std::vector<std::string_view> names;
    if ((ignored & 1) != 0) {
      other.input_indices = {in_order};
      names.emplace_back("input");
    }
    if constexpr (kHasTables) {
      if ((ignored & 4) != 0) {
        other.table_indices = {std::vector<std::uint32_t>(task.count())};
        names.emplace_back("table");
      }
    }
    if ((ignored & 2) != 0) {
      other.output_indices = {in_order};
      names.emplace_back("output");
    }
    if (explains(other, job)) {
      return fmt::format("the {} indices are ignored", fmt::join(names, " and the "));
    }
  }
  return {};
}

/// Tries the task with each part of the call before in place of its own, which finds what a backend
/// has wrongly cached.
template <class SpecificTask>
std::string find_stale_part(const SpecificTask& task, const backends::Job& job,
                            const backends::Task* previous_task) {
  const auto* const previous =
      previous_task != nullptr ? previous_task->get_if<SpecificTask>() : nullptr;
  if (previous == nullptr) return {};
  const auto explains_with = [&](auto member) {
    SpecificTask other = task;
    other.*member = previous->*member;
    return explains(other, job);
  };
  if (previous->keys != task.keys && explains_with(&SpecificTask::keys)) {
    return "a stale key: the outputs are right for the key that was loaded before";
  }
  if constexpr (requires { task.tables; }) {
    if (previous->tables.count() == task.tables.count() && explains_with(&SpecificTask::tables)) {
      return "a stale table: the outputs are right for the tables of the call before";
    }
  }
  if (previous->output_rows() != task.output_rows()) return {};
  if (explains(*previous, job)) return "a stale result: the outputs are those of the call before";
  if (previous->inputs.count() == task.inputs.count() && explains_with(&SpecificTask::inputs)) {
    return "stale inputs: the outputs are right for the inputs of the call before";
  }
  return {};
}

/// Returns whether the outputs are the negatives of those for negated inputs, under any rule for
/// digits. That is what a wrapper computes if it negates the masks for a library whose phase adds
/// the mask's product with the key. Most rules do not cut -a into the negatives of a's digits.
bool decomposes_negated_masks(backends::KeyswitchTask task, const backends::Job& job) {
  for (Word& word : task.inputs.values()) word = -word;
  const SharedKeys declared = task.keys;
  const auto fits = [&](const SharedKeys& keys) {
    task.keys = keys;
    return outputs_match(task, job, [](std::span<const Word> expected, std::span<const Word> got) {
      return std::ranges::equal(expected, got, {}, std::negate{});
    });
  };
  return fits(declared) ||
         !matching_alternative(*declared, Convention::kKeyswitchDigits, fits).empty();
}

/// Tries a keyswitch with the wrong sign, and with other digits or levels.
std::string find_wrong_arithmetic(const backends::KeyswitchTask& task, const backends::Job& job) {
  const bool masks_are_negated =
      outputs_match(task, job, [](std::span<const Word> expected, std::span<const Word> got) {
        return std::equal(expected.begin(), expected.end() - 1, got.begin(),
                          [](Word a, Word b) { return a == -b; });
      });
  if (masks_are_negated) return "a wrong sign: the key's rows are added, and not subtracted";
  std::string advice = other_convention(task, job);
  if (!advice.empty() || !decomposes_negated_masks(task, job)) return advice;
  return "the digits are those of the negated mask; for a library with the opposite sign, negate "
         "the body of the input and of the output, and not their masks";
}

/// Replaces the degrees by those of masks that are lower by one unit, which changes only the ties.
void round_ties_of_masks_downward(BootstrapSample& sample) {
  const Parameters& set = sample.task.keys->parameters();
  const Word unit = Word{1} << (kWordBits - set.small_modulus_bits());
  LweList lowered = sample.before_switch();
  for (size_t c = 0; c < lowered.count(); ++c) {
    for (Word& word : lowered[c].first(set.lwe_dimension)) word -= unit;
  }
  sample.degrees = reference::switch_modulus(set, lowered);
}

/// Lists the mistakes that amount to other degrees. The rotation is negacyclic, with period 2N, so
/// adding N to the body's degree negates the output, and adding 1 reads the table's next
/// coefficient.
std::vector<Guess> guesses_at_degrees(const SharedKeys& keys) {
  const auto period = static_cast<Degree>(2 * keys->parameters().polynomial_size);
  const auto add_to_bodies = [period](Degree offset) {
    return [=](BootstrapSample& sample) {
      DegreeList& degrees = sample.degrees;
      for (size_t c = 0; c < degrees.count(); ++c) {
        degrees[c].back() = (degrees[c].back() + offset) % period;
      }
    };
  };
  const auto negate_all = [period](BootstrapSample& sample) {
    for (Degree& degree : sample.degrees.values()) degree = (period - degree) % period;
  };
  std::vector<Guess> guesses{
      {keys, "a wrong sign: the outputs are negated", add_to_bodies(period / 2)},
      {keys, "a wrong sign: the table is rotated the other way", negate_all}};
  for (const Alternative& other : alternatives_to(*keys, {Convention::kModulusSwitch}))
    guesses.push_back({other.keys, other.advice});
  guesses.push_back({keys,
                     "the mask's ties round downward, as they do if it is negated; pass a "
                     "library with the opposite sign each word's complement, ~a, and not -a",
                     round_ties_of_masks_downward});
  guesses.push_back(
      {keys, "off by one: each output is the table's next coefficient", add_to_bodies(1)});
  guesses.push_back({keys, "off by one: each output is the table's previous coefficient",
                     add_to_bodies(period - 1)});
  return guesses;
}

/// Returns the advice of the first guess at the degrees that fits both the job and a probe.
std::string find_wrong_degrees(const backends::BootstrapTask& task, const backends::Job& job,
                               harness::Inspection& inspection) {
  std::vector<Guess> guesses = guesses_at_degrees(task.keys);
  std::erase_if(guesses, [&](const Guess& guess) { return !phases_match(task, job, guess); });
  if (guesses.empty()) return {};

  // These inputs are encryptions, whose noise must be as secret as that of the task's own.
  Inputs inputs(private_seed(task.keys->secrets(), kProbeStage), {});
  const backends::BootstrapTask more{
      .keys = task.keys,
      .inputs = inputs.ciphertexts(*task.keys, KeyChoice::kSmall, kProbeBatch),
      .tables = inputs.random_tables(*task.keys, 1),
      .input_indices = {},
      .table_indices = inputs.random_indices(kProbeBatch, 1),
      .output_indices = {}};
  const backends::Task probe = more;
  const auto probed = inspection.run_stage(kProbeStage, probe);
  const auto found = std::ranges::find_if(
      guesses, [&](const Guess& guess) { return probed && phases_match(more, *probed, guess); });
  return found == guesses.end() ? "" : found->advice;
}

/// Tries data of the call before, and ignored index arrays.
template <class SpecificTask>
std::string find_wrong_data(const SpecificTask& task, const backends::Job& job,
                            const backends::Task* previous) {
  const std::string cause = find_stale_part(task, job, previous);
  return cause.empty() ? find_ignored_indices(task, job) : cause;
}

}  // namespace

std::string cause_or_nothing(const std::function<std::string()>& search) {
  try {
    return search();
  } catch (const std::exception&) {
    return {};
  }
}

bool holds_for_all(size_t count, const std::function<bool(const std::vector<size_t>&)>& holds) {
  constexpr size_t kLargestPiece = 256;
  for (size_t first = 0; first < count;) {
    std::vector<size_t> items(std::min({count - first, 16 * first + 1, kLargestPiece}));
    std::iota(items.begin(), items.end(), first);
    if (!holds(items)) return false;
    first += items.size();
  }
  return true;
}

std::string likely_cause(const backends::KeyswitchTask& task, const backends::Job& job,
                         const backends::Task* previous) {
  // If the outputs are right, any guess that leaves them alone would seem to fit.
  if (task.keys->backend().black_box || explains(task, job)) return {};
  const std::string cause = find_wrong_data(task, job, previous);
  return cause.empty() ? find_wrong_arithmetic(task, job) : cause;
}

std::string likely_cause(const backends::BootstrapTask& task, const backends::Job& job,
                         const backends::Task* previous, harness::Inspection& inspection) {
  std::string cause;
  if (!explains(task, job)) {
    if (!fits_by_chance(task)) cause = find_wrong_data(task, job, previous);
    if (cause.empty())
      cause = cause_or_nothing([&] { return find_wrong_degrees(task, job, inspection); });
  }
  // A backend that can run a step alone has it examined by the search for the first wrong stage.
  const BackendTraits backend = task.keys->backend();
  if (!cause.empty() || backend.has_blind_rotate || backend.black_box) return cause;
  // With rows in another order a whole bootstrap's outputs are noise, which no guess predicts.
  const auto is_plausible = [&](const Alternative& other) {
    return other.reorders_rows || phases_match(task, job, {other.keys});
  };
  return cause_or_nothing([&] {
    return cause_in_steps_of_bootstrap(task.keys, job.product(), is_plausible, inspection);
  });
}

std::string other_convention(const backends::KeyswitchTask& task, const backends::Job& job) {
  backends::KeyswitchTask guess = task;
  for (const Alternative& other : alternatives_to(
           *task.keys, {Convention::kKeyswitchDigits, Convention::kKeyswitchLevelOrder})) {
    guess.keys = other.keys;
    if (explains(guess, job)) return other.advice;
  }
  return {};
}

std::string ignored_indices(const backends::BootstrapTask& task, const backends::Job& job) {
  return fits_by_chance(task) || explains(task, job) ? std::string()
                                                     : find_ignored_indices(task, job);
}

}  // namespace fhegpu::checks
