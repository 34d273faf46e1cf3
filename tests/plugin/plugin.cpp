// The test plugin, libfaulty.so (see faults.hpp): its description, the loading of its keys, and the
// operations that are not in batches.cpp or companions.cpp.

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <mutex>

#include "app/reference/rand.hpp"
#include "tests/plugin/faults.hpp"
#include "tests/plugin/state.hpp"

namespace fhegpu::test::plugin {
namespace {

/// The key that any thread loaded last, which the fault "key-shared-by-threads" uses.
std::shared_ptr<BootstrapKey> last_loaded_key;
std::atomic<size_t> opened_states = 0;

const Word* small_input(const fhegpu_batch& batch, size_t index) {
  return batch.inputs + index * (batch.steps * batch.parameters->grouping_factor + 1);
}

std::vector<std::uint32_t> degrees_of(const fhegpu_batch& batch, size_t index) {
  return switch_modulus(*batch.parameters, batch.steps, small_input(batch, index));
}

fhegpu_status open(int /*device*/, void** state) {
  if (has("cannot-open")) return {FHEGPU_FAILED, "no licence"};
  if (has("crash-in-open")) std::abort();
  *state = new State;
  state_of(*state).number = opened_states++;
  return kOk;
}

void close(void* state) { delete &state_of(state); }

fhegpu_status load_keyswitch_key(void* state, const fhegpu_parameters* /*set*/, const Word* words,
                                 size_t count) {
  Words& key = state_of(state).keyswitch_key;
  if (!has("keeps-keys-of-the-same-shape") || key.size() != count) key.assign(words, words + count);
  return kOk;
}

fhegpu_status load_bootstrap_key(void* state, const fhegpu_parameters* set, const Word* words,
                                 size_t count) {
  if (has("classic-only") && set->grouping_factor > 1) return {FHEGPU_UNSUPPORTED, "no multi-bit"};
  if (has("declines-other-shapes") && (set->glwe_dimension > 1 || set->pbs_levels > 1))
    return {FHEGPU_UNSUPPORTED, "only k = 1 and one level"};
  const auto& key = state_of(state).bootstrap_key;
  if (has("keeps-keys-of-the-same-shape") && key && key->set.lwe_dimension == set->lwe_dimension &&
      key->set.polynomial_size == set->polynomial_size &&
      key->ggsw_words * key->terms * set->lwe_dimension / set->grouping_factor == count) {
    return kOk;
  }
  fhegpu_parameters assumed = *set;
  const bool decompresses = set->packing.polynomial_size != 0;
  if (decompresses && has("decompression-is-classic")) assumed.grouping_factor = 1;
  if (decompresses && has("decompression-of-one-level")) assumed.pbs_levels = 1;
  if (has("groups-are-even")) assumed.grouping_factor -= set->grouping_factor == 3 ? 1 : 0;
  last_loaded_key = std::make_shared<BootstrapKey>(assumed, Words(words, words + count));
  state_of(state).bootstrap_key = last_loaded_key;
  return kOk;
}

fhegpu_status run_modulus_switch(void* /*state*/, const fhegpu_batch* batch) {
  if (has("zeros-and-failing-stages")) return {FHEGPU_FAILED, "out of memory"};
  if (has("zeros-and-crashing-stages")) std::raise(SIGSEGV);
  for (size_t i = 0; i < batch->count; ++i) {
    const std::vector<std::uint32_t> degrees = degrees_of(*batch, i);
    std::ranges::copy(degrees, batch->degrees + i * degrees.size());
  }
  return kOk;
}

fhegpu_status run_keybundle(void* state, const fhegpu_batch* batch) {
  const BootstrapKey& key = key_of(state);
  for (size_t i = 0; i < batch->count; ++i) {
    const std::vector<std::uint32_t> degrees = degrees_of(*batch, i);
    for (size_t step = 0; step < batch->steps; ++step) {
      std::ranges::copy(key.keybundle(batch->first_step + step, &degrees[step * key.terms]),
                        batch->outputs + (i * batch->steps + step) * key.ggsw_words);
    }
  }
  return kOk;
}

fhegpu_status run_blind_rotate(void* state, const fhegpu_batch* batch) {
  const BootstrapKey& key = key_of(state);
  const size_t count = items_done(batch->count);
#pragma omp parallel for
  for (size_t i = 0; i < count; ++i) {
    const Word* const table = batch->tables + batch->table_indices[i] * key.glwe_words;
    std::ranges::copy(key.rotate(table, degrees_of(*batch, i), batch->first_step),
                      batch->outputs + i * key.glwe_words);
  }
  // A sample extraction does not read this word, and a single step leaves it alone.
  if (has("rotation-clears-its-last-word") && batch->steps > 1)
    batch->outputs[key.glwe_words - 1] = 0;
  return kOk;
}

/// Generates encrypted random integers. Their input ciphertexts come from the reference, which
/// spares the tests a second SHA-3 and AES.
fhegpu_status run_rand(void* state, const fhegpu_rand* request) {
  const BootstrapKey& key = key_of(state);
  fhegpu_parameters set = key.set;
  set.centered_modulus_switch = 0;
  Parameters model;
  model.lwe_dimension = set.lwe_dimension;
  model.polynomial_size = set.polynomial_size;
  model.message_modulus = has("rand-of-two-bit-blocks") ? 4 : set.message_modulus;
  model.carry_modulus =
      has("carry-is-as-wide-as-message") ? set.message_modulus : set.carry_modulus;
  RandomIntegers integers = RandomIntegers::full(model, 0, request->count, request->blocks);
  std::memcpy(&integers.seed, request->seed, sizeof(integers.seed));
  integers.random_bits = static_cast<int>(request->random_bits);
  const LweList inputs = reference::rand_inputs(model, integers);

  const size_t size = set.polynomial_size;
  const size_t width = large_words(set);
  std::fill_n(request->outputs, request->count * request->blocks * width, 0);
  for (size_t c = 0; c < items_done(inputs.count()); ++c) {
    const size_t block = c % integers.random_blocks();
    const Word values = Word{1} << integers.bits_of(block);
    Words table(key.glwe_words);
    for (size_t x = 0; x < size; ++x) {
      table[table.size() - size + x] = (2 * (x * values / (2 * size)) + 1) * (model.delta() / 2);
    }
    auto degrees = switch_modulus(set, set.lwe_dimension / set.grouping_factor, inputs[c].data());
    if (has("rand-off-by-one") && key.terms > 1)
      std::shift_right(degrees.begin(), degrees.end() - 1, 1);
    Word* const lwe =
        request->outputs + (c / integers.random_blocks() * request->blocks + block) * width;
    extract(set, key.rotate(table.data(), degrees, 0), lwe);
    lwe[width - 1] += (values - 1) * (model.delta() / 2);
  }
  return kOk;
}

fhegpu_status run_bit_reverse(void* state, const fhegpu_bit_reversal* request) {
  const size_t size = size_t{1} << request->log_size;
  const size_t bytes = request->element_bytes;
  const auto* const start = static_cast<const char*>(request->input);
  const size_t all_bytes = request->count * size * bytes;
  const void* const source_array =
      has("reversal-caches-its-input")
          ? state_of(state).cache.get(static_cast<const Word*>(request->input),
                                      all_bytes / sizeof(Word))
          : request->input;
  std::vector<char> input(all_bytes);
  std::memcpy(input.data(), source_array, all_bytes);
  const bool idle = has("bit-reversal-does-nothing");
  const size_t index_mask = has("index-in-16-bits") ? 0xffff : size - 1;
  for (size_t i = 0; i < request->count * size; ++i) {
    size_t source = 0;
    for (size_t bit = 0; bit < request->log_size; ++bit)
      source = 2 * source + ((i & index_mask) >> bit & 1);
    std::memcpy(static_cast<char*>(request->output) + i * bytes,
                &input[(idle ? i : i / size * size + source) * bytes], bytes);
  }
  if (has("reversal-writes-its-input") && request->input != request->output)
    ++*const_cast<char*>(start);
  return kOk;
}

/// The entry points that disturbed() calls.
fhegpu_plugin undisturbed;

/// Returns what a fault adds to the first word of an output. A small number leaves the output
/// right, so that only a comparison with another call can show it.
Word disturbance(const State& state, const fhegpu_batch& batch, size_t row) {
  if (has("depends-on-batch") || has("promises-but-depends-on-batch")) return batch.count;
  if (has("promises-but-depends-on-state")) return state.number;
  if (has("promises-but-depends-on-position")) {
    return batch.count > 1 && row == batch.output_indices[1] ? 1 : 0;
  }
  // The first calls of a state are the ones that `bench` verifies before it times any.
  const bool is_late = state.bootstrap_calls > 4;
  return state.number == 2 && is_late && has("wrong-later-in-the-third-state") ? 1 : 0;
}

/// Runs the entry point `Member`, whose outputs are large LWEs with `Halves` 64-bit halves in a
/// word, and then disturbs them.
template <auto Member, size_t Halves = 1>
fhegpu_status disturbed(void* handle, const fhegpu_batch* batch) {
  const fhegpu_status status = (undisturbed.*Member)(handle, batch);
  const State& state = state_of(handle);
  const size_t width = Halves * large_words(*batch->parameters);
  for (size_t row = 0; row < batch->output_rows; ++row) {
    Word* const output = batch->outputs + row * width;
    output[0] += disturbance(state, *batch, row);
    if (state.number == 2 && has("wrong-in-the-third-state")) output[width - 1] += Word{1} << 62;
  }
  return status;
}

/// Runs a bootstrap whose inputs pass through a scratch that all states share. Once there are two
/// states, a call lingers there until another has joined it, so that the race is sure to be lost.
fhegpu_status run_with_shared_scratch(void* handle, const fhegpu_batch* batch) {
  static std::mutex mutex;
  static std::condition_variable joined;
  static Words scratch;
  static size_t lingering = 0;
  std::unique_lock lock(mutex);
  const size_t words = batch->input_rows * (batch->parameters->lwe_dimension + 1);
  scratch.resize(std::max(scratch.size(), words));
  std::copy_n(batch->inputs, words, scratch.begin());
  if (opened_states > 1 && ++lingering == 1) {
    joined.wait_for(lock, std::chrono::seconds(1), [] { return lingering > 1; });
    lingering = 0;
  }
  joined.notify_all();
  const Words inputs = scratch;
  lock.unlock();
  fhegpu_batch own = *batch;
  own.inputs = inputs.data();
  return run_bootstrap(handle, &own);
}

/// Adds the promise of reproducible words, more states, and the faults that break either.
void add_stream_faults(fhegpu_plugin& plugin) {
  const char* const chosen = std::getenv(kFaultVariable);
  const std::string_view fault = chosen == nullptr ? "" : chosen;
  if (fault.starts_with("promises")) plugin.reproducible = 1;
  if (has("promises-but-shares-scratch")) plugin.bootstrap = run_with_shared_scratch;
  if (has("many-states") || fault.ends_with("third-state")) plugin.most_states = 8;
  if (fault.find("depends-on") == fault.npos && !fault.ends_with("third-state")) return;
  undisturbed = plugin;
  plugin.general_indices = 0;  // disturbed() writes to every row of the output.
  plugin.bootstrap = disturbed<&fhegpu_plugin::bootstrap>;
  plugin.many_lut = disturbed<&fhegpu_plugin::many_lut>;
  plugin.decompress = disturbed<&fhegpu_plugin::decompress>;
  plugin.squash = disturbed<&fhegpu_plugin::squash, 2>;
}

/// Returns the plugin's description. Some faults leave entry points out, or declare something
/// false.
fhegpu_plugin describe() {
  fhegpu_plugin plugin{};
  plugin.version = has("later-version") ? FHEGPU_PLUGIN_VERSION + 1 : FHEGPU_PLUGIN_VERSION;
  plugin.name = "faulty";
  plugin.version_string = "1.2-test";
  if (has("needs-a-gpu")) plugin.memory = FHEGPU_CUDA_MEMORY;
  if (has("exact-backward") || has("exact-backward-undeclared"))
    plugin.product = FHEGPU_EXACT_PRODUCT;
  if (has("exact-backward")) plugin.group_order = FHEGPU_GROUPS_BACKWARD;
  plugin.general_indices = 1;
  plugin.open = open;
  plugin.close = close;
  plugin.load_bootstrap_key = load_bootstrap_key;
  if (has("blind-rotate-only")) {
    plugin.blind_rotate = run_blind_rotate;
    return plugin;
  }
  plugin.bootstrap = run_bootstrap;
  if (has("bootstrap-only")) return plugin;
  plugin.load_keyswitch_key = load_keyswitch_key;
  plugin.keyswitch = run_keyswitch;
  if (has("keyswitch-and-bootstrap-only")) return plugin;
  plugin.modulus_switch = run_modulus_switch;
  plugin.keybundle = run_keybundle;
  plugin.blind_rotate = run_blind_rotate;
  plugin.rand = run_rand;
  plugin.bit_reverse = run_bit_reverse;
  if (!has("no-companions")) add_companion_operations(plugin);
  add_stream_faults(plugin);
  return plugin;
}

}  // namespace

const BootstrapKey& key_of(void* state) {
  return has("key-shared-by-threads") ? *last_loaded_key : *state_of(state).bootstrap_key;
}

}  // namespace fhegpu::test::plugin

const fhegpu_plugin* fhegpu_get_plugin(uint32_t /*newest_version*/) {
  static fhegpu_plugin plugin;
  plugin = fhegpu::test::plugin::describe();
  return &plugin;
}
