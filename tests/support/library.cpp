// The checks use the library's C++ interface as a program would, and judge it by the reference's
// keys and decryption.

#include "tests/support/library.hpp"

#include <cstring>

#include "app/backends/tasks.hpp"
#include "app/checks/inputs.hpp"
#include "app/model/keys.hpp"
#include "app/reference/keys.hpp"
#include "app/reference/keyswitch.hpp"
#include "app/reference/lwe.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu::test {
namespace {

std::vector<Word> words_of(const KeyMaterial& source, fhegpu_key_kind kind) {
  const Parameters& set = source.parameters();
  return kind == FHEGPU_KEYSWITCH_KEY ? keyswitch_key_words(source, 0, set.large_dimension())
                                      : bootstrap_key_words(source, 0, set.ggsw_count());
}

/// Returns a key as TFHE-rs stores it: whole or, if `seeded`, only its bodies, and in words of 32
/// bits if they fit.
std::vector<std::byte> stored_bytes(const KeyMaterial& source, fhegpu_key_kind kind, bool seeded) {
  const Parameters& set = source.parameters();
  const bool switches = kind == FHEGPU_KEYSWITCH_KEY;
  const size_t mask = switches ? set.lwe_dimension : set.large_dimension();
  const size_t row = mask + (switches ? 1 : set.polynomial_size);
  const size_t word_bytes = switches && set.keyswitch32_bits ? 4 : set.word_bytes();
  const std::vector<Word> words = words_of(source, kind);
  std::vector<std::byte> bytes;
  for (size_t i = 0; i < words.size(); ++i) {
    if (seeded && i % row < mask) continue;
    const auto top = std::as_bytes(std::span(&words[i], 1)).last(word_bytes);
    bytes.insert(bytes.end(), top.begin(), top.end());
  }
  return bytes;
}

/// Imports a key in pieces of 1, 7, 49 and so on bytes, so that pieces end inside words and rows.
Key imported_in_odd_pieces(const Context& context, const SeededKeys& source, fhegpu_key_kind kind,
                           bool seeded) {
  const Seed key_seed = source.seed();
  const std::uint64_t position = kind == FHEGPU_KEYSWITCH_KEY ? source.keyswitch_key_origin().mask
                                                              : source.bootstrap_key_origin().mask;
  const Seed counter = position / 16;
  fhegpu_mask_seed seed{};
  std::memcpy(seed.key, &key_seed, sizeof(seed.key));
  std::memcpy(seed.counter, &counter, sizeof(seed.counter));
  seed.first_byte = position % 16;
  fhegpu_key_options options{};
  if (seeded) options.seed = &seed;

  Key key(context, backends::library_set(source.parameters()), kind, options);
  const std::vector<std::byte> bytes = stored_bytes(source, kind, seeded);
  REQUIRE(key.missing_bytes() == bytes.size());
  std::span rest(bytes);
  for (size_t piece = 1; !rest.empty(); piece *= 7) {
    key.import_piece(rest.first(std::min(piece, rest.size())));
    rest = rest.subspan(std::min(piece, rest.size()));
  }
  CHECK(key.missing_bytes() == 0);
  return key;
}

/// Returns encryptions of 0, 1, 2 and so on.
LweList counting(const KeyMaterial& keys, KeyChoice key, size_t count) {
  const Parameters& set = keys.parameters();
  LweList lwes = checks::Inputs(1, {"library"}).uniform_ciphertexts(set, key, count);
  const auto& secret = keys.secrets().of(key);
  for (size_t m = 0; m < count; ++m) reference::set_phase(lwes[m], secret, m * set.delta());
  return lwes;
}

std::vector<Word> decrypted(const KeyMaterial& keys, KeyChoice key, std::vector<Word> words) {
  const auto& secret = keys.secrets().of(key);
  const LweList lwes(std::move(words), secret.size() + 1);
  std::vector<Word> messages(lwes.count());
  for (size_t i = 0; i < lwes.count(); ++i) {
    messages[i] = reference::decode(keys.parameters(), reference::phase(lwes[i], secret));
  }
  return messages;
}

Word successor(Word message) { return (message + 1) % 4; }

std::vector<Word> widened(const std::vector<Word>& words) { return words; }

/// Runs a plan on some keys and inputs, and returns its `words` output words.
struct Runner {
  const Context& context;

  std::vector<Word> operator()(const auto& plan, size_t words, const auto&... operands) const {
    Buffer<Word> outputs(context, words);
    Buffer<std::byte> scratch(context, plan.scratch_bytes());
    plan.run(operands..., outputs, scratch);
    return outputs.download();
  }
};

/// Does the work of check_key_imports(). `Stored` is the word of the set's torus, of 32 or 64 bits.
template <class Stored>
void check_imports(const Context& context, const reference::Keys& keys) {
  using fhegpu::widened;
  using test::widened;
  constexpr size_t kCount = 3;
  const fhegpu_parameter_set set = backends::library_set(keys.parameters());
  const LweList inputs = counting(keys, KeyChoice::kLarge, kCount);
  std::vector<Stored> stored;
  for (const Word word : inputs.values()) {
    stored.push_back(static_cast<Stored>(word >> (kWordBits - 8 * sizeof(Stored))));
  }
  const Buffer<Stored> large(context, stored);
  const Buffer<Stored> table(context, lookup_table<Stored>(set, successor));
  Buffer<Stored> small(context, kCount * (set.lwe_dimension + 1));
  Buffer<Stored> outputs(context, large.size());
  const KeyswitchPlan keyswitch(context, set, kCount);
  const BootstrapPlan bootstrap(context, set, kCount);
  Buffer<std::byte> scratch(context,
                            std::max(keyswitch.scratch_bytes(), bootstrap.scratch_bytes()));

  std::vector<std::vector<Word>> results;
  for (const bool seeded : {false, true}) {
    const Key switching = imported_in_odd_pieces(context, keys, FHEGPU_KEYSWITCH_KEY, seeded);
    const Key rotating = imported_in_odd_pieces(context, keys, FHEGPU_BOOTSTRAP_KEY, seeded);
    keyswitch.run(switching, large, small, scratch);
    CHECK(
        std::ranges::equal(widened(small.download()), reference::keyswitch(keys, inputs).values()));
    bootstrap.run(rotating, small, table, outputs, scratch);
    results.push_back(widened(outputs.download()));
    CHECK(decrypted(keys, KeyChoice::kLarge, results.back()) == std::vector<Word>{1, 2, 3});
  }
  CHECK(std::ranges::equal(results[0], results[1]));
}

}  // namespace

Key imported_key(const Context& context, const KeyMaterial& source, fhegpu_key_kind kind,
                 const char* variant) {
  Key key(context, backends::library_set(source.parameters()), kind,
          {.struct_size = 0, .seed = nullptr, .variant = variant, .word_bytes = sizeof(Word)});
  key.import_piece(words_of(source, kind));
  return key;
}

void check_key_imports(const Context& context, const std::string& set_name) {
  INFO(set_name);
  const reference::Keys keys(set_named(set_name), 5);
  if (keys.parameters().torus_bits == kWordBits) {
    check_imports<Word>(context, keys);
  } else {
    check_imports<HalfWord>(context, keys);
  }
}

void check_bootstrap_in_place(const Context& context, const std::string& set_name) {
  INFO(set_name);
  const SharedKeys keys = keys_of(set_name);
  const KeyChoice choice = keys->parameters().key_choice;
  const fhegpu_parameter_set set = backends::library_set(keys->parameters());
  const Key switching = imported_key(context, *keys, FHEGPU_KEYSWITCH_KEY);
  const Key rotating = imported_key(context, *keys, FHEGPU_BOOTSTRAP_KEY);
  Buffer<Word> rows(context, counting(*keys, choice, 4).values());
  const Buffer<Word> table(context, lookup_table(set, successor));
  const Buffer<std::uint32_t> from(context, std::vector<std::uint32_t>{2, 0});
  const Buffer<std::uint32_t> to(context, std::vector<std::uint32_t>{0, 2});
  const KeyswitchBootstrapPlan plan(context, set, 2);
  Buffer<std::byte> scratch(context, plan.scratch_bytes());

  // Rows 0 and 2 swap and count up, and the others stay.
  plan.run(switching, rotating, {rows, from}, table, {rows, to}, scratch);
  CHECK(decrypted(*keys, choice, rows.download()) == std::vector<Word>{3, 1, 1, 3});
  plan.run(switching, rotating, rows, table, rows, scratch);
  CHECK(decrypted(*keys, choice, rows.download()) == std::vector<Word>{0, 2, 1, 3});
}

void check_drift_technique(const Context& context, const std::string& set_name) {
  INFO(set_name);
  constexpr size_t kCount = 16;
  const SharedKeys keys = keys_of(set_name);
  const CompanionKeys& companions = keys->companions();
  const fhegpu_parameter_set set = backends::library_set(keys->parameters());
  REQUIRE(set.small_key_choice == 0);
  const auto zeros_of = [&](fhegpu_key_kind kind, const DriftKey& source) {
    Key zeros(context, set, kind, {0, nullptr, nullptr, sizeof(Word)});
    zeros.import_piece(source.zeros.values());
    return zeros;
  };
  const Runner outputs_of{context};

  const Key switching = imported_key(context, *keys, FHEGPU_KEYSWITCH_KEY);
  Key rotating = imported_key(context, *keys, FHEGPU_BOOTSTRAP_KEY);
  const Buffer<Word> large(context, counting(*keys, KeyChoice::kLarge, kCount).values());
  const Buffer<Word> table(context, lookup_table(set, successor));
  const Buffer<Word> small(context, outputs_of(KeyswitchPlan(context, set, kCount),
                                               kCount * (set.lwe_dimension + 1), switching, large));
  const auto reduced_by = [&](const DriftKey& source, fhegpu_key_kind kind) {
    return Buffer<Word>(
        context, outputs_of(DriftReductionPlan(context, backends::library_set(source.set), kCount),
                            small.size(), zeros_of(kind, source), small));
  };
  const Buffer<Word> reduced = reduced_by(*companions.drift, FHEGPU_DRIFT_KEY);
  const BootstrapPlan bootstrap(context, set, kCount);
  const ManyLutPlan many_lut(context, set, kCount, 2);
  const KeyswitchBootstrapPlan both(context, set, kCount);
  const CircuitPlan circuit(context, set, kCount / 2, {0, FHEGPU_EQUAL, 1, 0});
  const std::vector<Word> expected = outputs_of(bootstrap, large.size(), rotating, reduced, table);
  const std::vector<Word> expected_many =
      outputs_of(many_lut, 2 * large.size(), rotating, reduced, table);
  // The technique changes some of these inputs, or the comparisons below could not fail.
  REQUIRE((expected != outputs_of(bootstrap, large.size(), rotating, small, table)));

  CHECK_THROWS_WITH(outputs_of(both, large.size(), switching, rotating, large, table),
                    mentions("bootstrap_key: has no drift key"));
  CHECK_THROWS_WITH(outputs_of(circuit, large.size() / 2, switching, rotating, large),
                    mentions("bootstrap_key: has no drift key"));
  CHECK_THROWS_WITH(rotating.set_drift_key(switching), mentions("drift_key: is a keyswitch key"));
  CHECK_THROWS_WITH(rotating.set_drift_key(Key(context, set, FHEGPU_DRIFT_KEY)),
                    mentions("have yet to be imported"));

  rotating.set_drift_key(zeros_of(FHEGPU_DRIFT_KEY, *companions.drift));
  CHECK((outputs_of(both, large.size(), switching, rotating, large, table) == expected));
  CHECK((outputs_of(bootstrap, large.size(), rotating, small, table) == expected));
  CHECK((outputs_of(many_lut, 2 * large.size(), rotating, small, table) == expected_many));
  fhegpu_parameter_set standard = set;
  standard.drift = standard.squashing_drift = {};
  CHECK_THROWS_WITH(
      outputs_of(BootstrapPlan(context, standard, kCount), large.size(), rotating, small, table),
      mentions("the plan's set has no drift technique"));
  const Key without_zeros = imported_key(context, *keys, FHEGPU_BOOTSTRAP_KEY);
  CHECK((outputs_of(circuit, large.size() / 2, switching, rotating, large) !=
         outputs_of(CircuitPlan(context, standard, kCount / 2, {0, FHEGPU_EQUAL, 1, 0}),
                    large.size() / 2, switching, without_zeros, large)));

  const Parameters& squashing_set = companions.squashing->parameters();
  Key squashing(context, set, FHEGPU_SQUASHING_KEY);
  squashing.import_piece(squashing_key_words(*companions.squashing, 0, squashing_set.ggsw_count()));
  const size_t squashed_words = 2 * kCount * (squashing_set.large_dimension() + 1);
  const SquashPlan squash(context, set, kCount);
  CHECK_THROWS_WITH(outputs_of(squash, squashed_words, squashing, small),
                    mentions("squashing_key: has no drift key"));
  const std::vector<Word> expected_squashed =
      outputs_of(SquashPlan(context, standard, kCount), squashed_words, squashing,
                 reduced_by(*companions.squashing_drift, FHEGPU_SQUASHING_DRIFT_KEY));
  squashing.set_drift_key(zeros_of(FHEGPU_SQUASHING_DRIFT_KEY, *companions.squashing_drift));
  CHECK((outputs_of(squash, squashed_words, squashing, small) == expected_squashed));
}

void check_plans_for_smaller_counts(const Context& context, const std::string& set_name,
                                    size_t most, size_t scratch_limit) {
  const SharedKeys keys = keys_of(set_name);
  const fhegpu_parameter_set set = backends::library_set(keys->parameters());
  const size_t row_words = keys->parameters().large_dimension() + 1;
  const Key switching = imported_key(context, *keys, FHEGPU_KEYSWITCH_KEY);
  const Key rotating = imported_key(context, *keys, FHEGPU_BOOTSTRAP_KEY);
  const Buffer<Word> rows(context, counting(*keys, KeyChoice::kLarge, most).values());
  std::vector<Word> two_tables = lookup_table(set, successor);
  std::ranges::copy(lookup_table(set, [](Word m) { return m % 2; }),
                    std::back_inserter(two_tables));
  const Buffer<Word> tables(context, two_tables);

  fhegpu_plan_options usual{};
  usual.reproducible = 1;
  fhegpu_plan_options limited = usual;
  limited.scratch_limit = scratch_limit;
  limited.index_bytes = 8;
  const KeyswitchBootstrapPlan largest(context, set, most, limited);
  Buffer<std::byte> scratch(context, scratch_limit);

  // Reads the rows backward with the tables in turn, and writes each output one row further on.
  const auto outputs_of = [&]<class Index>(Index count, const auto& plan, Workspace workspace) {
    std::vector<Index> from;
    std::vector<Index> table;
    std::vector<Index> to;
    for (Index item = 0; item < count; ++item) {
      from.push_back(count - 1 - item);
      table.push_back(item % 2);
      to.push_back((item + 1) % count);
    }
    Buffer<Word> outputs(context, count * row_words);
    const Buffer<Index> indices[] = {{context, from}, {context, table}, {context, to}};
    plan.run(switching, rotating, {rows, indices[0]}, {tables, indices[1]}, {outputs, indices[2]},
             workspace);
    return outputs.download();
  };
  for (const size_t count : {size_t{1}, size_t{3}, most / 2 + 1, most - 1, most}) {
    INFO(set_name << " at " << count);
    const KeyswitchBootstrapPlan own(context, set, count, usual);
    Buffer<std::byte> own_scratch(context, own.scratch_bytes());
    CHECK((outputs_of(std::uint64_t{count}, for_count(largest, count), scratch) ==
           outputs_of(static_cast<std::uint32_t>(count), own, own_scratch)));
    CHECK(for_count(largest, count).get() == for_count(largest, count).get());
  }
  CHECK_THROWS_WITH(for_count(largest, most + 1), mentions("the plan's own count is its limit"));
  CHECK_THROWS_WITH(outputs_of(std::uint32_t{1}, for_count(largest, 1), scratch),
                    mentions("has indices of 32 bits, but the plan's have 64"));
}

void check_own_table_layouts(const Context& context, const std::string& set_name) {
  INFO(set_name);
  const SharedKeys keys = keys_of(set_name);
  const Parameters& parameters = keys->parameters();
  fhegpu_parameter_set set = backends::library_set(parameters);
  set.drift = set.squashing_drift = {};
  const Runner outputs_of{context};
  const Buffer<Word> small(context, counting(*keys, KeyChoice::kSmall, 2).values());

  // With one message's coefficients as the stride, function f of message m is the table at m + f.
  fhegpu_plan_options strided{};
  strided.function_stride = set.polynomial_size / (set.message_modulus * set.carry_modulus);
  const Buffer<Word> table(context, lookup_table(set, successor));
  CHECK(decrypted(*keys, KeyChoice::kLarge,
                  outputs_of(ManyLutPlan(context, set, 2, 3, strided),
                             6 * (parameters.large_dimension() + 1),
                             imported_key(context, *keys, FHEGPU_BOOTSTRAP_KEY), small, table)) ==
        std::vector<Word>{1, 2, 2, 3, 3, 0});
  strided.function_stride = set.polynomial_size / 2;
  CHECK_THROWS_WITH(ManyLutPlan(context, set, 2, 3, strided), mentions("functions: is 3"));

  // The first table is a constant, and the second is zero. A zero table gives zero words, and the
  // other gives its constant, here read from the top bits of the phase.
  const auto& source = *keys->companions().squashing;
  const Parameters& wide = source.parameters();
  Key squashing(context, set, FHEGPU_SQUASHING_KEY);
  squashing.import_piece(squashing_key_words(source, 0, wide.ggsw_count()));
  const size_t mask_words = wide.large_dimension();
  const size_t glwe_words = mask_words + wide.polynomial_size;
  std::vector<Word> halves(4 * glwe_words);
  for (size_t i = mask_words; i < glwe_words; ++i) halves[2 * i + 1] = Word{5} << 56;
  const Buffer<Word> three(context, counting(*keys, KeyChoice::kSmall, 3).values());
  const Buffer<std::uint32_t> rows(context, std::vector<std::uint32_t>{1, 2});
  const std::vector<Word> squashed =
      outputs_of(SquashPlan(context, set, 2), 4 * (mask_words + 1), squashing, Input(three, rows),
                 Buffer<Word>(context, halves));
  std::vector<Word> high_halves;
  for (size_t i = 0; i <= mask_words; ++i) high_halves.push_back(squashed[2 * i + 1]);
  const Word phase = reference::phase(LweList(std::move(high_halves), mask_words + 1)[0],
                                      source.secrets().of(KeyChoice::kLarge));
  CHECK((phase + (Word{1} << 55)) >> 56 == 5);
  CHECK(std::ranges::count(std::span(squashed).last(2 * (mask_words + 1)), 0) ==
        static_cast<std::ptrdiff_t>(2 * (mask_words + 1)));
}

}  // namespace fhegpu::test
