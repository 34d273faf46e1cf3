// The drop-in makes up a parameter set from what each of TFHE-rs's calls tells. These tests need no
// GPU, and check that the made-up set computes as the true one does.

#include "app/checks/inputs.hpp"
#include "integrations/tfhe-rs/drop-in/src/shape.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/library.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu::drop_in {
namespace {

Shape keyswitch_of(const fhegpu_parameter_set& set) {
  return {.operation = Operation::kKeyswitch,
          .input_dimension = set.glwe_dimension * set.polynomial_size,
          .output_dimension = set.lwe_dimension,
          .base_log = set.keyswitch_base_log,
          .levels = set.keyswitch_levels};
}

Shape bootstrap_of(const fhegpu_parameter_set& set) {
  return {.operation = Operation::kBootstrap,
          .input_dimension = set.lwe_dimension,
          .glwe_dimension = set.glwe_dimension,
          .polynomial_size = set.polynomial_size,
          .base_log = set.pbs_base_log,
          .levels = set.pbs_levels,
          .grouping_factor = set.grouping_factor,
          .centered_modulus_switch = set.centered_modulus_switch != 0};
}

}  // namespace

TEST_CASE("the drop-in's sets get an FFT for every built-in bootstrap", "[drop-in]") {
  for (const Parameters& parameters : test::sets_in("all")) {
    const fhegpu_parameter_set set = backends::library_set(parameters);
    if (set.word_bytes != sizeof(Word)) continue;
    INFO(parameters.name);
    CHECK(BootstrapPlan(Context::host(), bootstrap_of(set).set(), 1).variant() == "fft");
  }
}

TEST_CASE("the drop-in gets exact products for an unknown bootstrap that an FFT would spoil",
          "[drop-in]") {
  Shape shape = bootstrap_of(builtin_set("2_2"));
  shape.base_log = 22;
  shape.levels = 2;
  CHECK(BootstrapPlan(Context::host(), shape.set(), 1).variant() == "exact");
}

TEST_CASE("the drop-in's sets give the words of the true set", "[drop-in]") {
  const Context host = Context::host();
  for (const char* name : {"tuned", "tuned-mb4"}) {
    INFO(name);
    const SharedKeys keys = test::keys_of(name);
    const Parameters& parameters = keys->parameters();
    const fhegpu_parameter_set set = backends::library_set(parameters);
    const LweList inputs =
        checks::Inputs(1, {"drop-in"}).uniform_ciphertexts(parameters, KeyChoice::kLarge, 2);
    const auto outputs_of = [&](const fhegpu_parameter_set& switching_set,
                                const fhegpu_parameter_set& rotating_set) {
      Key switching(host, switching_set, FHEGPU_KEYSWITCH_KEY);
      switching.import_piece(keyswitch_key_words(*keys, 0, parameters.large_dimension()));
      Key rotating(host, rotating_set, FHEGPU_BOOTSTRAP_KEY);
      rotating.import_piece(bootstrap_key_words(*keys, 0, parameters.ggsw_count()));
      std::vector<Word> small(2 * size_t{set.lwe_dimension + 1});
      std::vector<Word> large(inputs.values().size());
      KeyswitchPlan(host, switching_set, 2).run(switching, inputs.values(), small, {});
      BootstrapPlan(host, rotating_set, 2)
          .run(rotating, small, lookup_table(set, std::identity()), large, {});
      return large;
    };
    CHECK((outputs_of(keyswitch_of(set).set(), bootstrap_of(set).set()) == outputs_of(set, set)));
  }
}

TEST_CASE("the library refuses a keyswitch whose input is no GLWE key", "[drop-in]") {
  Shape shape = keyswitch_of(builtin_set("2_2"));
  shape.input_dimension = 630;
  CHECK_THROWS_WITH(KeyswitchPlan(Context::host(), shape.set(), 1), mentions("glwe_dimension"));
}

}  // namespace fhegpu::drop_in
