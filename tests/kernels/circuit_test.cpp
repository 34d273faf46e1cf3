// The circuits in the clear, against plain integers.

#include <random>

#include "app/checks/circuits.hpp"
#include "app/reference/integers.hpp"
#include "kernels/circuit/kinds.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

using reference::CircuitKind;

constexpr std::array kKinds{CircuitKind::kAdd,      CircuitKind::kSub,      CircuitKind::kMul,
                            CircuitKind::kLess,     CircuitKind::kEqual,    CircuitKind::kSelect,
                            CircuitKind::kTransfer, CircuitKind::kRandRange};

int block_bits(const Parameters& set, size_t blocks) {
  return static_cast<int>(blocks) * std::countr_zero(set.message_modulus);
}

/// Returns the blocks of a 64-bit integer.
std::vector<Word> blocks_of(Word integer, const circuit::Limits& limits) {
  std::vector<Word> blocks;
  for (Word rest = ~Word{0}; rest > 0; rest /= limits.message_modulus) {
    blocks.push_back(integer % limits.message_modulus);
    integer /= limits.message_modulus;
  }
  return blocks;
}

circuit::Blocks constants(Word integer, const circuit::Limits& limits) {
  const std::vector<Word> blocks = blocks_of(integer, limits);
  return {blocks.begin(), blocks.end()};
}

/// Adds the blocks of a 64-bit integer as inputs.
circuit::Blocks inputs(circuit::Builder& builder) {
  circuit::Blocks blocks = constants(~Word{0}, builder.limits());
  for (circuit::Value& block : blocks) block = builder.input({0, block.constant});
  return blocks;
}

circuit::Blocks joined(std::initializer_list<circuit::Blocks> integers) {
  circuit::Blocks blocks;
  for (const circuit::Blocks& integer : integers)
    blocks.insert(blocks.end(), integer.begin(), integer.end());
  return blocks;
}

class ClearCircuit {
 public:
  ClearCircuit(const Parameters& set, CircuitKind kind, size_t blocks, Word bound,
               BackendTraits backend = {})
      : set_(set),
        operation_{kind, blocks, set.message_modulus, bound,
                   std::max(0, block_bits(set, blocks) - 256)},
        circuit_(backends::build_circuit(
            set,
            {0, static_cast<fhegpu_circuit_kind>(FHEGPU_ADD + static_cast<int>(kind)),
             static_cast<std::uint32_t>(block_bits(set, blocks) - operation_.spare_bits), bound},
            backend)) {}

  [[nodiscard]] const circuit::Circuit& circuit() const { return circuit_; }

  [[nodiscard]] bool is_right_for(std::vector<Word> inputs) const {
    if (operation_.kind == CircuitKind::kSelect) inputs.back() %= 2;
    return checks::ClearRun(circuit_, set_.plaintext_modulus(), inputs).outputs ==
           operation_.apply(inputs);
  }

  [[nodiscard]] size_t wrong_among_all_inputs() const {
    std::vector<Word> inputs(circuit_.input_blocks);
    for (size_t wrong = 0;;) {
      wrong += is_right_for(inputs) ? 0 : 1;
      size_t block = 0;
      while (block < inputs.size() && ++inputs[block] == set_.message_modulus) inputs[block++] = 0;
      if (block == inputs.size()) return wrong;
    }
  }

  /// Uniform blocks would end every carry soon. So most blocks of the later operands are equal to
  /// those of the first, or add up to the maximum with them.
  [[nodiscard]] size_t wrong_among_long_carries(size_t trials) const {
    std::mt19937_64 random(trials);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
    const Word modulus = set_.message_modulus;
    size_t wrong = 0;
    for (size_t trial = 0; trial < trials; ++trial) {
      std::vector<Word> inputs(circuit_.input_blocks);
      const Word run = 1 + random() % (2 * operation_.blocks);
      for (size_t i = 0; i < inputs.size(); ++i) {
        const Word first = inputs[i % operation_.blocks];
        const bool is_free = i < operation_.blocks || random() % run == 0;
        inputs[i] = is_free ? random() % modulus : trial % 2 == 0 ? first : modulus - 1 - first;
      }
      wrong += is_right_for(inputs) ? 0 : 1;
    }
    return wrong;
  }

 private:
  Parameters set_;
  reference::IntegerOperation operation_;
  circuit::Circuit circuit_;
};

}  // namespace

TEST_CASE("every circuit is right for all inputs at small widths", "[circuit]") {
  const auto [name, most_blocks] = GENERATE(table<std::string, size_t>({{"2_2", 4}, {"3_3", 2}}));
  const Parameters set = test::set_named(name);
  const BackendTraits backend{.has_many_lut = GENERATE(true, false)};
  for (const CircuitKind kind : kKinds) {
    const bool has_three_operands = kind == CircuitKind::kTransfer;
    for (size_t blocks = 1; blocks <= (has_three_operands ? most_blocks * 3 / 4 : most_blocks);
         ++blocks) {
      INFO(name << " " << reference::kCircuitNames[static_cast<int>(kind)] << " " << blocks);
      // Only a bound that is a power of two needs few enough random blocks.
      CHECK(ClearCircuit(set, kind, blocks, Word{2} << blocks / 2, backend)
                .wrong_among_all_inputs() == 0);
    }
  }
}

TEST_CASE("results wrap at a width that is no whole number of blocks", "[circuit]") {
  const auto [name, bits] = GENERATE(table<std::string, std::uint32_t>({{"2_2", 7}, {"3_3", 64}}));
  const Parameters set = test::set_named(name);
  const int bits_per_block = block_bits(set, 1);
  const auto result = [&, width = bits](fhegpu_circuit_kind kind,
                                        const std::vector<Word>& operands) {
    std::vector<Word> inputs;
    for (const Word operand : operands) {
      for (std::uint32_t bit = 0; bit < width; bit += bits_per_block)
        inputs.push_back((operand >> bit) % set.message_modulus);
    }
    const checks::ClearRun run(backends::build_circuit(set, {0, kind, width, 0}),
                               set.plaintext_modulus(), inputs);
    // A transfer has two results, of which this takes the receiver's.
    Torus128 integer = 0;
    for (size_t i = 0; i < inputs.size() / operands.size(); ++i)
      integer = integer << bits_per_block | run.outputs[run.outputs.size() - 1 - i];
    CHECK(static_cast<Word>(integer >> width) == 0);
    return static_cast<Word>(integer);
  };
  const Word largest = ~Word{0} >> (kWordBits - bits);
  CHECK(result(FHEGPU_ADD, {largest, 1}) == 0);
  CHECK(result(FHEGPU_SUB, {0, 1}) == largest);
  CHECK(result(FHEGPU_MUL, {largest, 3}) == largest - 2);
  CHECK(result(FHEGPU_TRANSFER, {5, largest, 4}) == 3);
}

TEST_CASE("the bound of rand-range must fit the width itself", "[circuit]") {
  const Parameters set = test::set_named("2_2");
  CHECK_NOTHROW(backends::build_circuit(set, {0, FHEGPU_RAND_RANGE, 7, 128}));
  CHECK_THROWS_WITH(backends::build_circuit(set, {0, FHEGPU_RAND_RANGE, 7, 129}),
                    mentions("2 to 2^7"));
}

TEST_CASE("carries are right for every pattern of states in two levels of lookahead", "[circuit]") {
  constexpr size_t kBlocks = 11;
  const Parameters set = test::set_named("2_2");
  for (const CircuitKind kind : {CircuitKind::kAdd, CircuitKind::kSub, CircuitKind::kLess}) {
    const ClearCircuit clear(set, kind, kBlocks, 0);
    size_t wrong = 0;
    for (size_t pattern = 0; pattern < 177147; ++pattern) {  // 3^11
      std::vector<Word> inputs(2 * kBlocks, kind == CircuitKind::kAdd ? 2 : 1);
      for (size_t i = 0, rest = pattern; i < kBlocks; ++i, rest /= 3) inputs[i] = rest % 3;
      wrong += clear.is_right_for(inputs) ? 0 : 1;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("every circuit is right at every width", "[circuit]") {
  const auto [name, most_blocks] =
      GENERATE(table<std::string, size_t>({{"2_2", 128}, {"3_3", 86}}));
  const Parameters set = test::set_named(name);
  for (const CircuitKind kind : kKinds) {
    const size_t stride = kind == CircuitKind::kMul || kind == CircuitKind::kRandRange ? 31 : 1;
    for (size_t blocks = 4 + (most_blocks - 4) % stride; blocks <= most_blocks; blocks += stride) {
      INFO(name << " " << reference::kCircuitNames[static_cast<int>(kind)] << " " << blocks);
      CHECK(ClearCircuit(set, kind, blocks, 100).wrong_among_long_carries(40) == 0);
    }
  }
}

TEST_CASE("every built-in set runs a circuit rightly or refuses it", "[circuit]") {
  size_t built = 0;
  for (const Parameters& set : test::sets_in("all")) {
    for (const CircuitKind kind : kKinds) {
      INFO(set.name << " " << reference::kCircuitNames[static_cast<int>(kind)]);
      try {
        const ClearCircuit clear(set, kind, 21, 1'000'000);
        CHECK(clear.wrong_among_long_carries(40) == 0);
        ++built;
      } catch (const Unsupported& error) {
        CHECK_FALSE(
            (set.name.starts_with("2_2") || set.name.starts_with("3_3") || set.name == "toy"));
        CHECK_THAT(error.what(), mentions("the circuit") || mentions("64-bit torus"));
      }
    }
  }
  CHECK(built > 300);
}

TEST_CASE("rand-range takes as many random bits as TFHE-rs", "[circuit]") {
  const auto [bound, bits] =
      GENERATE(table<Word, size_t>({{3, 128}, {100, 132}, {1'000'000, 144}, {16, 4}}));
  const ClearCircuit clear(test::set_named("2_2"), CircuitKind::kRandRange, 32, bound);
  CHECK(2 * clear.circuit().input_blocks == bits);
  CHECK(clear.wrong_among_long_carries(200) == 0);
  CHECK(clear.is_right_for(std::vector<Word>(bits / 2, 3)));
}

TEST_CASE("the circuits have fewer bootstraps and no more rounds than TFHE-rs's", "[circuit]") {
  const auto [kind, bootstraps, rounds] =
      GENERATE(table<CircuitKind, size_t, size_t>({{CircuitKind::kAdd, 102, 5},
                                                   {CircuitKind::kSub, 102, 5},
                                                   {CircuitKind::kMul, 1782, 11},
                                                   {CircuitKind::kLess, 47, 5},
                                                   {CircuitKind::kSelect, 96, 2},
                                                   {CircuitKind::kTransfer, 283, 11}}));
  const ClearCircuit clear(test::set_named("2_2"), kind, 32, 0);
  CHECK(clear.circuit().bootstraps() < bootstraps);
  CHECK(clear.circuit().rounds.size() <= rounds);
}

TEST_CASE("a product with a constant is right, and needs few lookups", "[circuit]") {
  const circuit::Limits limits =
      GENERATE(circuit::Limits{2, 4, 3, true}, circuit::Limits{4, 16, 5, true},
               circuit::Limits{8, 64, 9, true});
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (const Word factor : {Word{0}, Word{1}, Word{2}, Word{997}, ~Word{0}, random(), random()}) {
    circuit::Builder builder(limits);
    const circuit::Circuit product =
        builder.finish(circuit::apply(builder, {0, FHEGPU_MUL, kWordBits, 0},
                                      joined({inputs(builder), constants(factor, limits)})));
    for (const Word a : {Word{0}, ~Word{0}, random(), random(), random()}) {
      INFO(a << " * " << factor);
      CHECK(checks::ClearRun(product, limits.plaintext_modulus, blocks_of(a, limits)).outputs ==
            blocks_of(a * factor, limits));
    }
    if (limits.message_modulus != 4 || factor > 997) continue;
    // One round splits the columns into blocks and carries, and the rest is an addition.
    CHECK(product.bootstraps() <= (factor < 2 ? 0 : 63 + 91));
    CHECK(product.rounds.size() <= 1 + 4);
  }
}

TEST_CASE("operations take each other's noisy results, and constants", "[circuit]") {
  const circuit::Limits limits =
      GENERATE(circuit::Limits{4, 16, 5, true}, circuit::Limits{4, 16, 9, true},
               circuit::Limits{8, 64, 9, true});
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (int trial = 0; trial < 40; ++trial) {
    circuit::Builder builder(limits);
    const auto apply = [&](fhegpu_circuit_kind kind,
                           std::initializer_list<circuit::Blocks> operands) {
      return circuit::apply(builder, {0, kind, kWordBits, 0}, joined(operands));
    };
    std::vector<Word> numbers{random(), random(), random(), random() >> random() % kWordBits};
    std::vector<circuit::Blocks> integers{inputs(builder), inputs(builder), inputs(builder),
                                          constants(numbers[3], limits)};
    for (int step = 0; step < 10; ++step) {
      const size_t i = numbers.size() - 1 - random() % 3;
      const size_t j = random() % numbers.size();
      const circuit::Blocks a = integers[i];
      const circuit::Blocks b = integers[j];
      switch (random() % 6) {
        case 0:
          numbers.push_back(numbers[i] + numbers[j]);
          integers.push_back(apply(FHEGPU_ADD, {a, b}));
          break;
        case 1:
          numbers.push_back(numbers[i] - numbers[j]);
          integers.push_back(apply(FHEGPU_SUB, {a, b}));
          break;
        case 2:
          numbers.push_back(numbers[i] == numbers[j] ? numbers[0] : numbers[i]);
          integers.push_back(apply(FHEGPU_SELECT, {integers[0], a, apply(FHEGPU_EQUAL, {a, b})}));
          break;
        default:
          numbers.push_back(std::max(numbers[i], numbers[j]));
          integers.push_back(apply(FHEGPU_SELECT, {b, a, apply(FHEGPU_LESS, {a, b})}));
      }
    }
    std::vector<Word> blocks;
    for (size_t i = 0; i < 3; ++i)
      std::ranges::copy(blocks_of(numbers[i], limits), std::back_inserter(blocks));
    for (size_t i = 0; i < numbers.size(); ++i) {
      CHECK(
          checks::ClearRun(builder.finish(integers[i]), limits.plaintext_modulus, blocks).outputs ==
          blocks_of(numbers[i], limits));
    }
  }
}

}  // namespace fhegpu
