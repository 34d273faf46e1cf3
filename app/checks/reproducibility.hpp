#pragma once

// The check of a backend's promise that an output's words depend only on its key, its input and its
// table. It runs some of a verified batch's items again: alone, at other positions in batches of
// other sizes, and beside a stream of other inputs with plans that are made for many. Every word
// must equal the verified one, so the check has no tolerance and raises no false alarm.

#include "app/backends/tasks.hpp"
#include "app/harness/inspection.hpp"

namespace fhegpu::checks {

/// A task that repeats some items of another. Its item i is the other's item `items[i]`.
struct Excerpt {
  backends::Task task;
  std::vector<size_t> items;
};

/// What the check must know of an operation's batch.
struct Items {
  const Parameters& set;
  size_t count;
  /// Returns an excerpt with the wanted items, some of which may repeat. An operation that cannot
  /// arrange its items freely returns those that it can.
  std::function<Excerpt(std::vector<size_t> wanted)> excerpt;
  /// Returns the words of one item's output, from the job of the batch's task or of an excerpt's.
  std::function<std::vector<Word>(const backends::Task&, const backends::Job&, size_t item)> output;
  size_t bootstraps_each = 1;  ///< The cost of an item, which limits the size of the excerpts.
};

/// `job` has run `task`, and its output has been verified. Throws WrongResult if an excerpt gives
/// other words.
void check_reproducibility(const Items& items, const backends::Task& task, const backends::Job& job,
                           harness::Inspection& inspection);

/// Returns the items of a bootstrap or a many-LUT. The task must outlive them.
Items items_of(const backends::BootstrapTask& task);

/// Returns a task as a single item, for an operation whose inputs come from a seed. Only its
/// streams can then be varied. The task must outlive the result.
Items as_one_item(const backends::Task& task, const Parameters& set);

/// Returns one of the `rows` equal parts of a job's output.
std::vector<Word> output_row(const backends::Job& job, size_t rows, size_t row);

}  // namespace fhegpu::checks
