// Tests `batch write` and `batch check`: with the manual's own numpy and Verilog programs, and with
// the cpu backend's outputs for every operation.

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/backends/backend.hpp"
#include "app/cli/case_list.hpp"
#include "app/io/text.hpp"
#include "app/ops/operations.hpp"
#include "app/vectors/hex_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

/// A folder that `batch write` has filled.
class Folder {
 public:
  explicit Folder(const std::string& options, const std::string& conventions = "{}") {
    const auto file = directory_.write("design.json", conventions);
    const test::Outcome outcome =
        write(fmt::format("{} --conventions {}", options, harness::shell_word(file)));
    INFO(outcome.err);
    REQUIRE(outcome.exit_code == 0);
  }

  [[nodiscard]] test::Outcome write(const std::string& options) const {
    return test::fhegpu(fmt::format("batch write {} {}", word(), options));
  }
  [[nodiscard]] test::Outcome check(const std::string& options = {}) const {
    return test::fhegpu(fmt::format("batch check {} {}", word(), options));
  }
  [[nodiscard]] test::Outcome check_outputs(const std::string& text) const {
    put("outputs.hex", text);
    return check();
  }
  [[nodiscard]] test::Outcome shell(const std::string& command) const {
    return test::shell(fmt::format("cd {} && {}", word(), command));
  }

  void put(const std::string& name, const std::string& text) const { directory_.write(name, text); }
  [[nodiscard]] std::string text(const std::string& name) const {
    return test::read_text(directory_.path() / name);
  }
  [[nodiscard]] nlohmann::json index() const { return nlohmann::json::parse(text("batch.json")); }
  [[nodiscard]] std::string word() const { return harness::shell_word(directory_.path()); }

 private:
  test::TemporaryDirectory directory_;
};

/// Returns the text of the outputs that a correct backend gives for the first case of `verify` with
/// these options.
std::string right_outputs(const std::string& options, const Folder& folder) {
  std::istringstream words(options);
  const cli::RunOptions parsed = cli::parse_run_options(
      harness::Purpose::kVerify, {std::istream_iterator<std::string>(words), {}});
  const bool on_reference = parsed.ops[0] == "keygen" || parsed.ops[0].ends_with("-product");
  const auto backend = backends::open_backend(on_reference ? "reference" : "cpu", {});
  // The cpu backend's traits give the inputs of an FFT, as a folder without conventions has them.
  const auto cases = cli::list_cases(parsed, params::load_parameter_sets(parsed.params),
                                     *backends::make_cpu_backend(), kDefaultSeed, nullptr);
  const auto subject = cases.cases.at(0).planned.make(kDefaultSeed);
  const auto job = backend->prepare(subject->task(), {});
  job->run();
  const std::vector<char> bytes = job->read_all<char>();
  return vectors::hex_text({bytes.data(), bytes.size()},
                           folder.index()["files"]["outputs.hex"]["word_bits"].get<size_t>() / 8);
}

/// Returns the manual's one block of code in a language.
std::string program_in(const std::string& language) {
  const std::string page = test::read_text("docs/reference/batches.md");
  const size_t start = page.find('\n', page.find("```" + language));
  return page.substr(start, page.find("```", start) - start);
}

std::string replaced(std::string text, const std::string& part, const std::string& other) {
  REQUIRE_THAT(text, mentions(part));
  return text.replace(text.find(part), part.size(), other);
}

const std::string kKeyswitch = "--op keyswitch --params toy --batch 2";

}  // namespace

TEST_CASE("every operation's right outputs pass as files and wrong ones fail", "[batch]") {
  const std::map<std::string, std::string> files_of{
      {"keygen --params toy", "inputs"},
      {"keyswitch --params toy", "inputs keyswitch_key"},
      {"keyswitch --params toy-bool --batch 5",
       "input_indices inputs keyswitch_key output_indices"},
      {"keybundle --params toy-mb2 --batch 1", "bootstrap_key inputs"},
      {"poly-product --params toy-bool", "inputs tables"},
      {"external-product --params toy-mb2", "ggsw inputs"},
      {"blind-rotate --params toy-drift", "bootstrap_key inputs table_indices tables"},
      {"pbs --params toy-drift", "bootstrap_key drift_key inputs table_indices tables"},
      {"pbs --params toy --kind many-lut", "bootstrap_key inputs table_indices tables"},
      {"ks-pbs --params toy", "bootstrap_key inputs keyswitch_key table_indices tables"},
      {"gates --params toy-bool --kind nand",
       "bootstrap_key inputs keyswitch_key table_indices tables"},
      {"rand --params toy --kind signed", "bootstrap_key inputs"},
      {"compress --params toy", "inputs packing_key"},
      {"decompress --params toy", "bootstrap_key inputs"},
      {"squash --params toy --batch 2", "inputs keyswitch_key squashing_key"},
      {"squash-compress --params toy --batch 2", "inputs packing_key"},
      {"circuit --params toy --kind add --bits 4", "bootstrap_key inputs keyswitch_key"},
      {"rng --kind philox-normal --element-bytes 8 --log-size 4", "inputs"},
      {"bit-reverse --element-bytes 16 --log-size 4", "inputs"}};
  std::set<std::string> covered;
  for (const auto& [selection, arrays] : files_of) {
    INFO(selection);
    const std::string options =
        "--op " + selection + (io::contains(selection, "--batch") ? "" : " --batch 16");
    const Folder folder(options);
    const nlohmann::json index = folder.index();
    covered.insert(index["case"]["op"].get<std::string>());

    std::vector<std::string> names;
    for (const auto& [name, file] : index["files"].items()) {
      if (name == "outputs.hex") continue;
      names.push_back(name.substr(0, name.find('.')));
      CHECK(folder.text(name).size() ==
            file["words"].get<size_t>() * (file["word_bits"].get<size_t>() / 4 + 1));
    }
    CHECK(fmt::to_string(fmt::join(names, " ")) == arrays);

    CHECK(folder.check().exit_code == 1);
    std::string outputs = right_outputs(options, folder);
    const test::Outcome right = folder.check_outputs(outputs);
    INFO(right.out << right.err);
    CHECK(right.exit_code == 0);
    char& top_digit = outputs[outputs.size() - outputs.find('\n') - 1];
    top_digit = top_digit < '4' || top_digit > 'b' ? '8' : '0';
    CHECK(folder.check_outputs(outputs).exit_code == 1);
  }
  CHECK(covered.size() == ops::kOperations.size());
}

TEST_CASE("the manual's numpy program passes and fails with a fault", "[batch]") {
  // Debian's numpy is for Debian's interpreter, which need not be the first on the PATH.
  if (test::shell("/usr/bin/python3 -c 'import numpy'").exit_code != 0) test::skip("no numpy");
  const Folder folder("--op external-product --params toy-mb2",
                      R"({"product": "exact", "bootstrap_digits": "unsigned"})");
  const auto run = [&](const std::string& program) {
    folder.put("design.py", program);
    const test::Outcome outcome = folder.shell("/usr/bin/python3 design.py");
    INFO(outcome.err);
    REQUIRE(outcome.exit_code == 0);
    return folder.check();
  };
  const test::Outcome right = run(program_in("python"));
  CHECK(right.exit_code == 0);
  CHECK_THAT(right.out, mentions("no error") && mentions("under bootstrap_digits=unsigned"));
  const test::Outcome truncating = run(replaced(program_in("python"), " + (1 << low - 1)", ""));
  CHECK(truncating.exit_code == 1);
  CHECK_THAT(truncating.out, mentions("external product: "));
}

TEST_CASE("the manual's Verilog bench passes and fails with a fault", "[batch]") {
  if (test::shell("command -v iverilog").exit_code != 0) test::skip("no Icarus Verilog");
  const Folder folder("--op poly-product --batch 4", R"({"product": "exact"})");
  const auto run = [&](const std::string& program) {
    folder.put("bench.v", program);
    const test::Outcome outcome = folder.shell("iverilog -o bench bench.v && vvp bench");
    CHECK_THAT(outcome.out + outcome.err, Catch::Matchers::Equals(""));
    return folder.check();
  };
  const std::string bench = program_in("verilog");
  CHECK(run(bench).exit_code == 0);
  const test::Outcome cyclic = run(replaced(bench, "sum = sum - ", "sum = sum + "));
  CHECK(cyclic.exit_code == 1);
  CHECK_THAT(cyclic.out, mentions("polynomial product: "));
  const test::Outcome unfinished = run(replaced(bench, "item < BATCH", "item < BATCH - 1"));
  CHECK(unfinished.exit_code == 1);
  CHECK_THAT(unfinished.out,
             mentions("256 of 1024 words are missing; the first is word 768, in row 3: line "));
}

TEST_CASE("outputs may be in any form that a simulator writes", "[batch]") {
  const Folder folder(kKeyswitch);
  const std::vector<std::string> words = io::lines_of(right_outputs(kKeyswitch, folder));
  std::string addressed = "/* backward\n */";
  std::string grouped = "\xEF\xBB\xBF// 0x00000000\r\n";
  for (size_t i = 0; i < words.size(); ++i) {
    addressed +=
        fmt::format("@{:x} {}// word\n", words.size() - 1 - i, words[words.size() - 1 - i]);
    grouped += io::upper_case(words[i]).insert(8, "_") + "\r\n\r\n";
  }
  for (const std::string& text : {addressed, grouped, fmt::format("0{}", fmt::join(words, "\t0"))})
    CHECK(folder.check_outputs(text).exit_code == 0);
}

TEST_CASE("a missing output is never a pass", "[batch]") {
  const Folder folder(kKeyswitch);
  const std::string right = right_outputs(kKeyswitch, folder);
  const std::string rest = right.substr(17);
  for (const auto& [text, says] : std::map<std::string, std::string>{
           {"", "22 of 22 words are missing"},
           {right.substr(0, right.size() - 17), "the first is word 21, in row 1"},
           {"@1\n" + rest, "1 of 22 words are missing; the first is word 0"},
           {"Z" + right.substr(1), "line 1 has \"Z"},
           {"0x" + right, "no prefix 0x"},
           {right + "@3 x", "the first is word 3"}}) {
    const test::Outcome outcome = folder.check_outputs(text);
    CHECK(outcome.exit_code == 1);
    CHECK_THAT(outcome.out, mentions(says));
  }
  const test::Outcome absent = folder.check("--outputs absent.hex --json -");
  CHECK(absent.exit_code == 1);
  CHECK(absent.json()["cases"][0]["reason"] == "output: absent.hex does not exist");
}

TEST_CASE("a batch too small to show a wrong output is no pass", "[batch]") {
  const std::string options = "--op gates --params toy-bool --kind nand --batch 1";
  const Folder folder(options);
  const test::Outcome outcome = folder.check_outputs(right_outputs(options, folder));
  CHECK(outcome.exit_code == 4);
  CHECK_THAT(outcome.out, mentions("needs a larger batch"));
}

TEST_CASE("a malformed file of outputs is refused with its line", "[batch]") {
  const Folder folder(kKeyswitch);
  const std::string right = right_outputs(kKeyswitch, folder);
  for (const auto& [text, says] : std::map<std::string, std::string>{
           {right + "0\n", "line 23: a word past the 22 of the array"},
           {"@ffffffffffffffff 0", "line 1: a word past"},
           {"0\n10000000000000000", "line 2: \"10000000000000000\" has more than 64 bits"},
           {"1,2", "line 1: found \"1,2\""},
           {"-5", "line 1: found \"-5\""},
           {"@", "line 1: found"},
           {"@x", "is no address"},
           {"\n/* 1", "line 2: a comment that never ends"},
           {std::string(2 << 20, ' '), "larger than the limit"}}) {
    const test::Outcome outcome = folder.check_outputs(text);
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.err, mentions("outputs.hex: ") && mentions(says));
  }
}

TEST_CASE("a design's precision is found and can be declared afterwards", "[batch]") {
  const std::string options = "--op poly-product --params toy --batch 16";
  const Folder folder(options);
  std::string outputs = right_outputs(options, folder);
  for (size_t i = 0; i < outputs.size(); i += 17) outputs.replace(i + 4, 12, "800000000000");
  const test::Outcome undeclared = folder.check_outputs(outputs);
  CHECK(undeclared.exit_code == 1);
  CHECK_THAT(undeclared.out, mentions("declare precision_bits as 42"));

  nlohmann::json index = folder.index();
  index["conventions"]["precision_bits"] = 42;
  folder.put("batch.json", index.dump());
  const test::Outcome declared = folder.check("--json -");
  CHECK(declared.json()["context"]["declarations"]["precision_bits"] == 42);
  CHECK_THAT(declared.err, mentions("judged under precision_bits=42"));
}

TEST_CASE("a batch's index is checked like any other input", "[batch]") {
  const Folder folder(kKeyswitch);
  const nlohmann::json index = folder.index();
  for (const auto& [patch, says] : std::map<std::string, std::string>{
           {R"({"seed": "7"})", "inputs_sha256: this case now has other inputs"},
           {R"({"format": 2})", "a later format needs a later fhegpu"},
           {R"({"case": {"batch": 99999999}})", "case: --batch"},
           {R"({"case": {"backend": "./libother.so"}})", "case.backend"},
           {R"({"conventions": {"precision_bits": 65}})", "conventions.precision_bits"}}) {
    nlohmann::json edited = index;
    edited.merge_patch(nlohmann::json::parse(patch));
    folder.put("batch.json", edited.dump());
    const test::Outcome outcome = folder.check();
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.err, mentions("batch.json: ") && mentions(says));
  }
}

TEST_CASE("the inputs that earlier versions wrote are still drawn", "[batch]") {
  // If one of these digests changes, the folders that users have written can no longer be checked.
  for (const auto& [op, start] :
       std::map<std::string, std::string>{{"keyswitch", "ed655d04b555890f"},
                                          {"pbs", "99cd3830d0f56fa8"},
                                          {"poly-product", "082f103e4f54ab45"},
                                          {"external-product", "9191fd70175b4be9"}}) {
    CHECK(Folder("--op " + op).index()["inputs_sha256"].get<std::string>().substr(0, 16) == start);
  }
}

TEST_CASE("a batch is replaced only with force and keeps the user's outputs", "[batch]") {
  const Folder folder(kKeyswitch);
  const std::string inputs = folder.text("inputs.hex");
  const std::string outputs = right_outputs(kKeyswitch, folder);
  folder.put("outputs.hex", outputs);
  for (const auto& [options, says] : std::map<std::string, std::string>{
           {"--op pbs", "--force replaces the batch"},
           {"--op pbs --force --batch 2,4", "give one --batch"},
           {"--op pbs --force --params all", "pick one with --only"},
           {"--op pbs --force --kind soak", "takes many calls"},
           {"--op bit-reverse --force --log-size 30", "at most 64 MiB"}}) {
    const test::Outcome outcome = folder.write(options);
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.err, mentions(says));
  }
  CHECK(folder.check("--json " + folder.word() + "/outputs.hex").exit_code == 2);
  CHECK(folder.text("inputs.hex") == inputs);

  CHECK(folder.write(kKeyswitch + " --seed 7 --force").exit_code == 0);
  CHECK(folder.text("outputs.hex") == outputs);
  CHECK(folder.check().exit_code == 1);
  CHECK(folder.write("--op poly-product --force").exit_code == 0);
  CHECK(folder.shell("test -e keyswitch_key.hex").exit_code == 1);

  REQUIRE(folder.shell("rm batch.json").exit_code == 0);
  folder.put("ggsw.hex", "mine");
  CHECK(folder.write(kKeyswitch + " --force").exit_code == 0);
  CHECK(folder.text("ggsw.hex") == "mine");
  CHECK(folder.check("--outputs other.hex --json " + folder.word() + "/outputs.hex").exit_code ==
        2);
}

TEST_CASE("a circuit's batch is judged by its outputs and keeps its netlist", "[batch]") {
  const test::TemporaryDirectory directory;
  const std::string netlist = "1 3\n2 1 1\n1 1\n2 1 0 1 2 XOR\n";
  const auto file = directory.write("xor.txt", netlist);
  const Folder folder("--op circuit --circuit " + harness::shell_word(file));
  CHECK(folder.check("--json " + harness::shell_word(file)).exit_code == 2);
  CHECK(test::read_text(file) == netlist);

  std::string zeros;
  const size_t words = folder.index()["files"]["outputs.hex"]["words"];
  for (size_t word = 0; word < words; ++word) zeros += "0\n";
  const test::Outcome outcome = folder.check_outputs(zeros);
  CHECK(outcome.exit_code == 1);
  CHECK_THAT(outcome.out, mentions("got 0x0000000000000000") && !mentions("round 1 of"));
}

}  // namespace fhegpu
