#include "app/backends/job.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/queued_device.hpp"

namespace fhegpu {
namespace {

using test::QueuedDevice;

backends::Operand input_of(std::span<const Word> words) {
  return {std::string(backends::kInputArray), 1, words.size(), words};
}

/// A job that passes its one input word through an intermediate array, reading that first.
struct Copying {
  Copying(const QueuedDevice& device, backends::JobArrays arrays, Word word) : contents{word} {
    input = arrays.words(input_of(contents));
    Word* const intermediate = arrays.intermediate<Word>("intermediate", 1);
    output = arrays.output<Word>(2 * sizeof(Word));
    job = std::make_unique<backends::Job>(std::move(arrays), "");
    job->append([this, &device, intermediate] {
      device.push([this, intermediate] {
        output[1] = std::exchange(*intermediate, *input);
        output[0] = *intermediate;
        seen.push_back(*input);
      });
    });
  }

  std::vector<Word> contents;
  const Word* input;
  Word* output;
  std::unique_ptr<backends::Job> job;
  std::vector<Word> seen;
};

}  // namespace

TEST_CASE("work that jumps the queue sees no inputs on a busy device", "[backends]") {
  const QueuedDevice device;
  const std::vector<Word> contents{7};
  backends::JobArrays arrays(device);
  const Word* const input = arrays.words(input_of(contents));
  auto* const output = arrays.output<Word>(sizeof(Word));
  backends::Job job(std::move(arrays), "");
  const bool jumps = GENERATE(false, true);
  job.append([&] { device.push([&, early = *input] { *output = jumps ? early : *input; }); });
  job.run();
  CHECK(job.read_all() == std::vector<Word>{7});
  job.run_on_busy_queue();
  CHECK(job.read_all() == std::vector<Word>{jumps ? 0U : 7U});
  CHECK_FALSE(job.arrays().stray_writes().has_value());
}

TEST_CASE("no run finds what an earlier one left in an intermediate", "[backends]") {
  const QueuedDevice device;
  const Copying copying(device, backends::JobArrays(device), 7);
  const std::vector<Word> expected{7, backends::kPoisoned<Word>};
  for (int run = 0; run < 2; ++run) {
    copying.job->run();
    CHECK(copying.job->read_all() == expected);
  }
  copying.job->time({backends::Cache::kWarm}, backends::HeadStart::kShort, *copying.job);
  CHECK(copying.job->read_all() == expected);
}

TEST_CASE("jobs at the same addresses each see their own inputs", "[backends]") {
  const QueuedDevice device;
  const Copying first(device, backends::JobArrays(device), 7);
  const Copying second(device, first.job->arrays().at_same_addresses(), 8);
  CHECK(second.input == first.input);
  CHECK(second.output == first.output);
  first.job->run();
  second.job->run();
  first.job->time({backends::Cache::kWarm}, backends::HeadStart::kShort, *second.job);
  CHECK(first.seen == std::vector<Word>{7, 7});
  CHECK(second.seen == std::vector<Word>{8, 8});

  const Copying third(device, second.job->arrays().reading_from_output(), 9);
  CHECK(third.input == second.output);
  CHECK(third.output != second.output);
}

TEST_CASE("transfers are timed only from host to host or apart", "[backends]") {
  const QueuedDevice device;
  const Copying copying(device, backends::JobArrays(device), 7);
  backends::Job& job = *copying.job;
  job.run();
  CHECK(job.time({}, backends::HeadStart::kShort, job).milliseconds == 0);
  CHECK(job.time({.host_to_host = true}, backends::HeadStart::kShort, job).milliseconds ==
        3 * sizeof(Word));
  device.copied_bytes = 0;
  job.time_transfers();
  CHECK(device.copied_bytes == 3 * sizeof(Word));
}

TEST_CASE("a job timed from host to host still gets its generated input", "[backends]") {
  const QueuedDevice device;
  constexpr size_t kBytes = sizeof(std::uint32_t);
  const auto seven = [](size_t /*first*/, std::span<std::uint32_t> words) { words[0] = 7; };
  backends::JobArrays arrays(device);
  const std::uint32_t* const input = arrays.generated_input(kBytes, seven, GENERATE(false, true));
  auto* const output = arrays.output<std::uint32_t>(kBytes);
  backends::Job job(std::move(arrays), "");
  job.append([&] { device.push([&] { *output = *input + 1; }); });
  job.run();
  CHECK(job.time({.host_to_host = true}, backends::HeadStart::kShort, job).milliseconds ==
        2 * static_cast<double>(kBytes));
  CHECK(job.read_all<std::uint32_t>()[0] == 8);
}

TEST_CASE("a digest changes with any word and with their order", "[backends]") {
  const auto digest = [](const std::vector<std::uint32_t>& words) {
    return backends::host_device().digest(std::as_bytes(std::span(words)));
  };
  CHECK(digest({1, 2, 3}) == digest({1, 2, 3}));
  CHECK(digest({1, 2, 3}) != digest({1, 2, 2}));
  CHECK(digest({1, 2, 3}) != digest({2, 1, 3}));
}

}  // namespace fhegpu
