// Right code must pass on any valid set, so these tests run `verify` and `noise` on random ones.

#include "tests/support/random_sets.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/backends/backend.hpp"
#include "app/noise/advice.hpp"
#include "app/ops/operations.hpp"
#include "app/params/json.hpp"
#include "app/params/values.hpp"
#include "app/reference/keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {
namespace {

constexpr size_t kManySets = 500;

/// Runs the keyed cases that random sets have by default, and counts how each ended.
class Sweep {
 public:
  /// Each batch of bootstraps reads about `key_bytes_per_batch` of key, which bounds its time.
  Sweep(backends::Backend& backend, size_t key_bytes_per_batch)
      : backend_(backend), key_bytes_per_batch_(key_bytes_per_batch) {}

  /// `index` is the seed, and picks among batch sizes and kinds.
  void run(const Parameters& set, size_t index) {
    INFO(set.name << " with --seed " << index << ": " << params::to_json(set).dump());
    const SharedKeys keys = std::make_shared<reference::Keys>(set, index);
    const size_t affordable = std::max<size_t>(2, key_bytes_per_batch_ / test::key_bytes(set));
    // Odd batches have index arrays, and even ones do not.
    const size_t verified = std::min<size_t>(affordable / 8, 402) / 2 * 2 + 1 + index % 2;
    for (const harness::Operation* operation : ops::kOperations) {
      if (operation->uses == harness::Uses::kNoKeys || !operation->measured_by_default ||
          test::is_part(*operation) || (operation == &ops::kKeygen && !backend_.gpu())) {
        continue;
      }
      const size_t batch = operation->uses == harness::Uses::kBootstrap ? verified : 1 + index % 9;
      const harness::Selection selection{.batches = {batch}, .kinds = {}};
      std::vector<harness::CaseId> ids = operation->cases(selection, &set);
      // An integer of `rand` takes several bootstraps, and its kinds differ little.
      if (operation == &ops::kRand && !ids.empty()) {
        ids = {ids[index % ids.size()]};
        ids[0].batch = 1 + batch / 8;
      }
      for (const std::string& variant : variants_of(*operation, set)) {
        for (const harness::CaseId& id : ids)
          judge(*keys, test::verify(backend_, id, keys, variant, index));
      }
    }
    for (const harness::Operation* operation : ops::kNoiseOperations) {
      if (!operation->measured_by_default) continue;
      const size_t samples = std::min<size_t>(
          16000, operation == &ops::kModulusSwitchNoise ? 64 * affordable : affordable);
      const harness::CaseId id{
          .op = std::string(operation->name), .params = set.name, .batch = samples};
      for (const std::string& variant : variants_of(*operation, set)) {
        judge(*keys, test::measure_noise(backend_, id, keys, variant));
      }
    }
    ++tally_[decrypts(set) ? "sets that fail below 2^-20" : "sets that fail more often"];
  }

  [[nodiscard]] size_t passed() const { return tally_.contains(kPassed) ? tally_.at(kPassed) : 0; }

  void print_tally() const {
    for (const auto& [outcome, count] : tally_) fmt::print("tally {:6} {}\n", count, outcome);
  }

 private:
  static constexpr const char* kPassed = "cases passed";

  static bool decrypts(const Parameters& set) {
    return noise::log2_failure_probability(set) < noise::kLog2FrequentFailure;
  }

  [[nodiscard]] std::vector<std::string> variants_of(const harness::Operation& operation,
                                                     const Parameters& set) const {
    if (operation.uses != harness::Uses::kBootstrap) return {""};
    const std::vector<std::string> variants = backend_.variants_for(set);
    // If none can run the set, the backend's own choice says why.
    return variants.empty() ? std::vector<std::string>{""} : variants;
  }

  void judge(const KeyMaterial& keys, const harness::CaseResult& result) {
    INFO(harness::command_name(result.purpose)
         << " " << result.key().label() << ": " << result.reason);
    CHECK(result.status != harness::Status::kFail);
    const bool is_rand_of_zeros = result.id.op == "rand" &&
                                  noise::KeyWeights::of(keys.secrets()).small == 0 &&
                                  result.reason.starts_with("zeros would pass");
    const bool too_noisy =
        !is_rand_of_zeros && (result.reason.find("too noisy") != std::string::npos ||
                              std::ranges::count(result.notes, "phases not checked") > 0);
    if (decrypts(keys.parameters())) CHECK_FALSE(too_noisy);
    if (result.status != harness::Status::kSkipped) {
      ++tally_[result.status == harness::Status::kPass ? kPassed : "cases failed"];
    } else if (too_noisy) {
      ++tally_["cases skipped: the set is too noisy"];
    } else if (is_rand_of_zeros) {
      ++tally_["cases skipped: rand under a key of zeros"];
    } else {
      CHECK_THAT(result.reason, mentions("bits are too wide"));
      ++tally_["cases skipped: digits too wide for doubles"];
    }
  }

  backends::Backend& backend_;
  size_t key_bytes_per_batch_;
  std::map<std::string, size_t> tally_;
};

std::string setting(const char* name, const std::string& fallback) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

}  // namespace

TEST_CASE("random sets are valid and reach both ends of every range", "[random-sets]") {
  const test::TemporaryDirectory directory;
  std::vector<size_t> oversized;
  for (size_t index = 0; index < 4 * test::extremes().size(); ++index) {
    const Parameters set = test::random_set(index);
    const auto file = directory.write(set.name + ".json", params::to_json(set).dump());
    CHECK(test::sets_in(file).at(0) == set);
    if (test::key_bytes(set) > test::kLargestKeyBytes) oversized.push_back(set.lwe_dimension);
    if (index >= test::extremes().size()) continue;
    Parameters extreme = set;
    test::extremes()[index].impose(extreme);
    INFO(test::extremes()[index].name);
    CHECK(extreme == set);
  }
  CHECK(oversized == std::vector{params::kMaxLweDimension});
}

TEST_CASE("right code passes on a few random sets", "[random-sets]") {
  const auto backend = backends::make_cpu_backend();
  Sweep sweep(*backend, size_t{16} << 20);
  size_t sets = 0;
  for (size_t index = 0; index < test::extremes().size(); ++index) {
    if (test::key_bytes(test::random_set(index)) > size_t{1} << 20) continue;
    sweep.run(test::random_set(index), index);
    ++sets;
  }
  CHECK(sets > 15);
  CHECK(sweep.passed() > 6 * sets);
}

TEST_CASE("right code passes on random sets of the 32-bit torus", "[random-sets]") {
  const size_t sets = std::stoul(setting("FHEGPU_SETS", "12"));
  const auto backend = backends::make_cpu_backend();
  Sweep sweep(*backend, size_t{16} << 20);
  for (size_t index = 0; index < sets; ++index) sweep.run(test::random_small_set(index, 32), index);
  CHECK(sweep.passed() > 6 * sets);
}

TEST_CASE("right code passes under random conventions", "[random-sets]") {
  const size_t sets = std::stoul(setting("FHEGPU_SETS", "12"));
  const auto backend = backends::open_backend("reference", {});
  Sweep sweep(*backend, size_t{16} << 20);
  for (size_t index = 0; index < sets; ++index) {
    const Conventions conventions = test::random_conventions(index);
    INFO("digits " << static_cast<int>(conventions.bootstrap_digits) << " and "
                   << static_cast<int>(conventions.keyswitch_digits));
    sweep.run(test::random_small_set(index, index % 2 == 0 ? 32 : 64, conventions), index);
  }
  CHECK(sweep.passed() > 6 * sets);
}

// docs/internals/error-bounds.md has the command.
TEST_CASE("right code passes on many random sets", "[.][many-sets]") {
  const auto backend = backends::open_backend(setting("FHEGPU_BACKEND", "cpu"), {});
  const size_t first = std::stoul(setting("FHEGPU_FIRST_SET", "0"));
  const size_t count = std::stoul(setting("FHEGPU_SETS", std::to_string(kManySets)));
  Sweep sweep(*backend, size_t{96} << 20);
  for (size_t index = first; index < first + count; ++index) {
    sweep.run(test::random_set(index), index);
  }
  sweep.print_tally();
  CHECK(sweep.passed() > 0);
}

}  // namespace fhegpu
