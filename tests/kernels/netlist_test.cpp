// The readers of netlists, and the merging of their gates into lookups, in the clear.

#include <random>

#include <fmt/format.h>

#include "app/checks/circuits.hpp"
#include "kernels/circuit/mapping.hpp"
#include "kernels/core/error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {
namespace {

using Bits = std::vector<Word>;

constexpr circuit::Limits kLimits{4, 16, 5, true};

circuit::Netlist parsed(std::string_view text) { return circuit::parse_netlist("file", text); }

Bits bits_of(Word number, size_t count) {
  Bits bits(count);
  for (size_t i = 0; i < count; ++i) bits[i] = (number >> i % kWordBits) % 2;
  return bits;
}

/// Returns the outputs of a netlist's gates, after it has checked that its lookups give the same.
Bits outputs_of(const circuit::Netlist& netlist, const Bits& inputs,
                const circuit::Limits& limits = kLimits) {
  const Bits outputs = checks::outputs_of(netlist, inputs);
  REQUIRE(
      checks::ClearRun(circuit::build(netlist, limits), limits.plaintext_modulus, inputs).outputs ==
      outputs);
  return outputs;
}

std::string with_crlf(const std::string& text) {
  std::string result;
  for (const char c : text) result += c == '\n' ? std::string("\r\n") : std::string(1, c);
  return result;
}

}  // namespace

TEST_CASE("Bristol Fashion is read as people have it", "[netlist]") {
  const std::string adder = test::read_text("tests/data/netlists/adder.txt");
  const circuit::Netlist netlist = parsed("\xef\xbb\xbf" + with_crlf(adder));
  for (Word both = 0; both < 256; ++both)
    CHECK(outputs_of(netlist, bits_of(both, 8)) == bits_of(both % 16 + both / 16, 5));

  const circuit::Netlist others = parsed(
      "6 11\n1 4\n2 3 4\n\n1 1 4 6 INV\n4 2 0 1 \\\n 2 3 4 5 MAND\n1 1 1 7 EQ\n1 1 0 8 EQ\n"
      "1 1 3 9 EQW\n\t1 1 9 10 NOT");
  CHECK(outputs_of(others, {1, 1, 1, 0}) == Bits{1, 0, 0, 1, 0, 0, 1});
  CHECK(outputs_of(others, {0, 1, 1, 1}) == Bits{0, 1, 1, 1, 0, 1, 0});
  CHECK(outputs_of(parsed("0 2\n1 2\n1 1\n"), {0, 1}) == Bits{1});
}

TEST_CASE("BLIF is read as people have it", "[netlist]") {
  const circuit::Netlist netlist =
      parsed(with_crlf(test::read_text("tests/data/netlists/corners.blif")));
  CHECK(netlist.output_ports[1].name == "chosen");
  for (Word all = 0; all < 8; ++all) {
    const Bits in = bits_of(all, 3);
    const Word chosen = in[0] == 1 ? in[1] : in[2];
    CHECK(outputs_of(netlist, in) == Bits{1 - chosen * in[2], chosen, 0, 1, in[1]});
  }
}

TEST_CASE("a mistake in a netlist is an error with its line", "[netlist]") {
  const std::string bristol = "2 4\n1 2\n1 1\n";
  const std::string blif = ".model m\n.inputs a b\n.outputs y\n";
  const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
      {"# nothing\n", "line 1: expected Bristol Fashion or BLIF"},
      {bristol + "2 1 0 3 2 AND\n2 1 0 2 3 XOR\n", "line 4: the gate is part of a cycle"},
      {bristol + "2 1 0 2 2 AND\n2 1 0 1 3 XOR\n", "line 4: the gate is part of a cycle"},
      {"1 4\n1 2\n1 1\n\n2 1 0 2 3 AND\n", "line 5: wire 2 is undriven"},
      {"1 4\n1 2\n1 1\n2 1 0 1 2 AND\n", "line 3: wire 3 is undriven"},
      {bristol + "2 1 0 1 3 AND\n", "line 1: declares 2 gates, but the file has 1"},
      {bristol + "2 1 0 1 3 AND\n2 1 0 1 3 XOR\n",
       "line 5: wire 3 is driven twice, first on line 4"},
      {bristol + "2 1 0 1 1 AND\n", "line 4: wire 1 is driven twice"},
      {bristol + "2 1 0 4 3 AND\n", "line 4: expected a wire from 0 to 3, but found \"4\""},
      {bristol + "2 1 0 3 AND\n", "line 4: expected 3 wires"},
      {bristol + "2 1 0 1 3 INV\n", "line 4: INV cannot have 2 inputs"},
      {bristol + "2 1 0 1 3 \x1bNAND\n", "line 4: expected XOR, AND, INV, NOT, EQ, EQW or MAND"},
      {"1 3\n1 1 1\n\n2 1 0 1 2 AND\n", "line 2: declares 1 inputs, but gives the widths of 2"},
      {"1 3\n1 4\n1 1\n", "line 2: the inputs have 4 bits, but there are 3 wires"},
      {"1 100000000\n1 2\n1 1\n", "line 1: declares 100000000 wires"},
      {"999999999999 3\n", "line 1: expected the number of gates from 0 to 134217728"},
      {blif + ".latch a y re b 0\n", "line 4: a latch"},
      {blif + ".subckt $_SDFF_PP0_ C=a D=b Q=y\n", "line 4: the cell \"$_SDFF_PP0_\""},
      {blif + ".names a c y\n11 1\n", "line 4: wire \"c\" is undriven"},
      {blif + ".end\n", "line 3: wire \"y\" is undriven"},
      {blif + ".names a y y\n11 1\n", "line 4: the gate is part of a cycle"},
      {blif + ".names a \\\n b y\n1 1\n", "line 6: expected a 0, 1 or - for each of the gate's 2"},
      {blif + ".names a b y\n11 1\n00 0\n", "line 6: the rows of one gate"},
      {blif + ".names b a\n1 1\n", "line 4: wire \"a\" is driven twice, first on line 2"},
      {blif + ".exdc\n", "line 4: expected .inputs"},
      {".model m\n.inputs a\n.end\n", "line 3: the netlist has no outputs"},
  }));
  CHECK_THROWS_WITH(parsed(text), mentions("file, " + message));
}

TEST_CASE("merged gates compute what random covers do, within any set's limits", "[netlist]") {
  const bool has_gates = GENERATE(false, true);
  const circuit::Limits limits = has_gates ? circuit::Limits{2, 4, 3, false}
                                           : GENERATE(circuit::Limits{2, 4, 3, true}, kLimits,
                                                      circuit::Limits{8, 64, 9, false});
  const Word false_value = has_gates ? 7 : 0;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  constexpr size_t kInputs = 6;
  for (int trial = 0; trial < 40; ++trial) {
    // A wire's values for all 64 inputs are the bits of one word.
    std::vector<Word> wires{0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0,
                            0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000};
    std::string gates;
    while (wires.size() < 60) {
      std::vector<size_t> reads(1 + random() % 3);
      std::string text = ".names";
      for (size_t& read : reads) {
        read = wires.size() - 1 - random() % std::min<size_t>(wires.size(), 9);
        text += fmt::format(" {}", read);
      }
      text += fmt::format(" {}\n", wires.size());
      // Half of the gates are XORs, which keep the wires from becoming constant.
      const Word table = random() % 2 == 0 ? 0x96 : random();
      Word wire = 0;
      for (size_t row = 0; row < size_t{1} << reads.size(); ++row) {
        if ((table >> row) % 2 == 0) continue;
        Word matches = ~Word{0};
        for (size_t i = 0; i < reads.size(); ++i) {
          matches &= (row >> i) % 2 == 1 ? wires[reads[i]] : ~wires[reads[i]];
          text += (row >> i) % 2 == 1 ? '1' : '0';
        }
        wire |= matches;
        text += " 1\n";
      }
      wires.push_back(wire);
      gates.insert(0, text);
    }
    const circuit::Circuit circuit =
        circuit::build(parsed(".inputs 0 1 2 3 4 5\n.outputs 56 57 58 59\n" + gates), limits,
                       has_gates ? circuit::Encoding::kGates : circuit::Encoding::kIntegers);
    std::vector<Word> found(4);
    for (Word all = 0; all < kWordBits; ++all) {
      Bits inputs = bits_of(all, kInputs);
      std::ranges::replace(inputs, 0, false_value);
      const checks::ClearRun run(circuit, limits.plaintext_modulus, inputs);
      for (size_t i = 0; i < found.size(); ++i)
        found[i] += (run.outputs[i] == false_value ? 0 : run.outputs[i]) << all;
    }
    CHECK(found == std::vector(wires.end() - 4, wires.end()));
  }
}

TEST_CASE("a chain of a million gates is read and merged", "[netlist]") {
  constexpr size_t kGates = 1'000'000;
  std::string text = fmt::format("{} {}\n1 64\n1 1\n", kGates, kGates + 64);
  const Bits inputs = bits_of(0x9e3779b97f4a7c15, 64);
  // The last gate comes first, so no gate's operand is known when it is read.
  for (size_t gate = kGates; gate-- > 0;)
    text += fmt::format("2 1 {} {} {} XOR\n", gate + 63, gate % 61, gate + 64);
  Word parity = inputs[63];
  for (size_t gate = 0; gate < kGates; ++gate) parity ^= inputs[gate % 61];
  const circuit::Circuit circuit = circuit::build(parsed(text), kLimits);
  CHECK(checks::ClearRun(circuit, 16, inputs).outputs == Bits{parity});
  // A noise level of 5 has room for the parity so far and four more bits.
  CHECK(circuit.bootstraps() == kGates / 4);
}

TEST_CASE("a damaged netlist is refused with a line, or is merged rightly", "[netlist]") {
  const std::string original = test::read_text(
      GENERATE("tests/data/netlists/adder.txt", "tests/data/netlists/corners.blif"));
  constexpr std::string_view kLetters = "0123456789 \n\n\\#.-abX";
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  size_t accepted = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = original;
    for (Word edits = 1 + random() % 3; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 3, random() % 2,
                   kLetters[random() % kLetters.size()]);
    }
    try {
      const circuit::Netlist netlist = parsed(text);
      outputs_of(netlist, bits_of(random(), netlist.input_bits));
      ++accepted;
    } catch (const kernels::InvalidArgument& error) {
      REQUIRE_THAT(error.what(), mentions("file, line "));
    }
  }
  CHECK(accepted > 100);
}

}  // namespace fhegpu
