#include "app/backends/registry.hpp"
#include "app/model/advice.hpp"
#include "app/ops/operations.hpp"
#include "app/reference/lwe.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/spoiled_backend.hpp"

namespace fhegpu {
namespace {

constexpr size_t kSamples = 3000;

/// The stage at which the noise check of the keyswitch fails, once `change` has had each error.
std::string failed_stage(const std::function<double(double error, double deviation)>& change) {
  const SharedKeys keys = test::keys_of("tuniform-centered");
  const double deviation = std::sqrt(keyswitch_variance(*keys));
  test::SpoiledBackend<KeyswitchTask> backend(
      [&](const KeyswitchTask& task, std::span<Word> words) {
        const size_t width = keys->parameters().lwe_dimension + 1;
        for (size_t c = 0; c < kSamples; ++c) {
          const auto output = words.subspan(c * width, width);
          const Word error = reference::phase(output, keys->secrets().small) -
                             reference::phase(task.inputs[c], keys->secrets().large);
          output.back() += static_cast<Word>(std::llround(
                               std::ldexp(change(to_turns(error), deviation), kWordBits))) -
                           error;
        }
      },
      make_cpu_backend());
  const CaseResult result =
      test::measure_noise(backend, {.op = "keyswitch", .batch = kSamples}, keys);
  return result.diff ? result.diff->stage : status_name(result.status);
}

}  // namespace

TEST_CASE("noise fails on too much and on a bias and on too little", "[harness]") {
  CHECK(failed_stage([](double error, double) { return error; }) == "pass");
  CHECK(failed_stage([](double error, double) { return 1.25 * error; }) == "output noise");
  CHECK(failed_stage([](double error, double deviation) { return error + deviation / 4; }) ==
        "bias");
  CHECK(failed_stage([](double error, double) { return 0.8 * error; }) == "too little noise");
}

TEST_CASE("every stage of a correct backend has the predicted noise on many seeds", "[harness]") {
  const auto backend = make_cpu_backend();
  for (const char* name : {"toy", "multi-bit-2", "keyswitch32-21-bits", "one-step"}) {
    for (Seed seed = 0; seed < 4; ++seed) {
      const SharedKeys keys = test::keys_of(name, seed);
      for (const Operation* operation : ops::kNoiseOperations) {
        const CaseResult result = test::measure_noise(
            *backend, {.op = std::string(operation->name), .batch = kSamples}, keys);
        INFO(name << " " << operation->name << ": " << result.reason);
        CHECK(result.status == Status::kPass);
      }
    }
  }
}

TEST_CASE("only the sets that deserve it get warnings", "[model]") {
  std::vector<std::string> warned;
  for (const Parameters& set : test::sets_in("all")) {
    if (!warnings_about(set).empty()) warned.push_back(set.name);
  }
  std::ranges::sort(warned);
  CHECK(warned == std::vector<std::string>{"1_1-gpu", "2_2-hpu", "2_2-hpu-2m64",
                                           "2_2-hpu-gaussian-2m64", "toy"});
  CHECK_THAT(warnings_about(test::set_named("1_1-gpu")).at(0),
             mentions("2^-144.9") && mentions("2^-48.8"));
  CHECK_THAT(warnings_about(test::set_named("toy")).at(0), mentions("insecure"));
}

}  // namespace fhegpu
