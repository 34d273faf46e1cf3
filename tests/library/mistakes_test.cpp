// Each mistake must return a status whose message names it, and must change nothing.

#include <functional>

#include "tests/support/catch.hpp"
#include "tests/support/library.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

constexpr size_t kCount = 3;
constexpr size_t kLargeWords = 257;

/// The arguments of a call that succeeds, for a test to spoil.
struct Call {
  const fhegpu_plan* plan;
  const fhegpu_key* keyswitch_key;
  const fhegpu_key* bootstrap_key;
  fhegpu_input inputs;
  fhegpu_input tables;
  fhegpu_output outputs;
  fhegpu_workspace workspace;

  [[nodiscard]] fhegpu_status make() const {
    return fhegpu_keyswitch_bootstrap(plan, keyswitch_key, bootstrap_key, inputs, tables, outputs,
                                      workspace);
  }
};

template <class Subject>
using Mistakes = std::vector<std::pair<std::function<void(Subject&)>, std::string>>;

void check_refused(fhegpu_status status, const std::string& cause) {
  CHECK_THAT(status.message, mentions(cause));
  CHECK(status.code == FHEGPU_INVALID_ARGUMENT);
}

fhegpu_parameter_set toy() { return backends::library_set(test::set_named("toy")); }

}  // namespace

TEST_CASE("a mistake in a run is refused by name", "[library]") {
  const Context host = Context::host();
  const SharedKeys keys = test::keys_of("toy");
  const Key switching = test::imported_key(host, *keys, FHEGPU_KEYSWITCH_KEY);
  const Key rotating = test::imported_key(host, *keys, FHEGPU_BOOTSTRAP_KEY);
  const Key exact = test::imported_key(host, *keys, FHEGPU_BOOTSTRAP_KEY, "exact");
  const Key unfinished(host, toy(), FHEGPU_BOOTSTRAP_KEY);
  const Key other = test::imported_key(host, *test::keys_of("tuned"), FHEGPU_KEYSWITCH_KEY);
  const KeyswitchBootstrapPlan plan(host, toy(), kCount);
  const KeyswitchPlan other_plan(host, toy(), kCount);

  const std::vector<Word> inputs(kCount * kLargeWords, 1);
  std::vector<Word> tables(4 * 512, 1);
  std::vector<Word> outputs(kCount * kLargeWords, 7);
  Buffer<std::byte> scratch(host, plan.scratch_bytes() + 8);
  const std::vector<std::uint32_t> past_the_end{0, 3, 1};
  const std::vector<std::uint32_t> repeated{1, 0, 1};
  const Call right{plan.get(),    switching.get(), rotating.get(),    Input(inputs),
                   Input(tables), Output(outputs), Workspace(scratch)};

  const Mistakes<Call> mistakes{
      {[](Call& c) { c.plan = nullptr; }, "plan: is null"},
      {[&](Call& c) { c.plan = other_plan.get(); }, "not made by fhegpu_plan_keyswitch_bootstrap"},
      {[](Call& c) { c.bootstrap_key = nullptr; }, "bootstrap_key: is null"},
      {[](Call& c) { c.keyswitch_key = c.bootstrap_key; }, "keyswitch_key: is a bootstrap key"},
      {[&](Call& c) { c.keyswitch_key = other.get(); },
       "lwe_dimension is 33, but the plan's is 10"},
      {[&](Call& c) { c.bootstrap_key = exact.get(); }, "form of another variant"},
      {[&](Call& c) { c.bootstrap_key = unfinished.get(); }, "81920 of its bytes have yet to be"},
      {[](Call& c) { c.inputs.bytes -= 1; }, "inputs: has 6167 bytes, but needs 6168"},
      {[](Call& c) { c.inputs.data = nullptr; }, "inputs: is null"},
      {[](Call& c) { c.tables.bytes /= 2; }, "tables: has 8192 bytes, but needs 12288"},
      {[](Call& c) { c.outputs.bytes = 0; }, "outputs: has 0 bytes"},
      {[&](Call& c) { c.outputs = Output(std::span(tables).first(outputs.size())); },
       "outputs: overlaps tables"},
      {[&](Call& c) { c.inputs = Input(inputs, past_the_end); }, "inputs.indices[1]: is 3, but"},
      {[&](Call& c) { c.inputs = Input(inputs, {repeated.data(), 2}); }, "indices: has 2 values"},
      {[&](Call& c) { c.outputs = Output(outputs, {}); }, "outputs.indices: has 0 values"},
      {[&](Call& c) { c.outputs = Output(outputs, repeated); }, "two items write row 1"},
      {[](Call& c) { c.tables.index_count = kCount; }, "tables.indices: is null"},
      {[](Call& c) { c.workspace.scratch_bytes = 8; }, "workspace.scratch: has 8 bytes"},
      {[&](Call& c) { c.workspace.scratch = scratch.data() + 8; }, "not aligned to 16"},
      {[&](Call& c) { c.workspace = Workspace(outputs); }, "workspace.scratch: overlaps outputs"}};
  for (const auto& [spoil, cause] : mistakes) {
    Call call = right;
    spoil(call);
    check_refused(call.make(), cause);
    CHECK(std::ranges::count(outputs, 7) == std::ssize(outputs));
  }
  CHECK(right.make().code == FHEGPU_OK);
  CHECK(outputs[0] != 7);
}

TEST_CASE("an array of another kind of ciphertext is refused with that kind", "[library]") {
  // A small LWE of toy has 11 words, so 11 large ones are a whole number of small ones too.
  const size_t count = GENERATE(3, 11);
  const Context host = Context::host();
  const Key key = test::imported_key(host, *test::keys_of("toy"), FHEGPU_BOOTSTRAP_KEY);
  const BootstrapPlan plan(host, toy(), count);
  const std::vector<Word> table(512);
  std::vector<Word> outputs((count + 2) * kLargeWords);
  CHECK_THROWS_WITH(
      plan.run(key, std::vector<Word>(count * kLargeWords), table, outputs, {}),
      mentions(std::to_string(count) + " large LWEs; expected small LWEs of 11 words"));
  CHECK_THROWS_WITH(plan.run(key, std::vector<Word>(count * 11 + 1), table, outputs, {}),
                    mentions("no whole number of rows"));
  const std::vector<std::uint32_t> first_row(count);
  CHECK_THROWS_WITH(plan.run(key, {table, first_row}, table, outputs, {}), mentions("is 1 GLWEs"));
  CHECK_NOTHROW(plan.run(key, std::vector<Word>((count + 5) * 11), table, outputs, {}));
}

TEST_CASE("random blocks under the large key are refused by a circuit on the small key",
          "[library]") {
  const Context host = Context::host();
  const SharedKeys keys = test::keys_of("toy");
  fhegpu_parameter_set set = toy();
  set.small_key_choice = 1;
  const Key switching = test::imported_key(host, *keys, FHEGPU_KEYSWITCH_KEY);
  const Key rotating = test::imported_key(host, *keys, FHEGPU_BOOTSTRAP_KEY);
  const CircuitPlan plan(host, set, 1, {0, FHEGPU_RAND_RANGE, 8, 100});
  const std::vector<Word> random_blocks(plan.size().input_blocks * kLargeWords);
  std::vector<Word> outputs(4 * 11);
  Buffer<std::byte> scratch(host, plan.scratch_bytes());
  CHECK_THROWS_WITH(plan.run(switching, rotating, random_blocks, outputs, scratch),
                    mentions("66 large LWEs; expected small LWEs"));
}

TEST_CASE("words of another width are refused in C++", "[library]") {
  const Context host = Context::host();
  const SharedKeys keys = test::keys_of("gates-big");
  const Parameters& set = keys->parameters();
  const Key key = test::imported_key(host, *keys, FHEGPU_KEYSWITCH_KEY);
  const KeyswitchPlan plan(host, backends::library_set(set), 1);
  const std::vector<HalfWord> inputs(set.large_dimension() + 1);
  std::vector<HalfWord> outputs(set.lwe_dimension + 1);
  std::vector<Word> wider_outputs(outputs.size());
  CHECK_THROWS_WITH(plan.run(key, std::vector<Word>(inputs.size()), outputs, {}),
                    "inputs: has words of 64 bits, but the set's have 32");
  CHECK_THROWS_WITH(plan.run(key, inputs, wider_outputs, {}), mentions("outputs: has words of 64"));
  CHECK_NOTHROW(plan.run(key, std::as_bytes(std::span(inputs)), outputs, {}));
}

TEST_CASE("a key or a plan asks only for the members that it reads", "[library]") {
  const Context host = Context::host();
  fhegpu_parameter_set set{};
  set.glwe_dimension = 1;
  set.polynomial_size = 256;
  CHECK_NOTHROW(gate_table<Word>(set));
  set.lwe_dimension = 10;
  CHECK_THROWS_WITH(KeyswitchPlan(host, set, 1), mentions("set.keyswitch_base_log"));
  set.keyswitch_base_log = set.keyswitch_levels = 4;
  CHECK_NOTHROW(KeyswitchPlan(host, set, 1));
  CHECK_NOTHROW(Key(host, set, FHEGPU_KEYSWITCH_KEY));
  CHECK_THROWS_WITH(BootstrapPlan(host, set, 1), mentions("set.pbs_base_log"));

  set = toy();
  set.keyswitch_base_log = set.keyswitch_levels = 0;
  CHECK_NOTHROW(BootstrapPlan(host, set, 1));
  set.pbs_base_log = 0;
  CHECK_NOTHROW(SquashPlan(host, set, 1));
  CHECK_NOTHROW(DecompressionPlan(host, set, 1));
}

TEST_CASE("the size of a packed list does not wrap around", "[library]") {
  const fhegpu_packing packing = builtin_set("2_2").packing;
  // Each GLWE has 1024 mask coefficients and 256 bodies, of 12 bits each.
  CHECK(fhegpu_packed_bytes(&packing, size_t{1} << 40) == (size_t{1920} << 32));
  CHECK(fhegpu_packed_bytes(&packing, size_t{1} << 63) == SIZE_MAX);
  CHECK(fhegpu_packed_bytes(&packing, SIZE_MAX) == SIZE_MAX);
}

TEST_CASE("a set that is out of range is refused by member", "[library]") {
  using Set = fhegpu_parameter_set;
  const Mistakes<Set> mistakes{
      {[](Set& s) { s.struct_size = 0; }, "set.struct_size"},
      {[](Set& s) { s.lwe_dimension = 0; }, "set.lwe_dimension: is 0"},
      {[](Set& s) { s.glwe_dimension = 9; }, "set.glwe_dimension: is 9"},
      {[](Set& s) { s.polynomial_size = 384; }, "a power of two from 256 to 65536"},
      {[](Set& s) { s.polynomial_size = 1 << 17; }, "set.polynomial_size"},
      {[](Set& s) { s.grouping_factor = 3; }, "a multiple of the grouping_factor"},
      {[](Set& s) { s.grouping_factor = 5; }, "set.grouping_factor"},
      {[](Set& s) { s.pbs_base_log = 0; }, "set.pbs_base_log"},
      {[](Set& s) { s.pbs_levels = 3; }, "set.pbs_levels: is 3; expected 1 to 2"},
      {[](Set& s) { s.small_modulus_bits = 32; }, "set.keyswitch_base_log: is 37"},
      {[](Set& s) { s.small_modulus_bits = 9; }, "set.small_modulus_bits"},
      {[](Set& s) { s.message_modulus = 3; }, "set.message_modulus"},
      {[](Set& s) { s.carry_modulus = 64; }, "set.carry_modulus"},
      {[](Set& s) { s.grouping_factor = 2, s.centered_modulus_switch = 1; }, "only for classic"},
      {[](Set& s) { s.glwe_noise_deviation = std::nan(""); }, "set.glwe_noise_deviation"}};
  const Context host = Context::host();
  for (const auto& [spoil, cause] : mistakes) {
    Set set = toy();
    spoil(set);
    auto* plan = reinterpret_cast<fhegpu_plan*>(&set);
    check_refused(fhegpu_plan_keyswitch_bootstrap(host.get(), &set, 1, nullptr, &plan), cause);
    CHECK(plan == nullptr);
  }
}

TEST_CASE("a struct of a later version works until it uses what is new", "[library]") {
  struct {
    fhegpu_parameter_set set = toy();
    std::uint64_t new_member = 0;
  } later;
  later.set.struct_size = sizeof(later);
  const Context host = Context::host();
  fhegpu_plan* plan = nullptr;
  CHECK(fhegpu_plan_keyswitch(host.get(), &later.set, 1, nullptr, &plan).code == FHEGPU_OK);
  fhegpu_plan_destroy(plan);
  later.new_member = 1;
  CHECK(fhegpu_plan_keyswitch(host.get(), &later.set, 1, nullptr, &plan).code ==
        FHEGPU_UNSUPPORTED);
}

TEST_CASE("mistakes in keys, plans and tables are refused by name", "[library]") {
  const Context host = Context::host();
  Key key(host, toy(), FHEGPU_KEYSWITCH_KEY);
  const std::vector<std::byte> too_many(key.missing_bytes() + 1);
  CHECK_THROWS_WITH(key.import_piece(too_many), mentions("lacks only 22528 of its 22528"));
  CHECK(key.missing_bytes() == 22528);
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): that is the mistake.
  CHECK_THROWS_WITH(Key(host, toy(), fhegpu_key_kind{}), mentions("kind: is 0"));
  CHECK_THROWS_WITH(Key(host, toy(), FHEGPU_BOOTSTRAP_KEY, {0, nullptr, nullptr, 4}),
                    mentions("options.word_bytes"));

  CHECK_THROWS_WITH(BootstrapPlan(host, toy(), 1, test::options_for("wide")),
                    mentions("has fft exact"));
  CHECK_THROWS_WITH(BootstrapPlan(host, toy(), size_t{1} << 31), mentions("count: is"));
  CHECK_THROWS_WITH(KeybundlePlan(host, toy(), 1), mentions("only a multi-bit set"));
  CHECK_THROWS_WITH(EncryptedRandPlan(host, toy(), 1, 4, 9), mentions("random_bits: is 9"));
  CHECK_THROWS_WITH(RandomNumbersPlan(host, FHEGPU_PHILOX, FHEGPU_BITS, 8, 1),
                    mentions("value_bytes: is 8"));
  CHECK_THROWS_WITH(BitReversalPlan(host, 3, 12), mentions("element_bytes: is 12"));
  CHECK_THROWS_WITH(BitReversalPlan(host, 36, 48, size_t{1} << 40), mentions("2^63"));
  std::vector<std::uint32_t> words(31);
  CHECK_THROWS_WITH(BitReversalPlan(host, 3, 4, 2).run(std::span(words).subspan(15), words),
                    mentions("output: overlaps input"));
  CHECK_THROWS_WITH(lookup_table(toy(), [](Word) { return 32; }), mentions("values: is 32"));

  void* memory = nullptr;
  CHECK(fhegpu_allocate(host.get(), size_t{1} << 62, &memory).code == FHEGPU_OUT_OF_MEMORY);
  check_refused(fhegpu_allocate(nullptr, 8, &memory), "context: is null");
  check_refused(fhegpu_context_create_host(1, nullptr), "context: is null");
}

}  // namespace fhegpu
