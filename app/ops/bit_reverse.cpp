// `bit-reverse`: permutes arrays of 2^log_size elements, so that each element moves to the index
// with its bits reversed. The batch counts arrays.
//
// The output is compared word for word, which catches any misplaced or torn element and cannot
// raise a false alarm. Each input word is a function of its index, so the check needs no copy of
// arrays that may take gigabytes.

#include "app/ops/bit_reverse.hpp"

#include <algorithm>

#include "app/backends/library_backend.hpp"
#include "app/backends/plugin/plugin_backend.hpp"
#include "app/checks/further_calls.hpp"
#include "app/checks/inputs.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/bit_reverse.hpp"

namespace fhegpu::ops {
namespace {

/// The output is compared in pieces of this many elements.
constexpr size_t kElementsAtOnce = size_t{1} << 20;

/// Returns the input's word at `index`. Multiplying by an odd number permutes the 32-bit words, so
/// up to 2^32 words all differ, and the check sees where each one went. Past that, the high bits of
/// the index still change the word.
std::uint32_t input_word(Word salt, size_t index) {
  constexpr Word kOdd = 0x9e3779b1;
  return static_cast<std::uint32_t>((index + salt) * kOdd + (index >> 32));
}

class BitReverseCase final : public harness::CaseOf<BitReverseTask> {
 public:
  BitReverseCase(const harness::CaseId& id, const SharedKeys& /*keys*/, Seed seed)
      : inputs_(seed, id), salt_(inputs_.word()) {
    specific_task() = {.log_size = id.log_size.value_or(0),
                       .element_bytes = id.element_bytes.value_or(0),
                       .batch = id.batch,
                       .in_place = id.in_place.value_or(false),
                       .input = [salt = salt_](size_t first, std::span<std::uint32_t> words) {
#pragma omp parallel for
                         for (size_t i = 0; i < words.size(); ++i)
                           words[i] = input_word(salt, first + i);
                       }};
  }

  [[nodiscard]] harness::Work work(const backends::Job& /*job*/) const override {
    return {"elements", static_cast<double>(elements()),
            2 * static_cast<double>(specific_task().bytes())};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const int log_size = specific_task().log_size;
    const size_t width = specific_task().element_bytes / sizeof(std::uint32_t);
    harness::Comparison comparison(
        "bit reversal", {{"array"}, {"element", size_t{1} << log_size}, {"word", width}});
    std::vector<std::uint32_t> expected;
    const size_t pieces = (elements() + kElementsAtOnce - 1) / kElementsAtOnce;
    for (const size_t piece : inputs_.sample(pieces, inspection.budget(pieces))) {
      const size_t first = piece * kElementsAtOnce;
      const size_t count = std::min(kElementsAtOnce, elements() - first);
      expected.resize(count * width);
#pragma omp parallel for
      for (size_t i = 0; i < count; ++i) {
        const size_t source = reference::reversed_position(first + i, log_size);
        for (size_t word = 0; word < width; ++word) {
          expected[i * width + word] = input_word(salt_, source * width + word);
        }
      }
      comparison.add(first * width, expected,
                     job.read<std::uint32_t>(first * width, expected.size()));
    }
    comparison.conclude();
    inspection.add_checked_bits(std::numeric_limits<std::uint32_t>::digits);
  }

 private:
  [[nodiscard]] size_t elements() const {
    return specific_task().batch << specific_task().log_size;
  }

  checks::Inputs inputs_;
  Word salt_;
};

std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* /*set*/) {
  const bool verify = selection.purpose == harness::Purpose::kVerify;
  const bool shaped = selection.names_a_size();
  const Defaults<size_t> element_bytes{.verify_on_gpu = {4, 8, 16, 32, 48},
                                       .bench_on_gpu = {4, 8, 16, 32},
                                       .verify_on_host = {4, 48},
                                       .bench_on_host = {8, 32}};
  std::vector<harness::CaseId> all;
  for (const bool in_place : shaped ? std::vector{selection.in_place} : std::vector{false, true}) {
    for (const size_t bytes : chosen_or(selection.element_bytes, element_bytes.of(selection))) {
      // A GPU is timed on about 1 GiB, far more than its caches hold.
      const int log_bytes = static_cast<int>(std::bit_width(bytes - 1));
      const Defaults<int> log_sizes{.verify_on_gpu = {5, 17},
                                    .bench_on_gpu = {30 - log_bytes},
                                    .verify_on_host = {17},
                                    .bench_on_host = {26 - log_bytes}};
      for (const int log_size : chosen_or(selection.log_sizes, log_sizes.of(selection))) {
        for (const size_t batch : chosen_or(selection.batches, {verify ? size_t{3} : 1})) {
          all.push_back({.op = "bit-reverse",
                         .batch = batch,
                         .log_size = log_size,
                         .element_bytes = bytes,
                         .in_place = in_place});
        }
      }
    }
  }
  // The large cases catch an offset or an index that is kept in 32 bits.
  if (selection.thorough && !shaped && selection.batches.empty()) {
    const auto large = [](int log_size, size_t bytes, bool in_place) {
      return harness::CaseId{
          .op = "bit-reverse", .log_size = log_size, .element_bytes = bytes, .in_place = in_place};
    };
    all.push_back(large(27, 48, true));  // Past 4 GiB.
    if (selection.on_gpu) all.insert(all.end(), {large(27, 48, false), large(32, 4, true)});
  }
  return all;
}

}  // namespace

void BitReverseTask::add_stages(const backends::JobBuilder& job) const {
  const auto on_library = [&](const backends::LibraryCall& library) {
    library.backend.make_room(library.bytes_to_allocate(bytes()) * (in_place ? 1 : 2),
                              "the arrays");
    const size_t words = bytes() / sizeof(std::uint32_t);
    const std::span source(library.arrays.generated_input(bytes(), input, in_place), words);
    const std::span target(library.arrays.output<std::uint32_t>(bytes()), words);
    return library.launch(BitReversalPlan(library.context, log_size, element_bytes, batch), source,
                          target);
  };
  const auto on_plugin = [&](const backends::PluginCall& plugin) {
    const auto call = plugin.operation(plugin.functions.bit_reverse, "bit_reverse");
    const fhegpu_bit_reversal request{
        .count = batch,
        .log_size = backends::to_u32(log_size),
        .element_bytes = backends::to_u32(element_bytes),
        .input = plugin.arrays.generated_input(bytes(), input, in_place),
        .output = plugin.arrays.output<std::byte>(bytes())};
    return backends::Launch{{}, call(request)};
  };
  job.add({.on_library = on_library, .on_plugin = on_plugin, .takes_black_box = true});
}

backends::ArrayCopies BitReverseTask::copy_inputs() const {
  constexpr size_t kWordBytes = sizeof(std::uint32_t);
  std::vector<std::uint32_t> words(std::min(bytes(), backends::kLargestArrayCopy) / kWordBytes);
  input(0, words);
  return {backends::ArrayCopy::of<std::uint32_t>("inputs", words, element_bytes / kWordBytes)};
}

constexpr harness::Operation kBitReverse{
    .name = "bit-reverse",
    .uses = harness::Uses::kNoKeys,
    .cases = cases,
    .make = make_case<BitReverseCase>,
    .further_calls = checks::redrawn_cases<make_case<BitReverseCase>>};

}  // namespace fhegpu::ops
