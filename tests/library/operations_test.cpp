// The operations' results are checked by the cpu backend's tests. These cover what it does not use.

#include <future>

#include "app/backends/library_terms.hpp"
#include "app/noise/limits.hpp"
#include "app/reference/bootstrap.hpp"
#include "kernels/fft/precision.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/library.hpp"
#include "tests/support/random_sets.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {

TEST_CASE("keys import whole or seeded, in pieces of any size", "[library]") {
  // The keys of 2_2 take several chunks.
  for (const char* name : {"toy", "multi-bit-3", "keyswitch32", "keyswitch32-21-bits", "gates-big",
                           "multi-bit-32", "2_2"}) {
    test::check_key_imports(Context::host(), name);
  }
}

TEST_CASE("a keyswitch and a bootstrap may write over their inputs", "[library]") {
  for (const char* name : {"toy", "small-key-choice"}) {
    test::check_bootstrap_in_place(Context::host(1), name);
  }
}

TEST_CASE("every bootstrap applies the set's drift technique, or refuses to run", "[library]") {
  test::check_drift_technique(Context::host(), "with-companions");
}

TEST_CASE("one plan serves every smaller count, with 64-bit indices", "[library]") {
  const Context host = Context::host();
  test::check_plans_for_smaller_counts(host, "toy", 9, 4096);

  const fhegpu_parameter_set set = builtin_set("toy");
  const CircuitPlan additions(host, set, 4, {0, FHEGPU_ADD, 4, 0});
  CHECK(for_count(additions, 2).size().bootstraps == additions.size().bootstraps);
  CHECK_THROWS_WITH(for_count(BitReversalPlan(host, 3, 8, 2), 1), mentions("has only one count"));
}

TEST_CASE("a host context checks all 64 bits of an index", "[library]") {
  const SharedKeys keys = test::keys_of("toy");
  const Context host = Context::host();
  fhegpu_plan_options options{};
  options.index_bytes = 8;
  const KeyswitchPlan plan(host, backends::library_set(keys->parameters()), 1, options);
  const std::vector<Word> inputs(keys->parameters().large_dimension() + 1);
  std::vector<Word> outputs(keys->parameters().lwe_dimension + 1);
  const std::vector<std::uint64_t> indices{std::uint64_t{1} << 32};
  CHECK_THROWS_WITH(plan.run(test::imported_key(host, *keys, FHEGPU_KEYSWITCH_KEY),
                             {inputs, indices}, outputs, {}),
                    mentions("inputs.indices[0]: is 4294967296"));
  options.index_bytes = 2;
  CHECK_THROWS_WITH(KeyswitchPlan(host, builtin_set("toy"), 1, options),
                    mentions("options.index_bytes: is 2"));
}

TEST_CASE("a many-LUT takes the caller's stride, and a squash its tables", "[library]") {
  test::check_own_table_layouts(Context::host(), "with-companions");
}

TEST_CASE("a gate's table is an eighth of the torus everywhere", "[library]") {
  const fhegpu_parameter_set set = builtin_set("bool");
  std::vector<HalfWord> expected(set.glwe_dimension * set.polynomial_size, 0);
  expected.insert(expected.end(), set.polynomial_size, HalfWord{1} << 29);
  CHECK(gate_table(set) == expected);
  CHECK(gate_table<Word>(builtin_set("toy")).back() == Word{1} << 61);
}

TEST_CASE("the library's built-in sets are those of the executable", "[library]") {
  const std::vector<Parameters> sets = test::sets_in("all");
  INFO("run: fhegpu params all --c kernels/setup/builtin_sets.inc");
  REQUIRE(
      (test::read_text("kernels/setup/builtin_sets.inc") == backends::c_initializer_rows(sets)));
  for (size_t i = 0; i < sets.size(); ++i) CHECK(fhegpu_builtin_set_name(i) == sets[i].name);
  CHECK(fhegpu_builtin_set_name(sets.size()) == nullptr);

  const fhegpu_parameter_set set = builtin_set("2_2");
  CHECK(set.centered_modulus_switch == 1);
  CHECK(set.max_noise_level == 5);
  CHECK(set.squashed_packing.storage_bits == 128);
  CHECK(set.glwe_noise_deviation ==
        backends::library_set(test::set_named("2_2")).glwe_noise_deviation);
  CHECK_THROWS_WITH(builtin_set("2_5"), mentions("name: is \"2_5\""));
}

TEST_CASE("the lookup table equals the reference's", "[library]") {
  for (const Parameters& set : test::sets_in(test::kOddShapes)) {
    const auto function = [&](Word m) { return (5 * m + 3) % (2 * set.plaintext_modulus()); };
    CHECK(lookup_table(backends::library_set(set), function) ==
          reference::lookup_table(set, function));
  }
}

TEST_CASE("a lookup table has the words of its set's torus", "[library]") {
  const Parameters set = test::set_named("centered-32");
  const auto function = [](Word m) { return 7 - m; };
  CHECK(widened(lookup_table<HalfWord>(backends::library_set(set), function)) ==
        reference::lookup_table(set, function));
  CHECK_THROWS_WITH(lookup_table(backends::library_set(set), function), mentions("set.word_bytes"));
}

TEST_CASE("threads share a plan and a key that have outlived their context", "[library]") {
  const SharedKeys keys = test::keys_of("toy");
  const fhegpu_parameter_set set = backends::library_set(keys->parameters());
  const Key key = test::imported_key(Context::host(), *keys, FHEGPU_BOOTSTRAP_KEY);
  const EncryptedRandPlan plan(Context::host(2), set, 5, 4, 7);
  const auto draw = [&](int seed) {
    std::vector<Word> blocks(5 * 4 * (keys->parameters().large_dimension() + 1));
    plan.run(key, std::as_bytes(std::span(&seed, 1)), blocks, {});
    return blocks;
  };
  auto first = std::async(std::launch::async, draw, 1);
  auto second = std::async(std::launch::async, draw, 2);
  CHECK(std::ranges::equal(first.get(), draw(1)));
  CHECK(std::ranges::equal(second.get(), draw(2)));
  CHECK_FALSE(std::ranges::equal(draw(1), draw(2)));
}

TEST_CASE("an empty batch needs no arrays", "[library]") {
  const Context host = Context::host();
  const SharedKeys keys = test::keys_of("toy");
  const fhegpu_parameter_set set = backends::library_set(keys->parameters());
  const Key key = test::imported_key(host, *keys, FHEGPU_BOOTSTRAP_KEY);
  std::vector<Word> none;
  CHECK_NOTHROW(BootstrapPlan(host, set, 0).run(key, none, none, none, {}));
  CHECK_NOTHROW(BitReversalPlan(host, 3, 8, 0).run(none, none));
}

TEST_CASE("an FFT is chosen for every built-in set, even if its noise is not given", "[library]") {
  for (const Parameters& set : test::sets_in("all")) {
    fhegpu_parameter_set values = backends::library_set(set);
    values.glwe_noise_deviation = 0;
    INFO(set.name);
    CHECK(BootstrapPlan(Context::host(), values, 1).variant() == "fft");
  }
}

TEST_CASE("an FFT whose error would grow too large in sums runs only if asked for", "[library]") {
  fhegpu_parameter_set set = backends::library_set(test::sets_in("2_2").at(0));
  set.polynomial_size = 4096;
  set.pbs_base_log = 25;
  set.pbs_levels = 2;
  set.glwe_noise_deviation = 0;
  CHECK(BootstrapPlan(Context::host(), set, 1).variant() == "exact");
  CHECK(BootstrapPlan(Context::host(), set, 1, test::options_for("fft")).variant() == "fft");
  CHECK_THROWS_WITH(KeyswitchPlan(Context::host(), set, 1, test::options_for("fastest")),
                    Catch::Matchers::StartsWith("options.variant"));
}

TEST_CASE("the choice of the exact variant follows the set's own noise level", "[library]") {
  fhegpu_parameter_set set = builtin_set("2_2");
  set.glwe_noise_deviation = 0;
  set.pbs_base_log = 22;
  set.pbs_levels = 2;
  CHECK(BootstrapPlan(Context::host(), set, 1).variant() == "fft");
  set.max_noise_level = 1000;
  CHECK(BootstrapPlan(Context::host(), set, 1).variant() == "exact");
}

TEST_CASE("the choice between an FFT and the exact variant follows the noise model", "[library]") {
  size_t ffts = 0;
  size_t exact_ones = 0;
  for (size_t index = 0; index < 4000; ++index) {
    const Parameters set = test::random_set(index);
    if (set.pbs.base_log > 31) continue;
    const double with_fft = noise::bootstrap_noise_model(set, noise::Product::kFft).limit;
    const double without = noise::bootstrap_noise_model(set, noise::Product::kExact).limit;
    const double deviations =
        0.25 / static_cast<double>(set.plaintext_modulus()) / std::sqrt(with_fft);
    INFO(set.name << ": " << deviations << " deviations, " << with_fft / without << " times");
    // The library derives its estimate and the model uses TFHE-rs's fit, so each side of the limit
    // of 8 deviations gets a factor of 2, and the upper one the 5 that the rule allows for a
    // rare key.
    if (kernels::fft::can_carry(backends::kernel_set(set))) {
      ++ffts;
      CHECK((deviations > 4 || with_fft < 8 * without));
    } else {
      ++exact_ones;
      CHECK(deviations < 80);
    }
  }
  CHECK(ffts > 100);
  CHECK(exact_ones > 10);
}

}  // namespace fhegpu
