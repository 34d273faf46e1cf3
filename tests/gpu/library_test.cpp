#include "tests/support/library.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu {

TEST_CASE("keys import whole or seeded, in pieces of any size", "[gpu]") {
  test::gpu_or_skip();
  for (const char* name :
       {"toy", "gates-big", "tuned-mb4", "keyswitch32", "keyswitch32-21-bits", "2_2"}) {
    test::check_key_imports(Context::gpu(), name);
  }
}

TEST_CASE("a keyswitch and a bootstrap may write over their inputs", "[gpu]") {
  test::gpu_or_skip();
  for (const char* name : {"tuned", "tuned-mb4", "small-key-choice"}) {
    test::check_bootstrap_in_place(Context::gpu(), name);
  }
}

TEST_CASE("every bootstrap applies the set's drift technique, or refuses to run", "[gpu]") {
  test::gpu_or_skip();
  test::check_drift_technique(Context::gpu(), "with-companions");
}

TEST_CASE("one plan serves every smaller count, with 64-bit indices", "[gpu]") {
  test::gpu_or_skip();
  const Context gpu = Context::gpu();
  for (const char* name : {"toy", "tuned", "tuned-mb4"}) {
    test::check_plans_for_smaller_counts(gpu, name, 700, size_t{8} << 20);
  }
  fhegpu_plan_options limited{};
  limited.scratch_limit = size_t{4} << 20;
  const fhegpu_parameter_set set = builtin_set("2_2-mb4");
  REQUIRE(SquashPlan(gpu, set, 500).scratch_bytes() > limited.scratch_limit);
  CHECK(SquashPlan(gpu, set, 500, limited).scratch_bytes() <= limited.scratch_limit);
  limited.scratch_limit = 1000;
  CHECK_THROWS_WITH(KeyswitchPlan(gpu, set, 1, limited),
                    mentions("options.scratch_limit: is 1000"));
}

TEST_CASE("a many-LUT takes the caller's stride, and a squash its tables", "[gpu]") {
  test::gpu_or_skip();
  test::check_own_table_layouts(Context::gpu(), "with-companions");
}

TEST_CASE("a key or an array in the host's memory is refused by name", "[gpu]") {
  test::gpu_or_skip();
  const Context gpu = Context::gpu();
  const SharedKeys keys = test::keys_of("toy");
  const KeyswitchPlan plan(gpu, backends::library_set(keys->parameters()), 1);
  const std::vector<Word> on_host(257);
  const Buffer<Word> inputs(gpu, on_host);
  Buffer<Word> outputs(gpu, 11);
  Buffer<std::byte> scratch(gpu, plan.scratch_bytes());
  const Key key = test::imported_key(gpu, *keys, FHEGPU_KEYSWITCH_KEY);
  const Key host_key = test::imported_key(Context::host(), *keys, FHEGPU_KEYSWITCH_KEY);
  CHECK_THROWS_WITH(plan.run(host_key, inputs, outputs, scratch),
                    mentions("is on the host, but the plan is for GPU 0"));
  CHECK_THROWS_WITH(plan.run(key, on_host, outputs, scratch), mentions("inputs: is in the host's"));
  CHECK_THROWS_WITH(plan.run(key, inputs, outputs, {}), mentions("workspace.scratch: has 0 bytes"));
  const std::vector<std::uint32_t> first_row{0};
  const Buffer<std::uint32_t> indices(gpu, first_row);
  const std::span<const Word> overstated(inputs.data(), size_t{257} << 30);
  CHECK_THROWS_WITH(plan.run(key, {overstated, indices}, outputs, scratch),
                    mentions("inputs: its allocation ends before"));
  CHECK_THROWS_WITH(Context::gpu(99), mentions("device: is 99"));
  CHECK_THROWS_WITH(Buffer<Word>(gpu, size_t{1} << 45), mentions("bytes needed"));
  plan.run(key, inputs, outputs, scratch);
  CHECK(outputs.download() == std::vector<Word>(11));
}

TEST_CASE("a folder's keys pass on the GPU", "[gpu]") {
  test::gpu_or_skip();
  const test::TemporaryDirectory folder;
  const std::string program = harness::shell_word(test::built("fhegpu"));
  const std::string keys = harness::shell_word(folder.path()) + " --params toy";
  CHECK(test::shell(program + " vectors write --seed 9 " + keys + " && " + program +
                    " verify --backend cuda --keys " + keys)
            .exit_code == 0);
}

}  // namespace fhegpu
