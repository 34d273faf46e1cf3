// Files that TFHE-rs itself has made, in each release that npm has as `node-tfhe`. client.js drives
// it. These tests are skipped without node, or if npm cannot install those releases.

#include <fmt/format.h>

#include "app/harness/case_id.hpp"
#include "app/model/error.hpp"
#include "app/params/server_key.hpp"
#include "app/reference/keys.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/rand.hpp"
#include "app/vectors/own_keys.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/sets.hpp"
#include "tests/tfhe_rs/fuzz.hpp"
#include "tests/tfhe_rs/given_key.hpp"

namespace fhegpu {
namespace {

namespace fs = std::filesystem;
using harness::shell_word;

/// A folder in which TFHE-rs 1.`minor` has written its keys and ciphertexts.
class Client {
 public:
  /// Without `given_key`, the keys are new ones of the release's default set.
  explicit Client(int minor, const std::string& given_key = {}) : minor_(minor) {
    static const test::Outcome kInstalled =
        test::shell("command -v node && scripts/install-node-tfhe.sh " + shell_word(packages()));
    if (kInstalled.exit_code != 0) test::skip("node and node-tfhe are needed\n" + kInstalled.err);
    if (!given_key.empty()) directory_.write("given_key.bin", given_key);
    run("encrypt");
  }

  [[nodiscard]] fs::path path(const std::string& name = {}) const {
    return directory_.path() / name;
  }
  [[nodiscard]] std::string read(const std::string& name) const {
    return test::read_text(path(name));
  }
  void write(const std::string& name, std::string_view bytes) const {
    directory_.write(name, bytes);
  }

  /// Runs a command of client.js, and returns its output.
  std::string run(const std::string& command) const {
    const test::Outcome outcome = test::shell(
        fmt::format("NODE_PATH={} node tests/tfhe_rs/client.js 1.{} {} {}",
                    shell_word(packages() / "node_modules"), minor_, command, shell_word(path())));
    INFO(outcome.err);
    REQUIRE(outcome.exit_code == 0);
    return outcome.out;
  }

 private:
  static fs::path packages() { return test::built("node-tfhe"); }

  int minor_;
  test::TemporaryDirectory directory_;
};

/// Returns toy-drift as a KeySwitch32 set, whose drift keys have words of 32 bits.
Parameters drift_of_32_bits() {
  Parameters set = test::set_named("toy-drift");
  set.keyswitch32_bits = 32;
  set.lwe_noise = TUniform{8};
  for (Drift* drift : {&set.companions.drift, &set.companions.squashing.drift})
    drift->bound = std::ldexp(drift->bound, -32);
  return set;
}

/// Returns a toy set, or "drift-32", without what TFHE-rs 1.`minor` lacks.
Parameters as_in_release(const std::string& name, int minor) {
  Parameters set = name == "drift-32" ? drift_of_32_bits() : test::set_named(name);
  Companions& companions = set.companions;
  if (minor < 3) set.modulus_switch = ModulusSwitch::kStandard;
  if (minor < 4) companions.squashing.grouping_factor = 1;
  if (minor < 5) companions.decompression.grouping_factor = 1;
  if (minor < 3) companions.squashed_packing = {};
  if (minor < 1) companions.squashing = {};
  if (set.keyswitch32_bits && minor < 4) set = without_companions(set);
  set.name = "server_key";
  set.log2_p_fail = -40;
  return set;
}

/// Runs the library's operations with a server key, and checks them with the secrets that the key
/// was made from.
class KeyTrial {
 public:
  KeyTrial(const Client& client, const KeyMaterial& secrets)
      : client_(client),
        keys_(secrets),
        file_(client.path("server_key.bin")),
        set_(file_.set()),
        keyswitch_key_(key(FHEGPU_KEYSWITCH_KEY)),
        blocks_(tfhe_rs::read_integer(set_, client.read("uint_201.bin")).words) {
    const Parameters& set = keys_.parameters();
    for (Word rest = 201; values_.size() * std::countr_zero(set.message_modulus) < 8;
         rest /= set.message_modulus) {
      values_.push_back(rest % set.message_modulus);
    }
  }

  /// Inverts the bits of each type with a bootstrap, for TFHE-rs to decrypt.
  void check_bootstrap() const {
    const Key bootstrap_key = key(FHEGPU_BOOTSTRAP_KEY);
    const std::map<std::string, std::string> results{{"uint_201.bin", "result_uint.bin"},
                                                     {"int_-77.bin", "result_int.bin"},
                                                     {"bool_true.bin", "result_bool.bin"}};
    std::map<std::string, std::vector<Word>> written;
    for (const auto& [input, output] : results) {
      tfhe_rs::Integer integer = tfhe_rs::read_integer(set_, client_.read(input));
      const Word ones = integer.type == FHEGPU_TFHE_RS_BOOL ? 1 : set_.message_modulus - 1;
      integer.words = run(KeyswitchBootstrapPlan(context_, set_, integer.blocks),
                          integer.words.size(), keyswitch_key_, bootstrap_key, integer.words,
                          lookup_table(set_, [&](Word m) { return ~m & ones; }));
      const std::vector<char> bytes = tfhe_rs::write_integer(set_, integer);
      client_.write(output, {bytes.data(), bytes.size()});
      written[output] = integer.words;
    }
    CHECK(client_.run("decrypt") == "54 76 false\n");
    // TFHE-rs has written each result again, so these show what it took the files to say.
    for (const auto& [output, words] : written) {
      const tfhe_rs::Integer again = tfhe_rs::read_integer(set_, client_.read(output));
      CHECK(again.words == words);
      CHECK(again.tag == test::GivenKey::kTag);
    }
  }

  void check_compression() const {
    const size_t count = values_.size();
    const std::vector<Word> list = run(CompressionPlan(context_, set_, count),
                                       fhegpu_packed_bytes(&set_.packing, count) / sizeof(Word),
                                       key(FHEGPU_PACKING_KEY), blocks_);
    CHECK(decrypted(run(DecompressionPlan(context_, set_, count), blocks_.size(),
                        key(FHEGPU_DECOMPRESSION_KEY), list)) == values_);
  }

  void check_squashing() const {
    const size_t count = values_.size();
    const std::vector<Word> small =
        set_.small_key_choice == 1 ? blocks_
                                   : run(KeyswitchPlan(context_, set_, count),
                                         count * (set_.lwe_dimension + 1), keyswitch_key_, blocks_);
    const std::vector<Word>& secret = keys_.companions().squashing->secrets().large;
    const size_t size = secret.size() + 1;
    const std::vector<Word> squashed =
        run(SquashPlan(context_, set_, count), 2 * count * size, key(FHEGPU_SQUASHING_KEY), small);
    const std::vector<Torus128> lwes = as_128_bits(squashed);
    for (size_t i = 0; i < count; ++i)
      CHECK(decrypted_128(std::span(lwes).subspan(i * size, size), secret) == values_[i]);

    const auto& packing = keys_.companions().squashed_packing;
    if (!packing) return;
    const std::vector<Torus128> list =
        as_128_bits(run(SquashedCompressionPlan(context_, set_, count),
                        fhegpu_packed_bytes(&set_.squashed_packing, count) / sizeof(Word),
                        key(FHEGPU_SQUASHED_PACKING_KEY), squashed));
    std::vector<Torus128> lwe(packing->packing().mask_words() + 1);
    for (size_t i = 0; i < std::min(count, packing->packing().lwes_per_glwe); ++i) {
      reference::extract_at<Torus128>(list, packing->packing().polynomial_size, i, lwe);
      CHECK(decrypted_128(lwe, packing->secrets().small) == values_[i]);
    }
  }

  /// The small key of `rand_keys` is the secret that decides the random values.
  void check_rand(const KeyMaterial& rand_keys) const {
    constexpr unsigned kBlocks = 32;
    const Seed seed = 12345;
    const auto integers = RandomIntegers::full(keys_.parameters(), seed, 1, kBlocks);
    const EncryptedRandPlan plan(context_, file_.rand_set(), 1, kBlocks, integers.random_bits);
    CHECK(decrypted(run(plan, kBlocks * (keys_.secrets().large.size() + 1),
                        file_.import_rand_key(context_), std::as_bytes(std::span(&seed, 1)))) ==
          reference::clear_rand(rand_keys, integers));
  }

 private:
  [[nodiscard]] Key key(fhegpu_key_kind kind) const { return file_.import_key(context_, kind); }

  /// Returns the `words` words of output that a plan gives for its keys and inputs.
  template <class AnyPlan, class... Arguments>
  static std::vector<Word> run(const AnyPlan& plan, size_t words, const Arguments&... arguments) {
    std::vector<Word> outputs(words);
    std::vector<std::byte> scratch(plan.scratch_bytes());
    plan.run(arguments..., outputs, scratch);
    return outputs;
  }

  static std::vector<Torus128> as_128_bits(const std::vector<Word>& words) {
    std::vector<Torus128> wide(words.size() / 2);
    std::memcpy(wide.data(), words.data(), words.size() * sizeof(Word));
    return wide;
  }

  [[nodiscard]] std::vector<Word> decrypted(const std::vector<Word>& words) const {
    const std::vector<Word>& secret = keys_.secrets().large;
    const LweList lwes(words, secret.size() + 1);
    std::vector<Word> values(lwes.count());
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = reference::decode(keys_.parameters(), reference::phase(lwes[i], secret));
    return values;
  }

  [[nodiscard]] Word decrypted_128(std::span<const Torus128> lwe,
                                   const std::vector<Word>& secret) const {
    return reference::decode(keys_.parameters(),
                             static_cast<Word>(reference::phase(lwe, secret) >> kWordBits));
  }

  const Client& client_;
  const KeyMaterial& keys_;
  Context context_ = Context::host();
  tfhe_rs::ServerKey file_;
  fhegpu_parameter_set set_;
  Key keyswitch_key_;
  std::vector<Word> blocks_;  ///< The blocks of 201, as TFHE-rs has encrypted them.
  std::vector<Word> values_;  ///< The value of each.
};

/// Returns a client that has the keys of a toy set's seed.
Client toy_client(const std::string& name, int minor, Seed seed = 1) {
  const reference::Keys keys(as_in_release(name, minor), seed);
  return Client(minor, test::GivenKey(keys, minor, keys.secrets().small).file());
}

}  // namespace

TEST_CASE("every kind of key of every release gives its set, and computes", "[tfhe-rs][node]") {
  const int minor = GENERATE(0, 1, 2, 3, 4, 5, 6, 7);
  const std::string name =
      GENERATE("toy-tiny", "toy-drift", "toy-mb2", "toy-small-key", "toy-ks32", "drift-32");
  const Parameters set = as_in_release(name, minor);
  if (set.keyswitch32_bits && minor < 2) return;
  INFO(name << " in TFHE-rs 1." << minor);
  const reference::Keys keys(set, 1);
  const reference::Keys rand_keys(set, 2);
  const Client client(minor, test::GivenKey(keys, minor, rand_keys.secrets().small).file());

  const params::LoadedSets loaded =
      params::read_server_key(client.path("server_key.bin"), client.path("client_key.bin"));
  CHECK(loaded.warnings.empty());
  CHECK(loaded.sets.at(0) == set);
  // This decrypts every row of both keys, with masks that the reference has drawn.
  CHECK(vectors::load_own_keys(client.path(), set).keys->secrets().small == keys.secrets().small);

  const KeyTrial trial(client, keys);
  trial.check_bootstrap();
  if (set.companions.packing) trial.check_compression();
  if (set.companions.squashing) trial.check_squashing();
  trial.check_rand(minor >= 6 ? rand_keys : keys);

  std::mt19937_64 random(minor);
  const std::string outline = test::outline_of(client.read("server_key.bin"));
  CHECK(test::try_server_key(outline));
  for (int i = 0; i < 200; ++i) test::try_server_key(test::mutated(outline, random));
}

TEST_CASE("the example adds integers under a release's default keys", "[tfhe-rs][node]") {
  const int minor = GENERATE(0, 7);
  INFO("TFHE-rs 1." << minor);
  const Client client(minor);
  const test::Outcome outcome = test::shell(
      fmt::format("cd {} && CUDA_VISIBLE_DEVICES= {} server_key.bin uint_201.bin uint_119.bin "
                  "result_uint.bin",
                  shell_word(client.path()), shell_word(test::built("add_files"))));
  INFO(outcome.err);
  REQUIRE(outcome.exit_code == 0);
  CHECK(client.run("decrypt") == "64\n");  // 201 + 119 - 256

  // Both releases have the keys of 2_2, and only the later one its centered modulus switch.
  const test::Outcome params = test::fhegpu("params " + shell_word(client.path("server_key.bin")));
  CHECK(params.err.empty());
  CHECK_THAT(params.out, mentions("n = 918") && mentions("LWE TUniform(45), GLWE TUniform(17)") &&
                             mentions(minor == 0 ? "drift technique" : "centered"));
  CHECK(tfhe_rs::ServerKey(client.path("server_key.bin")).set().glwe_noise_deviation ==
        builtin_set("2_2").glwe_noise_deviation);
}

TEST_CASE("a folder of TFHE-rs's keys serves --keys, with or without a set", "[tfhe-rs][node]") {
  const Client client = toy_client("toy-drift", GENERATE(0, 7));
  const std::string verify = "verify --op ks-pbs --batch 3 --keys " + shell_word(client.path());
  for (const std::string& set : {std::string(), std::string(" --params toy-drift"),
                                 " --params " + shell_word(client.path("server_key.bin"))}) {
    const test::Outcome outcome = test::fhegpu(verify + set);
    INFO(set << outcome.err);
    CHECK(outcome.exit_code == 0);
    CHECK_THAT(outcome.out, mentions("1 passed, 0 failed"));
  }
}

TEST_CASE("TFHE-rs's keys are refused if they do not go together", "[tfhe-rs][node]") {
  const Client client = toy_client("toy-tiny", 7);
  const auto refusal = [&](const std::string& options = {}) {
    const test::Outcome outcome =
        test::fhegpu("verify --op pbs --keys " + shell_word(client.path()) + options);
    CHECK(outcome.exit_code == 2);
    return outcome.err;
  };
  CHECK_THAT(refusal(" --params toy"), mentions("its LWE dimension is 4, but that of toy is 10"));
  CHECK_THAT(refusal(" --json " + shell_word(client.path("client_key.bin"))),
             mentions("client_key.bin"));

  const std::string server_key = client.read("server_key.bin");
  std::string damaged = server_key;
  damaged.replace(8000, 8, "one word");
  client.write("server_key.bin", damaged);
  CHECK_THAT(refusal(), mentions("bootstrap key: some of its words do not decrypt"));
  client.write("server_key.bin", server_key);

  const std::string client_key = client.read("client_key.bin");
  for (const auto& [file, cause] :
       {std::pair{toy_client("toy-tiny", 7, 2).read("client_key.bin"), "does not decrypt"},
        {toy_client("toy-drift", 7).read("client_key.bin"), "has a secret key of 512 bits"},
        {client_key.substr(0, client_key.size() - 1), "client_key.bin: is truncated"},
        {server_key, "has the type CompressedServerKey; expected ClientKey"}}) {
    client.write("client_key.bin", file);
    CHECK_THAT(refusal(), mentions(cause));
  }
  fs::remove(client.path("client_key.bin"));
  CHECK_THAT(refusal(), mentions("client_key.bin: cannot be read"));
}

TEST_CASE("seeded mutations of a client key are read or refused", "[tfhe-rs][node]") {
  const Client client = toy_client("toy-tiny", 7);
  const std::string original = client.read("client_key.bin");
  std::mt19937_64 random(1);
  constexpr size_t kTrials = 1000;
  size_t refused = 0;
  for (size_t trial = 0; trial < kTrials; ++trial) {
    client.write("client_key.bin", test::mutated(original, random));
    try {
      params::read_server_key(client.path("server_key.bin"), client.path("client_key.bin"));
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK((refused > 0 && refused < kTrials));
}

}  // namespace fhegpu
