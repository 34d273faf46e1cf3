// `rand`: encrypted random integers, each of whose random blocks is a bootstrap of a ciphertext
// that comes from a seed. The batch counts integers.
//
// With the secret key, the reference computes every block's value in the clear. The outputs' phases
// are checked against those values, which catches a wrong random stream or table, and their
// distribution is tested too. Both thresholds are set at the false-alarm rate. Blocks without
// random bits must be all zeros, and an exact variant is also compared word for word.

#include "app/reference/rand.hpp"

#include <numeric>

#include "app/checks/bounds.hpp"
#include "app/checks/further_calls.hpp"
#include "app/checks/inputs.hpp"
#include "app/checks/phase_check.hpp"
#include "app/checks/reproducibility.hpp"
#include "app/harness/statistics.hpp"
#include "app/harness/timing.hpp"
#include "app/model/error.hpp"
#include "app/ops/default_cases.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/lwe.hpp"

namespace fhegpu::ops {
namespace {

constexpr std::array<std::string_view, 5> kKinds{"bool", "unsigned", "signed", "unsigned-bounded",
                                                 "signed-bounded"};
constexpr size_t kUnsignedBlocks = 4;
constexpr size_t kSignedBlocks = 3;
/// The reference repeats an exact variant's bootstraps only for a request as small as this.
constexpr size_t kExactBootstraps = 16;

/// Returns the integers that a case of this kind asks for.
RandomIntegers request_for(const harness::CaseId& id, const Parameters& set, Seed seed) {
  if (id.kind == "bool") return RandomIntegers::booleans(set, seed, id.batch);
  const bool is_signed = id.kind.starts_with("signed");
  const size_t blocks = is_signed ? kSignedBlocks : kUnsignedBlocks;
  const RandomIntegers full = RandomIntegers::full(set, seed, id.batch, blocks);
  if (!id.kind.ends_with("-bounded")) return full;
  // A signed integer gets the largest bound. An unsigned one gets a bound that leaves one full
  // block, one block of a single bit, and then trivial blocks.
  return is_signed ? RandomIntegers::bounded(set, seed, id.batch, blocks, Signedness::kSigned,
                                             full.random_bits - 1)
                   : RandomIntegers::bounded(set, seed, id.batch, blocks, Signedness::kUnsigned,
                                             full.bits_per_block + 1);
}

class RandCase final : public harness::CaseOf<backends::RandTask> {
 public:
  RandCase(const harness::CaseId& id, const SharedKeys& keys, Seed seed) {
    checks::Inputs inputs(seed, id);
    specific_task() = {keys, request_for(id, keys->parameters(), inputs.word<Torus128>())};
  }

  [[nodiscard]] harness::Work work(const backends::Job& job) const override {
    const auto& [keys, integers] = specific_task();
    return {.unit = "integers",
            .items = static_cast<double>(integers.count),
            .demands = harness::bootstrap_demands(
                keys->parameters(), integers.count * integers.random_blocks(), job.product())};
  }

  void check_reproducibility(const backends::Job& job, harness::Inspection& inspection) final {
    checks::check_reproducibility(checks::as_one_item(task(), specific_task().keys->parameters()),
                                  task(), job, inspection);
  }

  void check(const backends::Job& job, harness::Inspection& inspection) override {
    const auto& [keys, integers] = specific_task();
    const Parameters& set = keys->parameters();
    const std::vector<Word> values = reference::clear_rand(*keys, integers);
    std::vector<checks::ExpectedPhase> random;
    std::vector<size_t> trivial;
    for (size_t block = 0; block < values.size(); ++block) {
      if (integers.bits_of(block % integers.blocks) == 0) {
        trivial.push_back(block);
      } else {
        random.push_back({block, values[block] * set.delta()});
      }
    }

    checks::check_ciphertexts("trivial blocks", job, trivial,
                              LweList(trivial.size(), backends::lwe_words(set, set.key_choice)));
    if (!inspection.is_brief()) check_uniformity(job);
    // A table holds values up to half of the block's range, on either side of zero.
    const double largest_value =
        std::ldexp(static_cast<double>(set.delta()), integers.bits_of(0) - 1 - kWordBits);
    bool compared =
        checks::check_bootstrapped(job, *keys, set.key_choice, random, inspection, largest_value);
    if (job.product() == noise::Product::kExact && !(compared && inspection.is_brief())) {
      compared = check_words(job, inspection) || compared;
    }
    if (!compared) throw Unsupported(checks::kTooNoisyToCheck);
  }

 private:
  /// Compares all outputs word for word with the reference's. Returns false if that is too much
  /// work.
  bool check_words(const backends::Job& job, harness::Inspection& inspection) const {
    const auto& [keys, integers] = specific_task();
    if (!checks::can_repeat_bootstraps(keys->parameters(), inspection)) return false;
    if (integers.count * integers.random_blocks() > kExactBootstraps) {
      inspection.note("too large for the reference to repeat word for word");
      return false;
    }
    std::vector<size_t> all(integers.count * integers.blocks);
    std::iota(all.begin(), all.end(), 0);
    checks::check_ciphertexts(
        "exact rand", job, all,
        reference::encrypted_rand(*keys, integers, inspection.backend().group_order()));
    inspection.add_checked_bits(kWordBits);
    return true;
  }

  /// Applies Pearson's chi-squared test to the values that the blocks with the most random bits
  /// decrypt to, which catches a table that favours some values. To raise no false alarm, it passes
  /// over a set whose correct blocks may not decrypt, a sample too small for the chi-squared
  /// distribution to hold, and a small key of all zeros.
  void check_uniformity(const backends::Job& job) const {
    constexpr double kFewestPerValue = 50;
    const auto& [keys, integers] = specific_task();
    const Parameters& set = keys->parameters();
    const auto tolerance = checks::phase_tolerance(*keys, set.key_choice, job.product(),
                                                   integers.count * integers.blocks);
    if (!tolerance || *tolerance >= set.delta() / 2) return;  // Right blocks may not decrypt.

    const std::vector<Word> phases = checks::read_phases(job, keys->secrets().of(set.key_choice));
    std::vector<double> counts(size_t{1} << integers.bits_of(0));
    for (size_t i = 0; i < phases.size(); ++i) {
      if (integers.bits_of(i % integers.blocks) != integers.bits_of(0)) continue;
      ++counts[reference::decode(set, phases[i]) % counts.size()];
    }
    const double expected =
        std::accumulate(counts.begin(), counts.end(), 0.0) / static_cast<double>(counts.size());
    if (expected < kFewestPerValue || noise::KeyWeights::of(keys->secrets()).small == 0) return;

    double statistic = 0;
    for (const double count : counts) statistic += std::pow(count - expected, 2) / expected;
    if (const double limit = noise::largest_chi_squared(counts.size() - 1); statistic > limit) {
      throw harness::WrongResult(
          {"uniformity",
           fmt::format("chi-squared is {:.1f}; the limit is {:.1f}", statistic, limit)});
    }
  }
};

std::vector<harness::CaseId> cases(const harness::Selection& selection, const Parameters* set) {
  if (set->torus_bits != kWordBits) return {};
  const size_t default_kinds = selection.purpose == harness::Purpose::kVerify ? kKinds.size() : 1;
  std::vector<harness::CaseId> all;
  for (const std::string& kind :
       chosen_kinds(selection, kKinds, std::span(kKinds).first(default_kinds))) {
    const size_t verified = kind == "unsigned" ? 151 : 3;
    const auto ids = batch_cases({.op = "rand", .kind = kind}, selection, *set,
                                 {.verify_on_gpu = {verified},
                                  .bench_on_gpu = {1, 4096},
                                  .verify_on_host = {2},
                                  .bench_on_host = {16}});
    all.insert(all.end(), ids.begin(), ids.end());
    // A boolean takes only one bootstrap.
    if (kind == "bool") add_large_case(all, ids.front(), selection, set->bootstrap_key_bytes());
  }
  return all;
}

}  // namespace

constexpr harness::Operation kRand{.name = "rand",
                                   .uses = harness::Uses::kBootstrap,
                                   .kinds = kKinds,
                                   .cases = cases,
                                   .make = make_case<RandCase>,
                                   .further_calls = checks::redrawn_cases<make_case<RandCase>>,
                                   .needs = "rand needs the 64-bit torus, and one of its kinds"};

}  // namespace fhegpu::ops
