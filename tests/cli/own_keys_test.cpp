// `--keys`, which takes a run's keys from a folder of vector files.

#include "app/vectors/own_keys.hpp"

#include <cstring>
#include <set>

#include <fmt/format.h>

#include "app/checks/inputs.hpp"
#include "app/harness/secrecy.hpp"
#include "app/reference/keys.hpp"
#include "app/reference/lwe.hpp"
#include "app/results/result_file.hpp"
#include "tests/plugin/faults.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {
namespace {

namespace fs = std::filesystem;

constexpr int kSeedOfKeys = 99;

/// The vectors of a small set, from another seed than a run's.
struct KeyFolder : test::TemporaryDirectory {
  explicit KeyFolder(const std::string& name = "tuniform-centered", int seed = kSeedOfKeys)
      : set(test::set_named(name)) {
    REQUIRE(test::fhegpu(fmt::format("vectors write {} {} --seed {}", harness::shell_word(path()),
                                     params(set), seed))
                .exit_code == 0);
  }

  [[nodiscard]] std::string params(const Parameters& declared) const {
    return "--params " + harness::shell_word(write("set.json", results::parameters_json(declared)));
  }

  [[nodiscard]] std::string options(const Parameters& declared) const {
    return fmt::format(" {} --keys {} ", params(declared), harness::shell_word(path()));
  }

  Parameters set;
};

/// One case that fails on a fault of the tests' plugin, and its dump.
struct Failure : test::TemporaryDirectory {
  Failure(const std::string& fault, const std::string& arguments)
      : outcome(test::fhegpu_with_fault(fault, fmt::format("{} --json - --dump {}", arguments,
                                                           harness::shell_word(path() / "dump")))) {
    INFO(outcome.err);
    REQUIRE(outcome.exit_code == 1);
    result = outcome.json()["cases"][0];
    dump = fs::directory_iterator(path() / "dump")->path();
  }

  [[nodiscard]] LweList inputs(size_t width) const {
    const std::string bytes = test::read_text(dump / "inputs.bin");
    LweList list(bytes.size() / sizeof(Word) / width, width);
    std::memcpy(list.values().data(), bytes.data(), list.values().size_bytes());
    return list;
  }

  test::Outcome outcome;
  nlohmann::json result;
  fs::path dump;
};

void check_refused(const std::string& options, const std::string& cause) {
  const test::Outcome outcome = test::fhegpu("verify" + options);
  CHECK(outcome.exit_code == 2);
  CHECK_THAT(outcome.err, mentions(cause));
}

}  // namespace

TEST_CASE("verify, bench and noise run on a folder's keys", "[cli]") {
  const KeyFolder folder(GENERATE("tuniform-centered", "multi-bit-2", "keyswitch32-21-bits"));
  folder.write("lwe_a.cbor", "only the keys are read");
  for (const char* command : {"verify", "bench --op ks-pbs --batch 2", "noise --batch 500"}) {
    const test::Outcome outcome = test::fhegpu(command + folder.options(folder.set) + "--json -");
    INFO(command << outcome.err);
    REQUIRE(outcome.exit_code == 0);
    CHECK(outcome.json()["context"]["keys_sha256"].get<std::string>().size() == 64);
  }
}

TEST_CASE("a folder's keys are the ones that run, in a replay too", "[cli]") {
  const KeyFolder folder;
  const std::string noise = "noise --op keyswitch --batch 64 --json - ";
  const auto predicted = [&](const std::string& options) {
    return test::fhegpu(noise + options).json()["cases"][0]["log2_predicted"].get<double>();
  };
  // The prediction follows the noise of the key at hand, and is rounded for keys from files.
  const auto rounded = [](double log2) { return std::round(10 * log2) / 10; };
  const double own = predicted(folder.options(folder.set));
  CHECK_THAT(own, WithinAbs(rounded(predicted(folder.params(folder.set) + " --seed 99")), 1e-9));
  CHECK_THAT(own, !WithinAbs(rounded(predicted(folder.params(folder.set))), 0.05));
  CHECK_THAT(
      test::fhegpu_with_fault("off-by-one", "verify --op pbs" + folder.options(folder.set)).out,
      mentions("--keys " + harness::shell_word(folder.path())));
}

TEST_CASE("keys that do not fit or do not decrypt are refused", "[cli]") {
  const KeyFolder folder;
  check_refused(" --keys " + harness::shell_word(folder.path()),
                "name their one set with --params");
  check_refused(folder.options(test::set_named("toy")), "ksk.cbor: its LWE dimension");
  check_refused(folder.options(folder.set) + "--op bit-reverse", "--keys applies to no case");
  check_refused(
      folder.options(folder.set) + "--json " + harness::shell_word(folder.path() / "bsk.cbor"),
      "bsk.cbor");
  for (const int change : {-1, 1}) {
    Parameters other_noise = folder.set;
    std::get<TUniform>(other_noise.glwe_noise).bound_log2 += change;
    check_refused(folder.options(other_noise), "bsk.cbor: its noise has a deviation of");
  }

  std::string damaged = test::read_text(folder.path() / "bsk.cbor");
  const size_t word = damaged.find('\x1b', 100);  // This starts an integer of 8 bytes.
  damaged[word + 1] = static_cast<char>(~damaged[word + 1]);
  folder.write("bsk.cbor", damaged);
  // The count of wrong words would be the number of ones in the secret key.
  check_refused(folder.options(folder.set), "bsk.cbor: some of its words do not decrypt");

  const KeyFolder other("tuniform-centered", 100);
  folder.write("bsk.cbor", test::read_text(other.path() / "bsk.cbor"));
  check_refused(folder.options(folder.set), "bsk.cbor: it does not decrypt");
  std::filesystem::remove(folder.path() / "ksk.cbor");
  check_refused(folder.options(folder.set), "ksk.cbor: cannot be read");
}

TEST_CASE("a dump of a folder's keys holds no linear equations in them", "[cli][keys]") {
  constexpr size_t kBatch = 64;
  const KeyFolder folder;
  const SharedKeys keys = test::keys_of(folder.set.name, kSeedOfKeys);
  const std::vector<Word>& secret = keys->secrets().large;
  // The phases of these inputs do not depend on the key, so anyone can draw them from the seed.
  // A set takes its name from its file.
  const LweList guessed =
      checks::Inputs(kSeedOfKeys, {.op = "keyswitch", .params = "set", .batch = kBatch})
          .ciphertexts(*keys, KeyChoice::kLarge, kBatch);
  const auto true_equations = [&](const std::string& options) {
    const LweList dumped = Failure("keyswitch-adds-the-rows",
                                   fmt::format("verify --op keyswitch --batch {} --seed {} {}",
                                               kBatch, kSeedOfKeys, options))
                               .inputs(guessed.width());
    REQUIRE(dumped.count() == kBatch);
    size_t equations = 0;
    for (size_t c = 0; c < kBatch; ++c) {
      equations +=
          reference::phase(dumped[c], secret) == reference::phase(guessed[c], secret) ? 1 : 0;
    }
    return equations;
  };
  // The same keys, drawn from the seed, show that this is how a dump can be solved.
  CHECK(true_equations(folder.params(folder.set)) == kBatch);
  CHECK(true_equations(folder.options(folder.set)) == 0);
}

TEST_CASE("other keys, seeds, commands and sets share no stream of inputs", "[keys]") {
  const KeyFolder folder;
  const vectors::OwnKeys own = vectors::load_own_keys(folder.path(), folder.set);
  Parameters other_set = folder.set;
  other_set.key_choice = KeyChoice::kSmall;
  const std::set<Seed> seeds{
      own.seed_of_inputs("verify", 1), own.seed_of_inputs("verify", 2),
      own.seed_of_inputs("noise", 1),
      vectors::load_own_keys(folder.path(), other_set).seed_of_inputs("verify", 1),
      vectors::load_own_keys(KeyFolder(folder.set.name, 100).path(), folder.set)
          .seed_of_inputs("verify", 1)};
  CHECK(seeds.size() == 5);
}

TEST_CASE("the holder of the keys can replay a failure", "[cli][keys]") {
  const KeyFolder folder;
  const Failure first("keyswitch-adds-the-rows",
                      "verify --op keyswitch --batch 9" + folder.options(folder.set));
  const std::string replay = first.result["replay"];
  const size_t arguments = replay.find(' ');
  // The helper names the same backend again.
  const size_t backend = replay.find(" --backend ");
  const Failure again("keyswitch-adds-the-rows", replay.substr(arguments, backend - arguments) +
                                                     replay.substr(replay.find(" --seed ")));
  CHECK(again.result["diff"] == first.result["diff"]);
  CHECK_THAT(first.result["diff"]["first"][0]["got"], mentions("0x"));
  for (const char* array : {"inputs.bin", "expected.bin", "got.bin"}) {
    REQUIRE(fs::exists(first.dump / array));
    CHECK((test::read_text(again.dump / array) == test::read_text(first.dump / array)));
  }
}

TEST_CASE("a dump of a folder's keys is private, also over an earlier one", "[cli][keys]") {
  const KeyFolder folder;
  const fs::path dumps = folder.path() / "dumps";
  const auto dump = [&](const std::string& options) {
    REQUIRE(
        test::shell(
            fmt::format("umask 0; {}=keyswitch-adds-the-rows {} verify --op keyswitch --batch 9 "
                        "--backend {} --dump {} {}",
                        test::plugin::kFaultVariable, harness::shell_word(test::built("fhegpu")),
                        harness::shell_word(test::built("libfaulty.so")),
                        harness::shell_word(dumps), options))
            .exit_code == 1);
  };
  const bool has_earlier_dump = GENERATE(false, true);
  if (has_earlier_dump) dump(folder.params(folder.set));
  dump(folder.options(folder.set));
  CHECK(fs::status(dumps).permissions() ==
        (has_earlier_dump ? fs::perms::all : fs::perms::owner_all));
  size_t files = 0;
  for (const auto& entry : fs::recursive_directory_iterator(dumps)) {
    files += entry.is_directory() ? 0 : 1;
    CHECK(entry.status().permissions() == fs::perms(entry.is_directory() ? 0700 : 0600));
  }
  CHECK(files > 3);
}

TEST_CASE("no phase under a folder's keys is printed or dumped", "[cli][keys]") {
  const auto [fault, selection] =
      GENERATE(table<std::string, std::string>({{"rand-off-by-one", "--op rand --kind unsigned"},
                                                {"noisy-outputs", "--op circuit --kind less"}}));
  const KeyFolder folder("multi-bit-2");
  const Failure seeded(fault, fmt::format("verify {} {}", selection, folder.params(folder.set)));
  CHECK_THAT(seeded.outcome.err, mentions(", got 0x"));
  CHECK(fs::exists(seeded.dump / "got.bin"));

  const Failure own(fault, "verify " + selection + folder.options(folder.set));
  CHECK_THAT(own.outcome.err, mentions("got (withheld)") && !mentions(", got 0x"));
  CHECK_THAT(own.result["diff"].dump(), !mentions("0x"));
  for (const char* array : {"expected.bin", "got.bin", "pieces.bin"}) {
    CHECK_FALSE(fs::exists(own.dump / array));
  }
}

TEST_CASE("ciphertexts without noise are not dumped for a folder's keys", "[cli][keys]") {
  const KeyFolder folder("toy");
  const Failure failure("keyswitch-adds-the-rows",
                        "verify --op keyswitch --batch 9" + folder.options(folder.set));
  CHECK_THAT(failure.outcome.err, mentions("the dump has no arrays"));
  CHECK(std::distance(fs::directory_iterator(failure.dump), {}) == 1);
}

TEST_CASE("the ciphertexts of a black box are not dumped for a folder's keys", "[keys]") {
  const Parameters set = test::set_named("2_2");
  CHECK_FALSE(harness::why_ciphertexts_are_unsafe(reference::Keys(set, 1)));
  CHECK(harness::why_ciphertexts_are_unsafe(reference::Keys(set, 1, {.black_box = true})));
}

TEST_CASE("figures that follow a key's weight are rounded, and still explain the verdict",
          "[keys]") {
  const std::string text = "64 outputs have 2^-20.23; the mean is off by -1.234e-05 or 0.004321";
  const auto power = [](double log2) { return std::exp2(log2); };
  const harness::CaseResult result = harness::without_key_material(
      {.id = {"pbs"},
       .backend = "cpu",
       .reason = text,
       .notes = {text},
       .diff = harness::Diff{.stage = "noise", .summary = text, .patterns = {"all off by 0x1234"}},
       .noise =
           harness::NoiseResult{64, power(-20.234), power(-21.27), power(-21.13), power(-20.24)}});
  const harness::Diff diff = result.diff.value_or(harness::Diff{});
  const harness::NoiseResult noise = result.noise.value_or(harness::NoiseResult{});
  for (const std::string& rounded : {result.reason, result.notes[0], diff.summary}) {
    CHECK(rounded == "64 outputs have 2^-20.2; the mean is off by -1.2e-05 or 0.0043");
  }
  CHECK(diff.patterns.at(0) == "all off by one amount");
  CHECK_THAT(std::log2(noise.variance), WithinAbs(-20.23, 1e-9));
  CHECK_THAT(std::log2(noise.predicted), WithinAbs(-21.3, 1e-9));
  CHECK_THAT(std::log2(noise.detectable), WithinAbs(-20.3, 1e-9));
}

TEST_CASE("a drift set runs as written on a folder's keys", "[cli][keys]") {
  const KeyFolder folder("with-companions");
  const std::string options = fmt::format(" --params {} --only with-companions --keys {}",
                                          test::kCompanionSets, harness::shell_word(folder.path()));
  CHECK(test::fhegpu("verify --op pbs,ks-pbs --batch 9" + options).exit_code == 0);
  // This fault shows only if the technique runs.
  const test::Outcome faulty =
      test::fhegpu_with_fault("drift-takes-the-best", "verify --op pbs --batch 33" + options);
  CHECK(faulty.exit_code == 1);
  CHECK_THAT(faulty.out, mentions("drift reduction"));

  const test::Outcome squash = test::fhegpu("verify --op squash" + options);
  CHECK(squash.exit_code == 4);
  CHECK_THAT(squash.out, mentions("--keys takes no keys for compression or squashing"));
}

}  // namespace fhegpu
