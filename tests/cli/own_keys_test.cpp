// `--keys`, which takes a run's keys from a folder of vector files.

#include <fmt/format.h>

#include "app/results/result_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {
namespace {

/// The vectors of a small set, from another seed than a run's.
struct KeyFolder : test::TemporaryDirectory {
  explicit KeyFolder(const std::string& name = "tuniform-centered", int seed = 99)
      : set(test::set_named(name)) {
    REQUIRE(test::fhegpu(
                fmt::format("vectors write {} {} --seed {}", shell_word(path()), params(set), seed))
                .exit_code == 0);
  }

  [[nodiscard]] std::string params(const Parameters& declared) const {
    return "--params " + shell_word(write("set.json", io::parameters_json(declared)));
  }

  [[nodiscard]] std::string options(const Parameters& declared) const {
    return fmt::format(" {} --keys {} ", params(declared), shell_word(path()));
  }

  Parameters set;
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
  CHECK(predicted(folder.options(folder.set)) ==
        predicted(folder.params(folder.set) + " --seed 99"));
  CHECK(predicted(folder.options(folder.set)) != predicted(folder.params(folder.set)));
  CHECK_THAT(
      test::fhegpu_with_fault("off-by-one", "verify --op pbs" + folder.options(folder.set)).out,
      mentions("--keys " + shell_word(folder.path())));
}

TEST_CASE("keys that do not fit or do not decrypt are refused", "[cli]") {
  const KeyFolder folder;
  check_refused(" --keys " + shell_word(folder.path()), "name their one set with --params");
  check_refused(folder.options(test::set_named("toy")), "ksk.cbor: its LWE dimension");
  check_refused(folder.options(folder.set) + "--op bit-reverse", "--keys applies to no case");
  check_refused(folder.options(folder.set) + "--json " + shell_word(folder.path() / "bsk.cbor"),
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
  check_refused(folder.options(folder.set), "bsk.cbor");

  const KeyFolder other("tuniform-centered", 100);
  folder.write("bsk.cbor", test::read_text(other.path() / "bsk.cbor"));
  check_refused(folder.options(folder.set), "bsk.cbor: it does not decrypt");
  std::filesystem::remove(folder.path() / "ksk.cbor");
  check_refused(folder.options(folder.set), "ksk.cbor: cannot be read");
}

}  // namespace fhegpu
