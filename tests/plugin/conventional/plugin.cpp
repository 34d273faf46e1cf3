// The entry points of libconventional.so, the plugin that tests conventions, the 32-bit torus and
// black boxes. describe() declares the conventions that its habits select, unless the habit
// "undeclared" hides them. "misdeclares-HABIT" makes it declare the opposite of what it does.

#include <algorithm>
#include <cstdlib>
#include <span>

#include "tests/plugin/conventional/arithmetic.hpp"

namespace fhegpu::test::conventional {
namespace {

constexpr fhegpu_status kOk{FHEGPU_OK, nullptr};

struct Keys {
  Words keyswitch;
  Words bootstrap;
};

Keys& keys_of(void* state) { return *static_cast<Keys*>(state); }

/// Reads a row from whichever of a batch's two pointers is set, the one to 64-bit or the one to
/// 32-bit words. A 32-bit word goes into the top half.
Words read_row(const Word* wide, const std::uint32_t* narrow, size_t row, size_t width) {
  Words words(width);
  for (size_t i = 0; i < width; ++i) {
    words[i] = wide != nullptr ? wide[row * width + i] : Word{narrow[row * width + i]} << 32;
  }
  return words;
}

Words input_of(const fhegpu_batch& batch, size_t item, size_t width) {
  Words words = read_row(batch.inputs, batch.inputs32, batch.input_indices[item], width);
  if (has("16-bit-lwes") && width <= batch.parameters->lwe_dimension + 1) {
    for (Word& word : words) word &= ~Word{0} << 48;
  }
  return words;
}

void write_output(const fhegpu_batch& batch, size_t item, const Words& words) {
  const size_t first = batch.output_indices[item] * words.size();
  if (batch.outputs != nullptr) {
    std::ranges::copy(words, batch.outputs + first);
  } else {
    std::ranges::transform(words, batch.outputs32 + first,
                           [](Word word) { return static_cast<std::uint32_t>(word >> 32); });
  }
}

size_t large_words(const fhegpu_parameters& set) {
  return size_t{set.glwe_dimension} * set.polynomial_size + 1;
}

Words rotated(void* state, const fhegpu_batch& batch, size_t item) {
  const fhegpu_parameters& set = *batch.parameters;
  const Words& key = keys_of(state).bootstrap;
  const size_t glwe_words = size_t{set.glwe_dimension + 1} * set.polynomial_size;
  Words table = read_row(batch.tables, batch.tables32, batch.table_indices[item], glwe_words);
  const auto body = table.end() - set.polynomial_size;
  const bool is_constant = has("constant-tables") || has("gate-tables");
  if (has("plain-tables") || is_constant) std::fill(table.begin(), body, 0);
  if (has("gate-tables")) *body = Word{1} << 61;
  if (is_constant) std::fill(body + 1, table.end(), *body);
  return blind_rotate(set, &key[key.size() / set.lwe_dimension * batch.first_step],
                      input_of(batch, item, batch.steps + 1), table);
}

fhegpu_status open(int /*device*/, void** state) {
  if (has("needs-a-gpu")) std::abort();
  *state = new Keys;
  return kOk;
}

void close(void* state) { delete &keys_of(state); }

fhegpu_status accepts(const fhegpu_parameters* set) {
  return set->polynomial_size == 256 ? kOk : fhegpu_status{FHEGPU_UNSUPPORTED, "N must be 256"};
}

/// The entry point that loads a key. `Key` is the member of Keys that keeps it.
template <Words Keys::* Key>
fhegpu_status load_key(void* state, const fhegpu_parameters* set, const Word* words, size_t count) {
  if (set->grouping_factor > 1) return {FHEGPU_UNSUPPORTED, "no multi-bit"};
  if (has("only-n-256") && accepts(set).code != FHEGPU_OK) std::abort();
  (keys_of(state).*Key).assign(words, words + count);
  if (Key == &Keys::bootstrap) convert_bootstrap_key(*set, keys_of(state).bootstrap);
  return kOk;
}

fhegpu_status generate_keys(void* state, const fhegpu_parameters* set,
                            const fhegpu_secret_keys* secrets) {
  const std::span small(secrets->small_key, set->lwe_dimension);
  const std::span large(secrets->large_key, large_words(*set) - 1);
  if (has("ternary-small") != (std::ranges::count(small, 255) > 0) ||
      has("ternary-large") != (std::ranges::count(large, 255) > 0)) {
    return {FHEGPU_FAILED, "a key is not of the kind that was asked for"};
  }
  for (size_t first = 0; first < small.size() && has("blocks-of-3"); first += 3) {
    if (std::ranges::count(small.subspan(first, 3), 1) > 1)
      return {FHEGPU_FAILED, "no block-binary key"};
  }
  keys_of(state) = {generate_keyswitch_key(*set, *secrets), generate_bootstrap_key(*set, *secrets)};
  return kOk;
}

fhegpu_status run_keyswitch(void* state, const fhegpu_batch* batch) {
  const fhegpu_parameters& set = *batch->parameters;
  for (size_t item = 0; item < batch->count; ++item) {
    write_output(
        *batch, item,
        keyswitch(set, keys_of(state).keyswitch, input_of(*batch, item, large_words(set))));
  }
  return kOk;
}

fhegpu_status run_modulus_switch(void* /*state*/, const fhegpu_batch* batch) {
  const size_t width = batch->steps + 1;
  for (size_t item = 0; item < batch->count; ++item) {
    std::ranges::copy(switch_modulus(*batch->parameters, input_of(*batch, item, width)),
                      batch->degrees + item * width);
  }
  return kOk;
}

fhegpu_status run_blind_rotate(void* state, const fhegpu_batch* batch) {
  for (size_t item = 0; item < batch->count; ++item)
    write_output(*batch, item, rotated(state, *batch, item));
  return kOk;
}

fhegpu_status run_bootstrap(void* state, const fhegpu_batch* batch) {
  for (size_t item = 0; item < batch->count; ++item) {
    Words lwe(large_words(*batch->parameters));
    plugin::extract(*batch->parameters, rotated(state, *batch, item), lwe.data());
    write_output(*batch, item, lwe);
  }
  return kOk;
}

fhegpu_plugin describe() {
  fhegpu_plugin plugin{};
  plugin.version = FHEGPU_PLUGIN_VERSION;
  plugin.name = "conventional";
  plugin.product = has("exact") ? FHEGPU_EXACT_PRODUCT : FHEGPU_FFT_PRODUCT;
  plugin.general_indices = 1;
  plugin.torus = has("only-32") ? FHEGPU_TORUS_32 : FHEGPU_TORUS_32_AND_64;
  plugin.open = open;
  plugin.close = close;
  plugin.load_keyswitch_key = load_key<&Keys::keyswitch>;
  plugin.load_bootstrap_key = load_key<&Keys::bootstrap>;
  plugin.keyswitch = run_keyswitch;
  if (!has("no-stages")) {
    plugin.modulus_switch = run_modulus_switch;
    plugin.blind_rotate = run_blind_rotate;
  }
  if (has("only-n-256")) plugin.accepts = accepts;
  if (has("needs-a-gpu")) plugin.memory = FHEGPU_CUDA_MEMORY;
  plugin.bootstrap = run_bootstrap;
  if (has("black-box")) plugin.generate_keys = generate_keys;
  // The layout of the key that is loaded depends on this, so only a black box can hide it.
  plugin.row_per_digit = has("row-per-digit") && !(has("black-box") && has("undeclared")) ? 1 : 0;
  if (has("undeclared")) return plugin;
  plugin.bootstrap_digits = digits_of("bootstrap");
  plugin.keyswitch_digits = digits_of("keyswitch");
  const auto declares = [](const std::string& habit) {
    return has(habit) != has("misdeclares-" + habit) ? 1U : 0U;
  };
  if (!has("hides-its-switch")) plugin.modulus_switch_rule = switch_rule();
  plugin.plain_tables = declares("plain-tables");
  plugin.constant_tables = declares("constant-tables");
  plugin.gate_tables = declares("gate-tables");
  plugin.shared_secret = declares("shared-secret");
  plugin.monomial_after_product = declares("monomial-after");
  plugin.precision_bits = static_cast<std::uint32_t>(value_of("precision_bits"));
  plugin.noise_factor = value_of("noise_factor");
  plugin.small_lwe_bits = 16 * declares("16-bit-lwes");
  plugin.small_secret = has("ternary-small") ? FHEGPU_SECRET_TERNARY : FHEGPU_SECRET_BINARY;
  plugin.large_secret = has("ternary-large") ? FHEGPU_SECRET_TERNARY : FHEGPU_SECRET_BINARY;
  plugin.small_secret_block = has("blocks-of-3") ? 3 : 0;
  return plugin;
}

}  // namespace
}  // namespace fhegpu::test::conventional

const fhegpu_plugin* fhegpu_get_plugin(uint32_t /*newest_version*/) {
  static fhegpu_plugin plugin;
  plugin = fhegpu::test::conventional::describe();
  return &plugin;
}
