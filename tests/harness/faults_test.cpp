// Each check must be able to fail: these tests spoil a correct backend's output, one way at a time.

#include "app/backends/backend.hpp"
#include "app/harness/runner.hpp"
#include "app/ops/bit_reverse.hpp"
#include "app/ops/keybundle.hpp"
#include "app/ops/operations.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/spoiled_backend.hpp"

namespace fhegpu {
namespace {

using test::SpoiledBackend;

/// The diff of a case, which must fail.
template <class Spoiled>
harness::Diff diff_of(const harness::CaseId& id, const char* set,
                      typename SpoiledBackend<Spoiled>::Spoil spoil,
                      const std::string& variant = {},
                      std::unique_ptr<backends::Backend> honest = backends::make_cpu_backend()) {
  SpoiledBackend<Spoiled> backend(std::move(spoil), std::move(honest));
  const harness::CaseResult result = test::verify(backend, id, test::keys_of(set), variant);
  CHECK(result.status == harness::Status::kFail);
  CHECK(result.replay == "replay");
  return result.diff.value_or(harness::Diff{});
}

constexpr auto kFlipLastBit = [](const auto& /*task*/, std::span<Word> words) {
  words.back() ^= 1;
};

}  // namespace

TEST_CASE("one wrong bit of a keyswitch is found and placed", "[harness]") {
  const harness::Diff diff =
      diff_of<backends::KeyswitchTask>({.op = "keyswitch", .batch = 4}, "toy", kFlipLastBit);
  CHECK(diff.summary == "1 of 44 words differ, by up to 2^-64.0 against a bound of 0");
  REQUIRE(diff.first.size() == 1);
  CHECK(diff.first[0].position == "ciphertext 3, word 10");
  CHECK((std::stoull(diff.first[0].expected, nullptr, 16) ^
         std::stoull(diff.first[0].got, nullptr, 16)) == 1);
}

TEST_CASE("one wrong bit fails every exact stage", "[harness]") {
  CHECK(
      diff_of<backends::ModulusSwitchTask>({.op = "pbs", .batch = 2}, "toy", kFlipLastBit).stage ==
      "modulus switch");
  CHECK(diff_of<ops::KeybundleTask>({"keybundle"}, "multi-bit-3", kFlipLastBit).stage ==
        "keybundle");
  CHECK(diff_of<backends::BootstrapTask>({"pbs"}, "toy", kFlipLastBit, "exact").stage ==
        "exact bootstrap");
  CHECK(diff_of<backends::RandTask>({.op = "rand", .kind = "bool"}, "toy", kFlipLastBit, "exact")
            .stage == "exact rand");
  CHECK(diff_of<backends::RandTask>({.op = "rand", .kind = "unsigned-bounded"}, "toy", kFlipLastBit)
            .stage == "trivial blocks");
  CHECK(diff_of<backends::Task>(
            {.op = "rng", .kind = "philox-bits", .log_size = 4, .element_bytes = 4}, "toy",
            kFlipLastBit)
            .stage == "rng");
  CHECK(diff_of<backends::KeygenTask>({"keygen"}, "toy", kFlipLastBit, {},
                                      backends::make_reference_backend())
            .stage == "bootstrap key");
}

TEST_CASE("an error far below the noise fails the step or the Fourier bundle", "[harness]") {
  const harness::Diff step = diff_of<backends::RotationTask>(
      {"pbs"}, "tuned", [](auto&, auto words) { words[5] += Word{1} << 44; });
  CHECK_THAT(step.stage, mentions("of the rotation"));
  CHECK(step.first.at(0).position == "ciphertext 0, polynomial 0, coefficient 5");

  const auto lose_bits = [](const ops::KeybundleTask& task, std::span<Word> words) {
    if (task.through_fourier) words[0] += 1 << 20;
  };
  CHECK(diff_of<ops::KeybundleTask>({"keybundle"}, "multi-bit-2", lose_bits).stage ==
        "Fourier-domain keybundle");
}

TEST_CASE("outputs that decrypt with twice the variance fail", "[harness]") {
  const auto add_noise = [](const backends::BootstrapTask& task, std::span<Word> words) {
    const double variance = noise::bootstrap_variance(
        task.keys->parameters(), noise::KeyWeights::of(task.keys->secrets()), noise::Product::kFft);
    const auto deviation = static_cast<Word>(std::ldexp(std::sqrt(variance), kWordBits));
    for (size_t c = 1; c <= task.inputs.count(); ++c) {
      words[c * task.output_words() - 1] += c % 2 == 0 ? deviation : -deviation;
    }
  };
  CHECK(diff_of<backends::BootstrapTask>({.op = "pbs", .batch = 1000}, "toy", add_noise).stage ==
        "output noise");
}

TEST_CASE("swapped or unwritten or shifted outputs fail", "[harness]") {
  const auto swap = [](const backends::BootstrapTask& task, std::span<Word> words) {
    std::ranges::rotate(words, words.begin() + static_cast<std::ptrdiff_t>(task.output_words()));
  };
  CHECK(diff_of<backends::BootstrapTask>({.op = "ks-pbs", .batch = 5}, "toy", swap).stage ==
        "output phase");
  CHECK_THAT(diff_of<backends::BootstrapTask>(
                 {"pbs"}, "toy", [](auto&, auto words) { words[7] = backends::kPoisoned<Word>; })
                 .summary,
             mentions("never written"));
  const auto next_value = [](const backends::RandTask& task, std::span<Word> words) {
    words.back() += task.keys->parameters().delta();
  };
  CHECK(diff_of<backends::RandTask>({.op = "rand", .kind = "signed"}, "multi-bit-4", next_value)
            .stage == "output phase");
}

TEST_CASE("random integers that are all zero fail the test of uniformity", "[harness]") {
  const auto zeros = [](const backends::RandTask& /*task*/, std::span<Word> words) {
    std::ranges::fill(words, 0);
  };
  CHECK(diff_of<backends::RandTask>({.op = "rand", .kind = "bool", .batch = 200}, "toy", zeros)
            .stage == "uniformity");
}

TEST_CASE("zeros never pass for a random bit, though half of all bits are zero", "[harness]") {
  SpoiledBackend<backends::RandTask> backend([](auto&, auto words) { std::ranges::fill(words, 0); },
                                             backends::make_cpu_backend());
  const SharedKeys keys = test::keys_of("toy");
  for (Seed seed = 0; seed < 64; seed += 4) {
    const harness::PlannedCase planned{&ops::kRand, {.op = "rand", .kind = "bool"}, keys, {}, true,
                                       {}};
    CHECK(harness::Runner(backend, {harness::Purpose::kBench, seed}).run(planned).status ==
          harness::Status::kFail);
  }
}

TEST_CASE("consecutive samples have other inputs", "[harness]") {
  std::vector<Word> first_words;
  SpoiledBackend<backends::KeyswitchTask> backend(
      [&](const backends::KeyswitchTask& task, auto) { first_words.push_back(task.inputs[0][1]); },
      backends::make_cpu_backend());
  const harness::CaseResult result =
      harness::Runner(backend, {harness::Purpose::kBench, 1})
          .run({&ops::kKeyswitch, {"keyswitch"}, test::keys_of("toy"), {}, true, {}});
  REQUIRE(result.timing.has_value());
  const size_t samples = result.timing.value_or(harness::Timing{}).samples_ms.size();
  REQUIRE(first_words.size() > samples);
  // The run before the first sample counts too.
  const auto timed = std::span(first_words).last(samples + 1);
  CHECK(std::ranges::adjacent_find(timed) == timed.end());
}

TEST_CASE("a bit reversal that does nothing fails", "[harness]") {
  const auto identity = [](const ops::BitReverseTask& task, std::span<Word> words) {
    task.input(0, test::as_values<std::uint32_t>(std::as_writable_bytes(words)));
  };
  const harness::CaseId id{.op = "bit-reverse", .log_size = 3, .element_bytes = 4};
  CHECK(diff_of<ops::BitReverseTask>(id, "toy", identity).summary == "4 of 8 words differ");
}

TEST_CASE("an output that changes between runs fails", "[harness]") {
  const auto drift = [runs = Word{0}](auto&, std::span<Word> words) mutable {
    words.back() += runs++;
  };
  CHECK_THAT(diff_of<backends::BootstrapTask>({"pbs"}, "toy", drift).stage, mentions("second run"));
}

TEST_CASE("a wrong result gets no time", "[harness]") {
  SpoiledBackend<backends::KeyswitchTask> backend(kFlipLastBit, backends::make_cpu_backend());
  const harness::CaseResult result =
      harness::Runner(backend, {harness::Purpose::kBench, 1})
          .run({&ops::kKeyswitch, {"keyswitch"}, test::keys_of("toy"), {}, true, {}});
  CHECK(result.status == harness::Status::kFail);
  CHECK_FALSE(result.timing.has_value());
}

}  // namespace fhegpu
