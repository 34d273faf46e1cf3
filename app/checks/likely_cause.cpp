// In this file, `SpecificTask` is backends::KeyswitchTask or backends::BootstrapTask.

#include "app/checks/likely_cause.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/checks/phase_check.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/lwe.hpp"

namespace fhegpu::checks {
namespace {

/// Returns the first items of the batch. Sixteen are enough to tell one cause from another.
template <class SpecificTask>
std::vector<size_t> first_items(const SpecificTask& task) {
  std::vector<size_t> items(std::min<size_t>(task.count(), 16));
  std::iota(items.begin(), items.end(), 0);
  return items;
}

/// Returns whether `matches(expected, got)` holds for each of the first items, where the arguments
/// are the words of the reference's ciphertext and of the job's.
template <class Matches>
bool first_outputs_match(const backends::KeyswitchTask& task, const backends::Job& job,
                         Matches matches) {
  const std::vector<size_t> items = first_items(task);
  const LweList expected =
      reference::keyswitch(*task.keys, task.inputs.select(task.input_indices.at(items)));
  const size_t width = expected.width();
  return std::ranges::all_of(items, [&](size_t item) {
    return matches(expected[item], job.read(task.output_indices[item] * width, width));
  });
}

/// Returns whether the job's first outputs have the right phases once `change(sample)` has edited
/// the degrees of the reference's BootstrapSample.
template <class Change>
bool first_phases_match(const backends::BootstrapTask& task, const backends::Job& job,
                        Change change) {
  BootstrapSample sample(task, first_items(task));
  const auto tolerance =
      phase_tolerance(*task.keys, sample.output_key(), job.product(), sample.items.size());
  if (!tolerance) return false;
  change(sample);
  const std::vector<Word>& secret = task.keys->secrets().of(sample.output_key());
  const size_t width = task.output_words();
  return std::ranges::all_of(sample.phases(), [&](const ExpectedPhase& expected) {
    const Word phase = reference::phase(job.read(expected.ciphertext * width, width), secret);
    return harness::distance(phase, expected.phase) <= *tolerance;
  });
}

// explains() returns whether the job's first outputs are right for the task.

bool explains(const backends::KeyswitchTask& task, const backends::Job& job) {
  return first_outputs_match(task, job, std::ranges::equal);
}

bool explains(const backends::BootstrapTask& task, const backends::Job& job) {
  return first_phases_match(task, job, [](BootstrapSample& /*unchanged*/) {});
}

/// Returns the advice to declare another rule for `convention`, if one explains the outputs.
template <class SpecificTask>
std::string matching_convention(const SpecificTask& task, const backends::Job& job,
                                Convention convention) {
  return matching_alternative(*task.keys, convention, [&](const SharedKeys& keys) {
    SpecificTask other = task;
    other.keys = keys;
    return explains(other, job);
  });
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

/// Tries a keyswitch with the wrong sign, and with other digits.
std::string find_wrong_arithmetic(const backends::KeyswitchTask& task, const backends::Job& job) {
  const bool masks_are_negated =
      first_outputs_match(task, job, [](std::span<const Word> expected, std::span<const Word> got) {
        return std::equal(expected.begin(), expected.end() - 1, got.begin(),
                          [](Word a, Word b) { return a == -b; });
      });
  if (masks_are_negated) return "a wrong sign: the key's rows are added, and not subtracted";
  return other_convention(task, job);
}

/// Tries mistakes that amount to other degrees. The rotation is negacyclic, with period 2N, so
/// adding N to the body's degree negates the output, and adding 1 reads the table's next
/// coefficient.
std::string find_wrong_arithmetic(const backends::BootstrapTask& task, const backends::Job& job) {
  const auto period = static_cast<Degree>(2 * task.keys->parameters().polynomial_size);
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
  if (first_phases_match(task, job, add_to_bodies(period / 2)))
    return "a wrong sign: the outputs are negated";
  if (first_phases_match(task, job, negate_all))
    return "a wrong sign: the table is rotated the other way";
  // With a short key, another modulus switch can move a few outputs by just one coefficient, so it
  // is tried before an error of one.
  std::string convention = matching_convention(task, job, Convention::kModulusSwitch);
  if (!convention.empty()) return convention;
  if (first_phases_match(task, job, add_to_bodies(1))) {
    return "off by one: each output is the table's next coefficient";
  }
  if (first_phases_match(task, job, add_to_bodies(period - 1))) {
    return "off by one: each output is the table's previous coefficient";
  }
  return {};
}

template <class SpecificTask>
std::string find_cause(const SpecificTask& task, const backends::Job& job,
                       const backends::Task* previous) {
  // If the first outputs are right, any guess that leaves them alone would seem to fit.
  if (explains(task, job)) return {};
  std::string cause = find_stale_part(task, job, previous);
  if (cause.empty()) cause = find_ignored_indices(task, job);
  return cause.empty() ? find_wrong_arithmetic(task, job) : cause;
}

}  // namespace

std::string likely_cause(const backends::KeyswitchTask& task, const backends::Job& job,
                         const backends::Task* previous) {
  return task.keys->backend().black_box ? std::string() : find_cause(task, job, previous);
}

std::string likely_cause(const backends::BootstrapTask& task, const backends::Job& job,
                         const backends::Task* previous) {
  return find_cause(task, job, previous);
}

std::string other_convention(const backends::KeyswitchTask& task, const backends::Job& job) {
  return matching_convention(task, job, Convention::kKeyswitchDigits);
}

std::string ignored_indices(const backends::BootstrapTask& task, const backends::Job& job) {
  return explains(task, job) ? std::string() : find_ignored_indices(task, job);
}

}  // namespace fhegpu::checks
