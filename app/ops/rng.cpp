// `rng`: plain, unencrypted random numbers. A case makes batch * 2^log_size values.
//
// The generators are deterministic, so nothing here is statistical: each sampled value is compared
// with the reference's value at the same position. Bits must be equal, and a floating-point value
// must be within the bound that the reference derives for its roundings. This catches a wrong skip
// ahead in the stream, a wrong order of values and an imprecise transform.

#include "app/ops/rng.hpp"

#include "app/backends/library_backend.hpp"
#include "app/checks/bounds.hpp"
#include "app/checks/further_calls.hpp"
#include "app/checks/inputs.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/rng.hpp"

namespace fhegpu::ops {
namespace {

/// The kinds, as [engine][distribution] in the order of the enumerators of Engine and Distribution.
constexpr std::array<std::string_view, 8> kKinds{
    "philox-bits", "philox-uniform", "philox-normal", "philox-lognormal",
    "mrg-bits",    "mrg-uniform",    "mrg-normal",    "mrg-lognormal"};
constexpr size_t kDistributions = 4;
constexpr std::array<std::string_view, 3> kTimedKinds{"philox-bits", "philox-normal", "mrg-bits"};

/// The check compares windows of this many consecutive values, and at most kComparedWindows of
/// them.
constexpr size_t kWindow = 4096;
constexpr size_t kComparedWindows = 256;

class RngCase final : public harness::CaseOf<RngTask> {
 public:
  RngCase(const harness::CaseId& id, const SharedKeys& /*keys*/, Seed seed) : inputs_(seed, id) {
    const auto kind = static_cast<size_t>(std::ranges::find(kKinds, id.kind) - kKinds.begin());
    // An odd batch also starts within one of Philox's blocks of four draws.
    const Word skipped = inputs_.below(Word{1} << 40) * 4 + (id.batch > 1 ? id.batch % 4 : 0);
    specific_task().request = {.engine = static_cast<Engine>(kind / kDistributions),
                               .distribution = static_cast<Distribution>(kind % kDistributions),
                               .value_bytes = id.element_bytes.value_or(0),
                               .seed = inputs_.word(),
                               .skipped_draws = skipped,
                               .count = id.batch << id.log_size.value_or(0)};
  }

  [[nodiscard]] harness::Work work(const backends::Job& /*job*/) const override {
    const RandomNumbers& request = specific_task().request;
    return {"values", static_cast<double>(request.count),
            static_cast<double>(request.count * request.value_bytes)};
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const RandomNumbers& request = specific_task().request;
    const size_t all_windows = (request.count + kWindow - 1) / kWindow;
    const auto windows = inputs_.sample(all_windows, inspection.budget(kComparedWindows));
    checks::note_sample(inspection, windows.size(), all_windows,
                        fmt::format("runs of {} values", kWindow));

    harness::Diff diff{.stage = "rng", .summary = {}};
    for (const size_t window : windows) {
      const size_t first = window * kWindow;
      const std::vector<double> got =
          read_values(job, first, std::min(kWindow, request.count - first));
      const auto expected = reference::random_numbers(request, first, kWindow);
      diff.compared += got.size();
      for (size_t i = 0; i < got.size(); ++i) {
        if (std::abs(got[i] - expected[i].value) <= expected[i].tolerance) continue;
        if (++diff.differing > harness::Diff::kShown) continue;
        diff.first.push_back({fmt::format("value {}", first + i),
                              fmt::format("{} +- {:.2g}", static_cast<double>(expected[i].value),
                                          expected[i].tolerance),
                              fmt::to_string(got[i])});
      }
    }
    diff.summary = fmt::format("{} of {} values differ", diff.differing, diff.compared);
    if (diff.differing > 0) throw harness::WrongResult(diff);
    // Most of a float's bits lie above its tolerance.
    constexpr double kFewestBitsPerValue = 10;
    inspection.add_checked_bits(kFewestBitsPerValue * static_cast<double>(diff.compared));
  }

 private:
  /// Reads `count` outputs from `first` on as doubles, which hold every type of output exactly.
  [[nodiscard]] std::vector<double> read_values(const backends::Job& job, size_t first,
                                                size_t count) const {
    const auto widened = [](const auto& values) {
      return std::vector<double>(values.begin(), values.end());
    };
    const RandomNumbers& request = specific_task().request;
    if (request.distribution == Distribution::kBits) {
      return widened(job.read<std::uint32_t>(first, count));
    }
    return request.value_bytes == sizeof(float) ? widened(job.read<float>(first, count))
                                                : job.read<double>(first, count);
  }

  checks::Inputs inputs_;
};

std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* /*set*/) {
  const bool verify = selection.purpose == harness::Purpose::kVerify;
  // The host's generators are only a stand-in for a GPU's, so by default one kind of them runs.
  const auto default_kinds = !selection.on_gpu ? std::span(kKinds).first(1)
                             : verify          ? std::span<const std::string_view>(kKinds)
                                               : kTimedKinds;
  std::vector<harness::CaseId> all;
  for (const std::string& kind : chosen_kinds(selection, kKinds, default_kinds)) {
    for (const size_t bytes : chosen_or(selection.element_bytes, verify ? std::vector<size_t>{4, 8}
                                                                        : std::vector<size_t>{4})) {
      if (bytes != sizeof(float) && (bytes != sizeof(double) || kind.ends_with("bits"))) continue;
      for (const int log_size : chosen_or(selection.log_sizes, {verify             ? 16
                                                                : selection.on_gpu ? 28
                                                                                   : 22})) {
        for (const size_t batch : chosen_or(selection.batches, {verify ? size_t{3} : 1})) {
          all.push_back({.op = "rng",
                         .kind = kind,
                         .batch = batch,
                         .log_size = log_size,
                         .element_bytes = bytes});
        }
      }
    }
  }
  return all;
}

}  // namespace

void RngTask::add_stages(const backends::JobBuilder& job) const {
  const auto on_library = [&](const backends::LibraryCall& library) {
    const size_t bytes = request.count * request.value_bytes;
    library.backend.make_room(library.bytes_to_allocate(bytes), "the values");
    const std::span values(library.arrays.output<std::byte>(bytes), bytes);
    // The library's enumerators have the order of the executable's, so a cast converts them.
    static_assert(static_cast<fhegpu_engine>(Engine::kMrg32k3a) == FHEGPU_MRG32K3A);
    static_assert(static_cast<fhegpu_distribution>(Distribution::kLognormal) == FHEGPU_LOGNORMAL);
    const RandomNumbersPlan plan(library.context, static_cast<fhegpu_engine>(request.engine),
                                 static_cast<fhegpu_distribution>(request.distribution),
                                 request.value_bytes, request.count);
    return library.launch(plan, request.seed, request.skipped_draws, values);
  };
  job.add({.on_library = on_library, .why_no_plugin = "plugins have no rng"});
}

constexpr harness::Operation kRng{.name = "rng",
                                  .uses = harness::Uses::kNoKeys,
                                  .kinds = kKinds,
                                  .cases = cases,
                                  .make = make_case<RngCase>,
                                  .further_calls = checks::redrawn_cases<make_case<RngCase>>};

}  // namespace fhegpu::ops
