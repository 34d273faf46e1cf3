// The library's reader of TFHE-rs's files, on made-up ones: what it finds in them, and what it
// refuses. releases_test.cpp has files that TFHE-rs has made.

#include <numeric>

#include <sys/stat.h>

#include "app/harness/case_id.hpp"
#include "app/reference/random_stream.hpp"
#include "kernels/tfhe_rs/server_key.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/tfhe_rs/fuzz.hpp"
#include "tests/tfhe_rs/made_up_files.hpp"

namespace fhegpu {
namespace {

using test::MadeUpInteger;
using test::MadeUpKey;

/// Returns the message of the error that call() must throw with `code`.
template <class Call>
std::string refusal(fhegpu_code code, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    INFO(error.what());
    CHECK(error.code() == code);
    return error.what();
  }
  return "accepted";
}

std::string key_refusal(fhegpu_code code, const std::string& file) {
  return refusal(code, [&] { tfhe_rs::ServerKey::in_memory(file, "my.bin"); });
}

std::string integer_refusal(const std::string& file, fhegpu_code code = FHEGPU_INVALID_ARGUMENT) {
  return refusal(code, [&] { tfhe_rs::read_integer(builtin_set("toy-tiny"), file); });
}

/// Returns the file with `value` in place of the bytes at `offset` after its header.
template <class Number>
std::string with(std::string file, size_t offset, Number value) {
  const size_t name = file.find("high_level_api");
  const size_t header = name + static_cast<unsigned char>(file[name - sizeof(std::uint64_t)]);
  return file.replace(header + offset, sizeof(value), reinterpret_cast<const char*>(&value),
                      sizeof(value));
}

}  // namespace

TEST_CASE("a server key of TFHE-rs 1.8 gives its set and every key", "[tfhe-rs]") {
  const std::string file = MadeUpKey{}.file();
  const auto key = tfhe_rs::ServerKey::in_memory(file);
  const fhegpu_parameter_set set = key.set();
  CHECK(set.lwe_dimension == 4);
  CHECK(set.drift.zeros == 3);
  CHECK(set.drift.sigma_factor == 3.0);
  CHECK(set.packing.storage_bits == 10);
  CHECK(set.squashing.centered_modulus_switch == 1);
  CHECK(set.squashed_packing.lwes_per_glwe == 16);
  CHECK(set.glwe_noise_deviation == 0);
  CHECK(key.rand_set().lwe_dimension == 3);

  const Context context = Context::host();
  for (const auto kind :
       {FHEGPU_KEYSWITCH_KEY, FHEGPU_BOOTSTRAP_KEY, FHEGPU_DRIFT_KEY, FHEGPU_PACKING_KEY,
        FHEGPU_DECOMPRESSION_KEY, FHEGPU_SQUASHING_KEY, FHEGPU_SQUASHED_PACKING_KEY}) {
    CHECK(key.has_key(kind));
    CHECK(key.import_key(context, kind).missing_bytes() == 0);
  }
  CHECK(key.import_rand_key(context).missing_bytes() == 0);
  CHECK_FALSE(key.has_key(FHEGPU_SQUASHING_DRIFT_KEY));
  CHECK(refusal(FHEGPU_UNSUPPORTED, [&] {
          return key.import_key(context, FHEGPU_SQUASHING_DRIFT_KEY);
        }) == "source: has no squashing drift key");
  CHECK_THAT(
      refusal(FHEGPU_INVALID_ARGUMENT,
              [&] { return key.import_key(context, builtin_set("toy"), FHEGPU_BOOTSTRAP_KEY); }),
      mentions("set: its lwe_dimension is 10, but that of the key in source is 4"));
}

TEST_CASE("a server key is opened without its words, and imported in pieces", "[tfhe-rs]") {
  const std::string file = MadeUpKey{.lwe_dimension = 600, .bootstrap_ggsws = 600}.file();
  size_t total = 0;
  size_t largest = 0;
  bool fails = false;
  auto read = [&](std::uint64_t offset, char* piece, size_t size) {
    total += file.copy(piece, size, offset);
    largest = std::max(largest, size);
    return fails ? 5 : 0;
  };
  const tfhe_rs::ServerKey key = test::open_with(file.size(), read);
  CHECK(total < 4096);

  total = 0;
  const Context context = Context::host();
  CHECK(key.import_key(context, FHEGPU_BOOTSTRAP_KEY).missing_bytes() == 0);
  CHECK(total == (600 * 2 * 256 + 3) * sizeof(Word));
  CHECK(largest == size_t{1} << 20);

  fails = true;
  CHECK_THAT(refusal(FHEGPU_FAILED, [&] { return key.import_key(context, FHEGPU_KEYSWITCH_KEY); }),
             mentions("key: source.read returned 5"));
}

TEST_CASE("an Xof seed stands for the last two values of its CBC-MAC", "[tfhe-rs]") {
  const std::string text = "a seed of twenty-nine letters";
  std::array<Seed, 3> chain{0, 0, 8 * Seed{text.size()}};
  text.copy(reinterpret_cast<char*>(chain.data()), text.size());
  for (size_t i = 0; i < chain.size(); ++i) {
    if (i > 0) chain[i] ^= chain[i - 1];
    reference::Aes(0).encrypt({&chain[i], 1});
  }

  const std::string file = MadeUpKey{.xof_seed = text}.file();
  const fhegpu_mask_seed seed =
      kernels::tfhe_rs::ServerKey::read(
          kernels::tfhe_rs::Source::of_memory("", std::as_bytes(std::span(file))))
          .keys.at(FHEGPU_KEYSWITCH_KEY)
          .seed;
  CHECK((std::bit_cast<Seed>(seed.key) == chain[2]));
  CHECK((std::bit_cast<Seed>(seed.counter) == chain[1] + MadeUpKey::kFirstBlock));
  CHECK(seed.first_byte == MadeUpKey::kFirstByte);
}

TEST_CASE("a companion that the library cannot use spoils no other key", "[tfhe-rs]") {
  const std::string file = MadeUpKey{.squashing_base_log = 40}.file();
  const auto key = tfhe_rs::ServerKey::in_memory(file);
  CHECK(key.has_key(FHEGPU_DECOMPRESSION_KEY));
  CHECK_FALSE(key.has_key(FHEGPU_SQUASHING_KEY));
  CHECK_FALSE(key.has_key(FHEGPU_SQUASHED_PACKING_KEY));
  CHECK(key.set().squashing.polynomial_size == 0);
  CHECK_THAT(refusal(FHEGPU_UNSUPPORTED,
                     [&] { return key.import_key(Context::host(), FHEGPU_SQUASHING_KEY); }),
             mentions("set.squashing.base_log: is 40"));
}

TEST_CASE("a file that is no server key of a known release says what it is", "[tfhe-rs]") {
  const std::string file = MadeUpKey{}.file();
  CHECK_THAT(key_refusal(FHEGPU_UNSUPPORTED, with(file, 4, 9U)),
             mentions("my.bin: ") && mentions("IntegerCompressedServerKey has version 9") &&
                 mentions("a newer release"));
  CHECK_THAT(key_refusal(FHEGPU_UNSUPPORTED, with(file, 20, 2U)),
             mentions("has variant 2") && mentions("a newer release"));
  CHECK_THAT(key_refusal(FHEGPU_UNSUPPORTED, with(file, 0, 1U)),
             mentions("older than TFHE-rs 1.0"));
  CHECK_THAT(key_refusal(FHEGPU_UNSUPPORTED, std::string(file).replace(8, 3, "0.6")),
             mentions("has version 0.6"));
  CHECK_THAT(key_refusal(FHEGPU_UNSUPPORTED, std::string(file).replace(11, 1, "\1")),
             mentions("disable_versioning()"));
  CHECK_THAT(key_refusal(FHEGPU_INVALID_ARGUMENT, MadeUpInteger{}.file()),
             mentions("has the type FheUint; expected CompressedServerKey"));
  CHECK_THAT(key_refusal(FHEGPU_INVALID_ARGUMENT, test::Bincode("ServerKey").bytes),
             mentions("make a CompressedServerKey"));
  CHECK_THAT(key_refusal(FHEGPU_INVALID_ARGUMENT, file.substr(200)), mentions("lacks the header"));
  CHECK_THAT(key_refusal(FHEGPU_INVALID_ARGUMENT, file + "xy"), mentions("has 2 more bytes"));
}

TEST_CASE("no length or shape in a server key is believed", "[tfhe-rs]") {
  // Eight times the second length is the true number of bytes, modulo 2^64.
  for (const std::uint64_t words : {UINT64_MAX, (std::uint64_t{1} << 61) + 256}) {
    CHECK_THAT(key_refusal(FHEGPU_INVALID_ARGUMENT, with(MadeUpKey{}.file(), 32, words)),
               mentions("the keyswitch key has " + std::to_string(words) + " items"));
  }
  CHECK_THAT(key_refusal(FHEGPU_INVALID_ARGUMENT, MadeUpKey{.bootstrap_ggsws = 5}.file()),
             mentions("bootstrap key calls for 16384 bytes, but it has 20480"));
  CHECK_THAT(key_refusal(FHEGPU_INVALID_ARGUMENT, MadeUpKey{.rand_ggsws = 5}.file()),
             mentions("the key of rand"));
  CHECK_THAT(key_refusal(FHEGPU_UNSUPPORTED, MadeUpKey{.polynomial_size = 128}.file()),
             mentions("polynomial_size: is 128"));
  CHECK_THAT(key_refusal(FHEGPU_UNSUPPORTED, MadeUpKey{.modulus_bits = 63}.file()),
             mentions("modulus is not 2^64"));
}

TEST_CASE("a file that is cut anywhere is called truncated", "[tfhe-rs]") {
  const std::string key = MadeUpKey{}.file();
  const std::string integer = MadeUpInteger{}.file();
  const auto says_truncated = [](const auto& read) {
    try {
      read();
    } catch (const Error& error) {
      return std::string_view(error.what()).find("is truncated") != std::string_view::npos;
    }
    return false;
  };
  size_t unnoticed = 0;
  // No stretch of fields between two keys' words is as short as this step.
  for (size_t size = 0; size < key.size(); size += size < 200 || size + 200 > key.size() ? 1 : 37) {
    unnoticed +=
        !says_truncated([&] { tfhe_rs::ServerKey::in_memory(std::span(key).first(size)); });
  }
  const fhegpu_parameter_set set = builtin_set("toy-tiny");
  for (size_t size = 0; size < integer.size(); ++size)
    unnoticed +=
        !says_truncated([&] { tfhe_rs::read_integer(set, std::span(integer).first(size)); });
  CHECK(unnoticed == 0);
}

TEST_CASE("a server key's path must be a file that stays whole", "[tfhe-rs]") {
  const test::TemporaryDirectory directory;
  const auto open = [&](const char* name) {
    return refusal(FHEGPU_INVALID_ARGUMENT,
                   [&] { return tfhe_rs::ServerKey(directory.path() / name); });
  };
  CHECK_THAT(open("absent"), mentions("absent: cannot be read"));
  CHECK_THAT(open("."), mentions("is not a regular file"));
  REQUIRE(mkfifo((directory.path() / "pipe").c_str(), S_IRWXU) == 0);
  CHECK_THAT(open("pipe"), mentions("is not a regular file"));

  const auto path = directory.write("key.bin", MadeUpKey{}.file());
  const tfhe_rs::ServerKey key(path);
  std::filesystem::resize_file(path, 4096);
  CHECK_THAT(refusal(FHEGPU_INVALID_ARGUMENT,
                     [&] { return key.import_key(Context::host(), FHEGPU_BOOTSTRAP_KEY); }),
             mentions("key.bin: was truncated after it was opened"));
}

TEST_CASE("an integer is read with its tag, unless a circuit may not take a block", "[tfhe-rs]") {
  const auto integer = tfhe_rs::read_integer(builtin_set("toy-tiny"), MadeUpInteger{}.file());
  CHECK(integer.type == FHEGPU_TFHE_RS_UINT);
  CHECK(integer.blocks == 2);
  CHECK(integer.tag == "a tag");
  std::vector<Word> words(2 * 257);
  std::iota(words.begin(), words.end(), 1);
  CHECK(integer.words == words);

  CHECK_THAT(integer_refusal(MadeUpInteger{.degree = 2}.file()), mentions("block 1 has degree 2"));
  CHECK_THAT(integer_refusal(MadeUpInteger{.noise_level = 2}.file()),
             mentions("block 1 has noise level 2"));
  CHECK_THAT(integer_refusal(MadeUpInteger{.lwe_size = 256}.file()),
             mentions("LWE size 256, but the set's is 257"));
  CHECK_THAT(integer_refusal(MadeUpInteger{.message_modulus = 4}.file()),
             mentions("message modulus 4"));
  CHECK_THAT(integer_refusal(MadeUpInteger{.carry_modulus = 4}.file()),
             mentions("carry modulus 4"));
  CHECK_THAT(integer_refusal(MadeUpInteger{.pbs_order = 1}.file()), mentions("BootstrapKeyswitch"));
  CHECK_THAT(integer_refusal(MadeUpInteger{.modulus_bits = 63}.file()),
             mentions("another ciphertext modulus"));
  CHECK_THAT(integer_refusal(with(MadeUpInteger{}.file(), 12, Word{0})), mentions("no blocks"));
  CHECK_THAT(integer_refusal(with(MadeUpInteger{}.file(), 12, Word{1} << 60)),
             mentions("a length"));
  CHECK_THAT(integer_refusal(with(MadeUpInteger{}.file(), 0, 3U), FHEGPU_UNSUPPORTED),
             mentions("FheUint has version 3"));
  CHECK_THAT(integer_refusal(test::Bincode("CompressedFheUint").bytes),
             mentions("expected FheUint or FheInt or FheBool") && mentions("decompress()"));
}

TEST_CASE("a boolean whose block may hold more than 1 is refused", "[tfhe-rs]") {
  const fhegpu_parameter_set set = builtin_set("toy");
  const auto bytes = tfhe_rs::write_integer(set, {FHEGPU_TFHE_RS_BOOL, 1, std::vector<Word>(257)});
  const std::string file(bytes.begin(), bytes.end());
  CHECK(tfhe_rs::read_integer(set, file).type == FHEGPU_TFHE_RS_BOOL);
  // The degree follows five versions, the LWE, its modulus and one more version.
  const std::string wider = with(file, 20 + 8 * 258 + 28 + 4, Word{3});
  CHECK_THAT(refusal(FHEGPU_INVALID_ARGUMENT, [&] { tfhe_rs::read_integer(set, wider); }),
             mentions("has degree 3, but a circuit takes at most 1"));
}

TEST_CASE("the calls for integers write nothing past a caller's arrays", "[tfhe-rs]") {
  const fhegpu_parameter_set set = builtin_set("toy-tiny");
  const std::string file = MadeUpInteger{}.file();
  fhegpu_tfhe_rs_integer integer{sizeof(integer), FHEGPU_TFHE_RS_UINT, 0, 0, nullptr, 0};
  std::vector<Word> words(2 * 257);
  const auto read = [&](size_t capacity) {
    return fhegpu_tfhe_rs_read_integer(&set, file.data(), file.size(), &integer, words.data(),
                                       capacity);
  };
  CHECK_THAT(read(513).message, mentions("word_capacity: is 513, but the file has 514"));
  CHECK(words == std::vector<Word>(514));
  REQUIRE(read(514).code == FHEGPU_OK);

  std::string written(100, 'x');
  size_t bytes = 0;
  const auto write = [&] {
    return fhegpu_tfhe_rs_write_integer(&set, &integer, words.data(), written.data(), 100, &bytes);
  };
  CHECK_THAT(write().message, mentions("file_capacity: is 100"));
  CHECK(written == std::string(100, 'x'));
  integer.blocks = 3;
  CHECK_THAT(write().message, mentions("integer.word_count: is 514; expected 3 blocks"));
  integer.type = FHEGPU_TFHE_RS_BOOL;
  CHECK_THAT(write().message, mentions("a boolean is one block"));
}

TEST_CASE("seeded mutations of a server key and an integer are read or refused", "[tfhe-rs]") {
  std::mt19937_64 random(1);
  const std::string outline = test::outline_of(MadeUpKey{.xof_seed = "a seed's bytes"}.file());
  const std::string integer = MadeUpInteger{.lwe_size = 5, .pbs_order = 1}.file();
  constexpr size_t kTrials = 10000;
  size_t keys = 0;
  size_t integers = 0;
  for (size_t trial = 0; trial < kTrials; ++trial) {
    keys += test::try_server_key(test::mutated(outline, random));
    integers += test::try_integer(test::mutated(integer, random));
  }
  // Both outcomes must occur, or the mutations reach too little.
  CHECK((keys > 0 && keys < kTrials));
  CHECK((integers > 0 && integers < kTrials));
}

TEST_CASE("params takes a server key, and says what it assumes or leaves out", "[tfhe-rs]") {
  const test::TemporaryDirectory directory;
  const auto params = [&](const std::string& name, const std::string& file) {
    return test::fhegpu("params --json - " + harness::shell_word(directory.write(name, file)));
  };
  const std::string file = MadeUpKey{.squashing_base_log = 40}.file();
  const test::Outcome outcome = params("any name", file);
  REQUIRE(outcome.exit_code == 0);
  CHECK_THAT(outcome.err, mentions("states no noise") && mentions("assuming LWE noise TUniform") &&
                              mentions("GLWE noise TUniform(0)") &&
                              mentions("the set is read without this companion"));
  CHECK(params("again.json", outcome.out).out == outcome.out);
  CHECK(params("text.bin", outcome.out).out == outcome.out);

  for (const auto& [contents, cause] : {std::pair{file.substr(0, 5000), "is truncated"},
                                        {"", "is truncated"},
                                        {file.substr(200), "lacks the header"},
                                        {with(file, 4, 9U), "a newer release"},
                                        {MadeUpInteger{}.file(), "has the type FheUint"}}) {
    const test::Outcome refused = params("key.bin", contents);
    CHECK(refused.exit_code == 2);
    CHECK_THAT(refused.err, mentions("key.bin: ") && mentions(cause));
  }
}

}  // namespace fhegpu
