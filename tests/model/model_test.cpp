#include "app/model/error.hpp"
#include "app/model/seed.hpp"
#include "app/noise/limits.hpp"
#include "app/noise/steps.hpp"
#include "app/reference/decomposition.hpp"
#include "app/reference/keys.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/modulus_switch.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {

using test::set_named;

TEST_CASE("variances are those of the TFHE-rs formulas", "[model]") {
  struct Row {
    const char* set;
    double exact, fft, keyswitch, modulus_switch;
  };
  for (const Row& row :
       {Row{"1_1", -30.30, -30.03, -18.54, -15.81}, Row{"2_2", -30.00, -29.65, -22.03, -19.74},
        Row{"4_4", -45.46, -42.65, -28.05, -29.46}, Row{"2_2-mb4", -29.32, -27.54, -22.69, -19.83},
        Row{"2_2-mb3", -41.36, -41.06, -22.78, -19.58},
        Row{"2_2-mb2", -25.74, -25.39, -21.69, -21.15},
        Row{"2_2-ks32", -30.00, -29.65, -22.03, -19.74},
        Row{"2_2-gaussian", -30.42, -29.99, -21.60, -19.83}}) {
    INFO(row.set);
    const Parameters set = set_named(row.set);
    const noise::KeyWeights weights = noise::KeyWeights::average(set);
    CHECK_THAT(std::log2(noise::bootstrap_variance(set, weights, noise::Product::kExact)),
               WithinAbs(row.exact, 0.01));
    CHECK_THAT(std::log2(noise::bootstrap_variance(set, weights, noise::Product::kFft)),
               WithinAbs(row.fft, 0.01));
    CHECK_THAT(std::log2(noise::keyswitch_variance(set, weights)), WithinAbs(row.keyswitch, 0.01));
    CHECK_THAT(std::log2(noise::modulus_switch_variance(set)), WithinAbs(row.modulus_switch, 0.01));
  }
}

TEST_CASE("the variance limit is tighter than the multi-bit formula", "[model]") {
  const auto limit = [](const char* name) {
    const Parameters set = set_named(name);
    return std::log2(noise::bootstrap_variance_limit(set, noise::KeyWeights::average(set),
                                                     noise::Product::kFft));
  };
  CHECK_THAT(limit("2_2"), WithinAbs(-29.45, 0.01));
  CHECK_THAT(limit("2_2-mb4"), WithinAbs(-28.31, 0.01));
}

TEST_CASE("failure probabilities follow from the values and not from the declaration", "[model]") {
  CHECK_THAT(noise::log2_failure_probability(set_named("2_2")), WithinAbs(-129.581, 0.01));
  CHECK_THAT(noise::log2_failure_probability(set_named("3_3-mb4")), WithinAbs(-130.951, 0.01));
  CHECK_THAT(noise::log2_failure_probability(set_named("1_1-gpu")), WithinAbs(-48.8, 0.1));
}

TEST_CASE("with the small key the sum multiplies the keyswitch's noise too", "[model]") {
  // TFHE-rs 1.4's PARAM_MESSAGE_2_CARRY_2_PBS_KS_GAUSSIAN_2M128, which declares 2^-128.05.
  Parameters set = set_named("2_2-gaussian");
  set.lwe_dimension = 978;
  set.lwe_noise = Gaussian{2.962875621642539e-07};
  set.keyswitch = {3, 6};
  set.key_choice = KeyChoice::kSmall;
  CHECK_THAT(noise::log2_failure_probability(set), WithinAbs(-128.05, 0.3));

  set.lwe_dimension = 840;
  set.lwe_noise = Gaussian{3.4e-06};
  set.keyswitch = {3, 5};
  set.modulus_switch = ModulusSwitch::kStandard;
  CHECK_THAT(noise::log2_failure_probability(set), WithinAbs(-10.8, 0.2));
}

TEST_CASE("the ties of a narrow modulus count in the failure probability", "[model]") {
  Parameters set = set_named("2_2-ks32");
  set.lwe_noise = Gaussian{0};
  set.keyswitch = {2, 7};
  set.keyswitch32_bits = 14;
  CHECK(noise::log2_failure_probability(set) < -40);
  // Half of the 918 mask words each move the phase by 2^-15, which is most of the margin of 2^-6.
  set.modulus_switch = ModulusSwitch::kStandard;
  CHECK(noise::log2_failure_probability(set) > -4);
}

TEST_CASE("the signs of a ternary key cancel the shifts that a binary key adds up", "[model]") {
  Parameters set = set_named("2_2-ks32");
  set.declared.ternary_small_key = set.declared.ternary_large_key = true;
  set.lwe_noise = Gaussian{0};
  set.keyswitch = {2, 7};
  set.keyswitch32_bits = 14;
  set.modulus_switch = ModulusSwitch::kStandard;
  CHECK(noise::log2_failure_probability(set) < -15);

  // A product of the key with a constant polynomial has, at coefficient j, the key's sum up to j
  // less the sum of the rest.
  const reference::Keys keys(set, GENERATE(1, 2, 3));
  const noise::KeyWeights weights = noise::KeyWeights::of(keys.secrets());
  double coefficient = -noise::sum_of_key(keys.secrets().large);
  double largest = 0;
  for (const Word value : keys.secrets().large) {
    coefficient += 2 * static_cast<double>(static_cast<std::int64_t>(value));
    largest = std::max(largest, std::abs(coefficient));
  }
  CHECK(largest < noise::shift_gain(set, weights));
  CHECK(noise::shift_gain(set, weights) < weights.large / 4);
}

TEST_CASE("the modulus switch has the moments of every input counted", "[model]") {
  Parameters set = set_named("toy");
  set.lwe_dimension = GENERATE(1, 2, 3);
  set.keyswitch32_bits = set.degree_bits() + GENERATE(1, 2, 3);
  set.modulus_switch = GENERATE(ModulusSwitch::kStandard, ModulusSwitch::kCentered);
  // Only the bits that the switch drops matter.
  const int dropped = set.small_modulus_bits() - set.degree_bits();
  const size_t count = size_t{1} << (dropped * (set.lwe_dimension + 1));
  LweList inputs(count, set.lwe_dimension + 1);
  for (size_t i = 0; i < inputs.values().size(); ++i) {
    const Word value = i / inputs.width() >> (dropped * (i % inputs.width()));
    inputs.values()[i] = value % (1 << dropped) << (kWordBits - set.small_modulus_bits());
  }
  const DegreeList degrees = reference::switch_modulus(set, inputs);

  for (size_t ones = 0; ones <= set.lwe_dimension; ++ones) {
    SecretKeys keys{{}, std::vector<Word>(set.lwe_dimension)};
    std::fill_n(keys.small.begin(), ones, 1);
    const noise::Moments moments = noise::modulus_switch_moments(set, keys);
    double sum = 0;
    double squares = 0;
    for (size_t c = 0; c < count; ++c) {
      const Word rotation = reference::total_rotation(set, degrees[c], keys.small);
      const double error = to_turns((-rotation << (kWordBits - set.degree_bits())) -
                                    reference::phase(inputs[c], keys.small));
      sum += error;
      squares += std::pow(error - moments.mean, 2);
    }
    CHECK_THAT(sum / static_cast<double>(count), WithinAbs(moments.mean, 1e-12));
    CHECK_THAT(squares / static_cast<double>(count) / moments.variance, WithinAbs(1, 1e-9));
  }
}

TEST_CASE("the terms for corners leave the limits of built-in sets as they are", "[model]") {
  for (const Parameters& set : test::sets_in("all")) {
    const reference::Keys keys(set, 1);
    for (const noise::Product product : {noise::Product::kExact, noise::Product::kFft}) {
      const noise::NoiseModel model =
          noise::bootstrap_noise_model(keys, {product, std::nullopt, 1000});
      const noise::KeyWeights weights = noise::KeyWeights::of(keys.secrets());
      // An accumulator of 32 bits is no corner: the tuned kernels keep one.
      const bool half_words = product == noise::Product::kFft && noise::half_words_are_enough(set);
      const double usual =
          noise::bootstrap_variance_limit(set, weights, product) +
          (half_words ? noise::kFormulaSlack * noise::half_word_variance(set, weights) : 0);
      INFO(set.name);
      CHECK(model.limit / usual < 1.001);
      // The term grows as n falls, and a toy set has about ten key bits.
      if (!set.name.starts_with("toy")) CHECK(model.key_excess < 0.1);
    }
  }
}

TEST_CASE("32 bits of an accumulator are enough for 2_2 but not for 4_4", "[model]") {
  CHECK(noise::half_words_are_enough(set_named("2_2")));
  CHECK_FALSE(noise::half_words_are_enough(set_named("4_4")));
}

TEST_CASE("the share of balanced digits is that of every input counted", "[model]") {
  for (const Decomposition d : {Decomposition{1, 12}, {2, 6}, {4, 3}}) {
    const Word inputs = Word{1} << d.bits();
    std::vector<Word> digits(d.levels);
    double squares = 0;
    for (Word input = 0; input < inputs; ++input) {
      reference::decompose(input << (kWordBits - d.bits()), d, digits);
      for (const Word digit : digits) squares += static_cast<double>(digit * digit);
    }
    const double uniform =
        (std::ldexp(1.0, 2 * d.base_log) + 2) / 12 * d.levels * static_cast<double>(inputs);
    CHECK_THAT(squares / uniform, WithinAbs(noise::mean_square_correction(d), 1e-9));
  }
}

TEST_CASE("seeds take 128 bits", "[model]") {
  CHECK(seed_text(parse_seed("010")) == "0xa");
  CHECK(seed_text(parse_seed("0XAb")) == "0xab");
  CHECK(seed_text(parse_seed("340282366920938463463374607431768211455")) ==
        "0x" + std::string(32, 'f'));
  for (const char* text :
       {"", "0x", "-1", "1.5", "12a", " 1", "340282366920938463463374607431768211456"}) {
    CHECK_THROWS_AS(parse_seed(text), InputError);
  }
}

TEST_CASE("a signed bound leaves the sign bit clear", "[model]") {
  const Parameters set = set_named("2_2");
  const RandomIntegers integers = RandomIntegers::bounded(set, 0, 1, 4, Signedness::kSigned, 5);
  CHECK(std::vector{integers.bits_of(0), integers.bits_of(1), integers.bits_of(2),
                    integers.bits_of(3)} == std::vector{2, 2, 1, 0});
  CHECK(RandomIntegers::bounded(set, 0, 1, 4, Signedness::kUnsigned, 8).random_blocks() == 4);
  CHECK_THROWS_WITH(RandomIntegers::bounded(set, 0, 1, 4, Signedness::kSigned, 8), mentions("2^7"));
}

}  // namespace fhegpu
