// Many-LUT, the drift technique, compression, squashing and circuits.

#include <list>

#include "app/backends/backend.hpp"
#include "app/backends/circuit_task.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

/// Runs `verify` on the GPU, and gives the number of cases. All must pass.
size_t passing_cases(const std::string& options) {
  test::gpu_or_skip();
  const test::Outcome outcome = test::shell(harness::shell_word(test::built("fhegpu")) +
                                            " verify --backend cuda --json - " + options);
  INFO(outcome.err);
  const nlohmann::json results = outcome.json();
  for (const auto& result : results["cases"]) {
    INFO(result.dump());
    CHECK(result["status"] == "pass");
  }
  return results["cases"].size();
}

/// Runs a circuit as a GPU plugin does, and not through the library's one plan.
class RoundByRound final : public backends::Backend {
 public:
  [[nodiscard]] std::string name() const override { return gpu_->name(); }
  [[nodiscard]] const backends::Device& device() const override { return gpu_->device(); }
  [[nodiscard]] std::vector<std::string> variants() const override { return {}; }
  [[nodiscard]] std::vector<std::string> variants_for(const Parameters& /*set*/) const override {
    return {};
  }

  using backends::Backend::prepare;
  std::unique_ptr<backends::Job> prepare(const backends::Task& task, const std::string& variant,
                                         backends::JobArrays arrays) override {
    backends::Task& changed = tasks_.emplace_back(task);
    if (task.get_if<backends::CircuitTask>() != nullptr)
      changed.as<backends::CircuitTask>().round_by_round = true;
    return gpu_->prepare(changed, variant, std::move(arrays));
  }

 private:
  backends::Launch plan(const backends::Stage& /*stage*/, const std::string& /*variant*/,
                        backends::JobArrays& /*arrays*/) override {
    throw std::logic_error("the cuda backend plans every stage");
  }

  std::unique_ptr<backends::Backend> gpu_ = test::gpu_or_skip();
  std::list<backends::Task> tasks_;
};

}  // namespace

TEST_CASE("compression and squashing pass at every odd shape", "[gpu]") {
  CHECK(passing_cases("--op compress,decompress,squash,squash-compress --params " +
                      test::kCompanionShapes) == 61);
}

TEST_CASE("the tuned squashing shapes pass when planned for less shared memory", "[gpu]") {
  for (const char* name : {"k2-n2048", "k2-n2048-mb4"}) {
    CHECK(passing_cases("--op squash --plan-for sm_89 --params " + test::kCompanionShapes +
                        " --only " + name) == 3);
  }
}

TEST_CASE("many-LUT and the companions pass with drift, KeySwitch32 and groups", "[gpu]") {
  CHECK(passing_cases("--op pbs,ks-pbs,compress,decompress,squash,squash-compress --kind many-lut "
                      "--params toy --params " +
                      test::kCompanionSets) == 66);
}

TEST_CASE("many-LUT passes with every variant", "[gpu]") {
  CHECK(passing_cases("--op pbs --kind many-lut --variant all --batch 9 --params " +
                      test::kTunedShapes) > 0);
}

TEST_CASE("a list that is packed in several chunks passes", "[gpu]") {
  CHECK(passing_cases("--op squash-compress --batch 903 --only k4-n1024-limbs6 --params " +
                      test::kCompanionShapes) == 1);
}

TEST_CASE("every circuit passes, with and without the drift technique", "[gpu]") {
  CHECK(passing_cases("--op circuit --bits 11 --only with-companions --params " +
                      test::kCompanionSets) == 8);
  CHECK(passing_cases("--op circuit --params toy") == 8);
}

TEST_CASE("a circuit passes round by round", "[gpu]") {
  RoundByRound backend;
  const harness::CaseResult result = test::verify(
      backend, {.op = "circuit", .kind = "transfer", .batch = 9, .bits = 12}, test::keys_of("toy"));
  INFO(result.reason);
  CHECK(result.status == harness::Status::kPass);
}

}  // namespace fhegpu
