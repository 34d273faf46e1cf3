// The public builder of circuits, on the host.

#include <cmath>

#include "app/backends/library_terms.hpp"
#include "app/noise/formulas.hpp"
#include "tests/support/built_circuits.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

using Values = std::vector<std::int64_t>;

std::int64_t square(std::int64_t x) { return x * x % 13; }

fhegpu_circuit_size size_of(const Builder& builder) {
  return BuiltCircuitPlan(Context::host(), builder, 1).size();
}

}  // namespace

TEST_CASE("a circuit of signed sums and tables runs under either key, and with groups",
          "[builder]") {
  const test::CircuitRunner runner(Context::host(), GENERATE("toy", "toy-small-key", "toy-mb3"));
  Builder builder = runner.builder();
  const Wire a = builder.input("a", -2, 1);
  const Wire b = builder.input("b", 0, 3);
  const Wire neuron = (2 * a - b + 3).lookup([](std::int64_t x) { return x > 0 ? x : 0; });
  // An input may be declared after a lookup.
  const Wire c = builder.input("c", 5, 6);
  builder.output({(neuron + c).lookup(square), 7 - b, builder.constant(9), -a + 1});
  CHECK(runner.outputs_of(builder, {1, 0, 6, -2, 3, 5}, 2) ==
        Values{square(11), 7, 9, 0, square(5), 4, 9, 3});
  CHECK(size_of(builder).bootstraps == 2);
}

TEST_CASE("a sum is an output without a bootstrap if its noise is allowed", "[builder]") {
  const test::CircuitRunner runner(Context::host());
  Builder builder = runner.builder();
  const Wire a = builder.input("a", 0, 3);
  const Wire sum = 2 * a + builder.input("b", 0, 3, 2);
  CHECK(sum.bounds().noise_level == 4);
  builder.output(sum, 4);
  CHECK(size_of(builder).rounds == 0);
  CHECK(runner.outputs_of(builder, {3, 2}) == Values{8});
  builder.output(sum, 3);
  CHECK(size_of(builder).bootstraps == 1);
  CHECK(runner.outputs_of(builder, {3, 2}) == Values{8, 8});
  builder.output(-a);
  CHECK(runner.outputs_of(builder, {3, 2}).back() == 32 - 3);
}

TEST_CASE("lookups are folded, shared, composed and dropped", "[builder]") {
  const test::CircuitRunner runner(Context::host());
  Builder builder = runner.builder();
  const Wire a = builder.input("a", 0, 15);
  builder.output(builder.constant(5).lookup(square));
  builder.output(a.lookup([](std::int64_t x) { return 15 - x; }));
  CHECK(size_of(builder).bootstraps == 0);
  builder.output({a.lookup(square).lookup(square), (a.lookup(square) + 13).lookup(square)});
  CHECK(size_of(builder).bootstraps == 1);
  CHECK(runner.outputs_of(builder, {6}) == Values{12, 9, square(10), square(10)});
}

TEST_CASE("operations on integers compose, and share their rounds", "[builder]") {
  const test::CircuitRunner runner(Context::host());
  Builder builder = runner.builder();
  const Wires a = builder.input_integer("a", 64);
  const Wires b = builder.input_integer("b", 64);
  builder.output(builder.apply(FHEGPU_ADD, 64, {a, b}));
  builder.output(builder.apply(FHEGPU_LESS, 64, {a, b}));
  CHECK(size_of(builder).rounds == 4);

  Builder narrow = runner.builder();
  const Wires x = narrow.input_integer("x", 7);
  const Wires y = narrow.input_integer("y", 7);
  const Wires larger = narrow.apply(FHEGPU_SELECT, 7, {y, x, narrow.apply(FHEGPU_LESS, 7, {x, y})});
  narrow.output(narrow.apply(FHEGPU_MUL, 7, {larger, narrow.constant_integer(11, 7)}));
  // In base 4, x is 27 and y is 70, and 770 modulo 128 is 2.
  CHECK(runner.outputs_of(narrow, {3, 2, 1, 0, 2, 1, 0, 1}) == Values{2, 0, 0, 0});
}

TEST_CASE("a refusal names the user's wire, and changes nothing", "[builder]") {
  Builder builder(builtin_set("2_2"));
  const Wire a = builder.input("price", 0, 3);
  const Wire b = builder.input("tax", 0, 3);
  const Wire bit = builder.input("flag", 0, 1);
  CHECK_THROWS_WITH((4 * a + b + bit).named("total").lookup(square),
                    mentions("wire \"total\" is from 0 to 16") && mentions("17 values"));
  CHECK_THROWS_WITH((3 * a - 3 * bit).lookup(square),
                    mentions("3 * price + -3 * flag") && mentions("noise level 6"));
  CHECK_THROWS_WITH(builder.output((20 * a).named("wide"), 5), mentions("\"wide\""));
  CHECK_THROWS_WITH(builder.apply(FHEGPU_ADD, 2, {{a}, {(a + b).named("carrying")}}),
                    mentions("operands[1]: wire \"carrying\" is from 0 to 6; expected 0 to 3"));
  CHECK_THROWS_WITH(builder.apply(FHEGPU_ADD, 4, {{a}, {b}}), mentions("the operation takes 4"));
  CHECK_THROWS_WITH(builder.input("huge", 0, 32), mentions("input \"huge\""));
  CHECK_THROWS_WITH(builder.input("noisy", 0, 1, 6), mentions("noise_level: is 6"));
  CHECK_THROWS_WITH(a * (1 << 20) * (1 << 20), mentions("past 2^30"));
  CHECK_THROWS_WITH(a + INT64_MIN, mentions("constant: has"));
  CHECK_THROWS_WITH(a + Builder(builtin_set("2_2")).input("other", 0, 1),
                    mentions("not of this builder"));
  CHECK_THROWS_WITH(size_of(builder), mentions("has no outputs"));
  fhegpu_parameter_set short_words = builtin_set("bool");
  short_words.carry_modulus = 4;
  CHECK_THROWS_WITH(Builder(short_words), mentions("64-bit torus"));

  fhegpu_wire wire = 0;
  const std::array<std::int64_t, 3> table{1, 0, 1};
  CHECK_THAT(fhegpu_builder_lookup(builder.get(), a.get(), 0, table.data(), 3, &wire).message,
             mentions("values: has none for 3, but wire \"price\""));
  CHECK(fhegpu_builder_sum(nullptr, nullptr, 0, 0, &wire).code == FHEGPU_INVALID_ARGUMENT);
  CHECK(fhegpu_builder_sum(builder.get(), nullptr, 1, 0, &wire).code == FHEGPU_INVALID_ARGUMENT);

  builder.output(a);
  CHECK(size_of(builder).input_blocks == 3);
  CHECK(size_of(builder).output_blocks == 1);
}

TEST_CASE("a boolean set has gates, and refuses all else", "[builder]") {
  const test::CircuitRunner runner(Context::host(), "toy-bool");
  Builder builder = runner.builder();
  const Wires x = builder.input_integer("x", 3);
  const Wire sum = (x[0] + x[1] + x[2]).named("sum");
  const Wire majority = sum.lookup([](std::int64_t ones) { return ones >= 2; });
  builder.output({sum.lookup([](std::int64_t ones) { return ones % 2; }), majority,
                  (majority - x[0]).lookup([](std::int64_t d) { return d > 0; }), 1 - x[1],
                  builder.constant(0)});
  const auto eighths = [](Values bits) {
    for (std::int64_t& bit : bits) bit = bit == 1 ? 1 : 7;
    return bits;
  };
  for (std::int64_t all = 0; all < 8; ++all) {
    const Values bits{all % 2, all / 2 % 2, all / 4};
    const std::int64_t ones = bits[0] + bits[1] + bits[2];
    CHECK(runner.outputs_of(builder, eighths(bits)) ==
          eighths({ones % 2, ones / 2, all == 6 ? 1 : 0, 1 - bits[1], 0}));
  }
  CHECK_THROWS_WITH(sum.lookup([](std::int64_t ones) { return ones == 3; }),
                    mentions("wire \"sum\"") && mentions("no gate"));
  CHECK_THROWS_WITH(builder.output(sum, 3), mentions("holds 0 or 1"));
  CHECK_THROWS_WITH(builder.input("sign", -1, 0), mentions("holds 0 or 1"));
  CHECK_THROWS_WITH(builder.apply(FHEGPU_ADD, 3, {x, x}), mentions("64-bit torus"));
}

TEST_CASE("a plan bounds the failure probability of its whole circuit", "[builder]") {
  fhegpu_parameter_set set = builtin_set("2_2");
  const double of_one = noise::log2_failure_probability(test::set_named("2_2"));
  const auto of_addition = [&](double given) {
    return fhegpu_plan_log2_failure_probability(
        CircuitPlan(Context::host(), set, 5, {0, FHEGPU_ADD, 64, 0}).get(), given);
  };
  // The library's table rounds up to a tenth.
  CHECK(std::abs(of_addition(0) - (of_one + std::log2(91) + 0.05)) <= 0.05);
  set.centered_modulus_switch = 0;
  CHECK(of_addition(0) == 0);
  CHECK(of_addition(-40) == std::log2(91) - 40);
}

TEST_CASE("a circuit's scratch grows neither with its batch nor with its depth", "[builder]") {
  const Context host = Context::host();
  const auto of_products = [&](size_t count) {
    return CircuitPlan(host, builtin_set("2_2"), count, {0, FHEGPU_MUL, 64, 0}).scratch_bytes();
  };
  CHECK(of_products(2048) < size_t{400} << 20);
  CHECK(of_products(1 << 20) <= of_products(2048) * 9 / 8);

  const auto of_chain = [&](int length) {
    Builder builder(builtin_set("2_2"));
    const Wire step = builder.input("step", 0, 3);
    Wire last = builder.input("start", 0, 12);
    for (int i = 0; i < length; ++i) last = (last + step).lookup(square);
    builder.output(last);
    return BuiltCircuitPlan(host, builder, 3).scratch_bytes();
  };
  CHECK(of_chain(1000) == of_chain(1));
}

TEST_CASE("a circuit runs in chunks, wherever its outputs lie", "[builder]") {
  test::check_chunks_in_place(Context::host(), GENERATE("toy", "toy-small-key"));
}

TEST_CASE("a netlist is a function in the builder, and folds constant inputs", "[builder]") {
  const test::CircuitRunner runner(Context::host());
  const Netlist adder("tests/data/netlists/adder.txt");
  CHECK(adder.inputs().size() == 2);
  CHECK(adder.inputs()[1].name == std::string("in1"));
  CHECK(adder.outputs()[0].bits == 5);

  Builder builder = runner.builder();
  const Wires bits = builder.inputs_of(adder);
  builder.output(builder.apply(adder, bits));
  // From the lowest bit up, these are 11 and 7, whose sum is 18.
  const Values inputs{1, 1, 0, 1, 1, 1, 1, 0};
  CHECK(runner.outputs_of(builder, inputs) == Values{0, 1, 0, 0, 1});
  // Each full adder is one many-LUT.
  CHECK(size_of(builder).bootstraps == 4);

  Wires plus_zero = bits;
  std::fill(plus_zero.begin() + 4, plus_zero.end(), builder.constant(0));
  builder.output(builder.apply(adder, plus_zero));
  CHECK(size_of(builder).bootstraps == 4);
  CHECK(runner.outputs_of(builder, inputs) == Values{0, 1, 0, 0, 1, 1, 1, 0, 1, 0});

  plus_zero[2] = (bits[0] + bits[1]).named("two");
  CHECK_THROWS_WITH(builder.apply(adder, plus_zero), mentions("inputs[2]: wire \"two\""));
  CHECK_THROWS_WITH(builder.apply(adder, Wires{}), mentions("the netlist takes 8"));
  CHECK_THROWS_WITH(Netlist("tests/data/netlists"), mentions("cannot be read"));
  CHECK_THROWS_WITH(Netlist::parse(".latch a b", "mine"), mentions("mine, line 1: a latch"));
}

}  // namespace fhegpu
