#include "app/checks/reproducibility.hpp"

#include <set>

#include <fmt/format.h>

#include "app/checks/bounds.hpp"
#include "app/harness/call.hpp"

namespace fhegpu::checks {
namespace {

/// The streams that the concurrent jobs are planned for. With kItemsOnAStream on each they fill a
/// GPU, and so get the kernel of a large batch.
constexpr size_t kPlannedStreams = 16;
constexpr size_t kItemsOnAStream = 35;

/// Returns `size` consecutive items, modulo `count`. They reach the batch's last item, which a
/// kernel is likeliest to treat differently. Unless there is only one, they start at an odd item,
/// so that each moves to another lane of any group of a power of two.
std::vector<size_t> moved_items(size_t count, size_t size) {
  const size_t first = size == 1 ? count - 1 : (count - std::min(size, count)) | 1;
  std::vector<size_t> items(size);
  for (size_t i = 0; i < size; ++i) items[i] = (first + i) % count;
  return items;
}

}  // namespace

void check_reproducibility(const Items& items, const backends::Task& task, const backends::Job& job,
                           harness::Inspection& inspection) {
  const auto compare = [&](const std::string& stage, const Excerpt& excerpt,
                           const backends::Job& repeated) {
    const size_t words = items.output(task, job, 0).size();
    harness::Comparison comparison(stage, {{"item"}, {"word", words}}, 0, job.word_bits());
    for (size_t i = 0; i < excerpt.items.size(); ++i) {
      comparison.add(excerpt.items[i] * words, items.output(task, job, excerpt.items[i]),
                     items.output(excerpt.task, repeated, i));
    }
    comparison.conclude([] {
      return "the words depend on the batch size, the position in the batch or the stream, though "
             "they were to be reproducible";
    });
  };

  // The excerpts together may cost about as much as the case's further calls.
  backends::Backend& backend = inspection.backend();
  const bool on_gpu = backend.gpu().has_value();
  const size_t most =
      std::clamp<size_t>(affordable_bootstraps(items.set, on_gpu) / 128 / items.bootstraps_each, 2,
                         on_gpu ? 2048 : 20);
  std::set<size_t> sizes{1, std::min(items.count / 2 + 1, most)};
  if (most > items.count) sizes.insert(std::min(2 * items.count + 3, most));

  std::set<size_t> done{items.count};
  for (const size_t size : sizes) {
    const Excerpt excerpt = items.excerpt(moved_items(items.count, size));
    if (!done.insert(excerpt.items.size()).second) continue;
    const std::string stage = fmt::format("the same words at batch {}", excerpt.items.size());
    if (const auto repeated = inspection.run_stage(stage, excerpt.task)) {
      compare(stage, excerpt, *repeated);
    }
  }

  const std::string stage = "the same words on two streams";
  const Excerpt excerpt =
      items.excerpt(moved_items(items.count, on_gpu ? std::min(kItemsOnAStream, most) : 2));
  // Two streams with equal inputs would write equal values to any memory that they wrongly share.
  const backends::Task other_task = inspection.options().other_task(excerpt.items.size());
  const auto prepare_on = [&](size_t stream, const backends::Task& own) {
    return backend.prepare(own, inspection.options().variant,
                           backend.arrays_on({stream, kPlannedStreams}));
  };
  try {
    const auto other = prepare_on(0, other_task);
    const auto repeated = prepare_on(1, excerpt.task);
    other->run();
    const harness::KnownOutput undisturbed(*other);
    backends::Job::run_together(std::array{other.get(), repeated.get()});
    harness::check_for_stray_writes(stage, *repeated);
    compare(stage, excerpt, *repeated);
    undisturbed.check(stage, *other);
  } catch (const Unsupported& error) {
    inspection.note(stage + " skipped: " + error.what());
  }
}

Items items_of(const backends::BootstrapTask& task) {
  const auto excerpt = [&task](std::vector<size_t> wanted) {
    backends::BootstrapTask part{.keys = task.keys,
                                 .inputs = task.inputs.select(task.input_indices.at(wanted)),
                                 .tables = task.tables,
                                 .input_indices = {},
                                 .table_indices = {},
                                 .output_indices = {},
                                 .with_keyswitch = task.with_keyswitch,
                                 .functions = task.functions};
    for (const size_t table : task.table_indices.at(wanted)) {
      part.table_indices.indices.push_back(static_cast<std::uint32_t>(table));
    }
    return Excerpt{std::move(part), std::move(wanted)};
  };
  const auto output = [](const backends::Task& any, const backends::Job& job, size_t item) {
    const auto& own = any.as<backends::BootstrapTask>();
    std::vector<Word> words;
    for (size_t function = 0; function < own.functions; ++function) {
      const size_t row = function * own.count() + own.output_indices[item];
      std::ranges::copy(output_row(job, own.output_rows(), row), std::back_inserter(words));
    }
    return words;
  };
  return {task.keys->parameters(), task.count(), excerpt, output};
}

Items as_one_item(const backends::Task& task, const Parameters& set) {
  return {set, 1, [&task](const std::vector<size_t>&) { return Excerpt{task, {0}}; },
          [](const backends::Task&, const backends::Job& job, size_t) { return job.read_all(); }};
}

std::vector<Word> output_row(const backends::Job& job, size_t rows, size_t row) {
  const size_t width = job.output_words() / rows;
  return job.read(row * width, width);
}

}  // namespace fhegpu::checks
