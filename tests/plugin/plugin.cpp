// The tests' plugin: its entry points, and the faults that lie in how a batch is handled.

#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include <unistd.h>

#include "app/reference/rand.hpp"
#include "tests/plugin/faults.hpp"
#include "tests/plugin/tfhe.hpp"

namespace fhegpu::test::plugin {
namespace {

constexpr fhegpu_status kOk{FHEGPU_OK, nullptr};

struct State {
  Words keyswitch_key;
  std::shared_ptr<BootstrapKey> bootstrap_key;
  size_t bootstraps = 0;
  size_t keyswitch_calls = 0;
  size_t first_batch = 0;
};

std::shared_ptr<BootstrapKey> last_loaded_key;

State& state_of(void* state) { return *static_cast<State*>(state); }

const BootstrapKey& key_of(void* state) {
  return has("key-shared-by-threads") ? *last_loaded_key : *state_of(state).bootstrap_key;
}

size_t large_words(const fhegpu_parameters& set) {
  return size_t{set.glwe_dimension} * set.polynomial_size + 1;
}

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
  return kOk;
}

void close(void* state) { delete &state_of(state); }

fhegpu_status load_keyswitch_key(void* state, const fhegpu_parameters* /*set*/, const Word* words,
                                 size_t count) {
  state_of(state).keyswitch_key.assign(words, words + count);
  return kOk;
}

fhegpu_status load_bootstrap_key(void* state, const fhegpu_parameters* set, const Word* words,
                                 size_t count) {
  if (has("classic-only") && set->grouping_factor > 1) return {FHEGPU_UNSUPPORTED, "no multi-bit"};
  last_loaded_key = std::make_shared<BootstrapKey>(*set, Words(words, words + count));
  state_of(state).bootstrap_key = last_loaded_key;
  return kOk;
}

fhegpu_status run_keyswitch(void* state, const fhegpu_batch* batch) {
  const fhegpu_parameters& set = *batch->parameters;
  const size_t width = set.lwe_dimension + 1;
  const bool is_first = state_of(state).keyswitch_calls++ == 0;
  if (is_first) state_of(state).first_batch = batch->count;
  size_t count = has("batch-in-16-bits") ? batch->count % 65536 : batch->count;
  if (has("works-only-once") && !is_first) count = 0;
  if (has("sized-by-the-first-batch")) count = std::min(count, state_of(state).first_batch);
  // These two need an earlier case of the same process.
  static bool has_seen_batch_600 = false;
  if (has("wrong-after-batch-600") && has_seen_batch_600 && count == 7) count = 0;
  if (has("crash-after-batch-600") && has_seen_batch_600 && count == 7) std::raise(SIGSEGV);
  if (batch->count == 600) has_seen_batch_600 = true;
  if (has("sleeps-at-batch-7") && count == 7) sleep(3600);
  if (has("changes-directory") && chdir("/") != 0) return {FHEGPU_FAILED, "cannot leave"};
  if (has("chatty")) std::puts("hello");
  for (size_t i = 0; i < count; ++i) {
    const size_t input = batch->in_order != 0 ? i : batch->input_indices[i];
    const size_t output = batch->in_order != 0 ? i : batch->output_indices[i];
    keyswitch(set, state_of(state).keyswitch_key, batch->inputs + input * large_words(set),
              batch->outputs + output * width);
  }
  if (has("writes-past-the-output") || (has("strays-later") && !is_first))
    batch->outputs[batch->count * width] = 0;
  if (has("writes-its-input")) ++const_cast<Word*>(batch->inputs)[0];
  return kOk;
}

fhegpu_status run_modulus_switch(void* /*state*/, const fhegpu_batch* batch) {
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
#pragma omp parallel for
  for (size_t i = 0; i < batch->count; ++i) {
    const Word* const table = batch->tables + batch->table_indices[i] * key.glwe_words;
    std::ranges::copy(key.rotate(table, degrees_of(*batch, i), batch->first_step),
                      batch->outputs + i * key.glwe_words);
  }
  return kOk;
}

fhegpu_status run_bootstrap(void* state, const fhegpu_batch* batch) {
  if (batch->count == 3 && has("crash-at-batch-3")) std::raise(SIGSEGV);
  if (batch->count % 2 == 1 && has("crash-at-odd-batches")) std::raise(SIGSEGV);
  if (batch->count == 3 && has("exit-at-batch-3")) std::exit(0);
  if (batch->count == 3 && has("fail-at-batch-3")) return {FHEGPU_FAILED, "out of order"};
  if (batch->count == 3 && has("hang-at-batch-3")) {
    // Interrupts the supervising process until that ends this one.
    while (kill(getppid(), SIGINT) == 0) usleep(100000);
  }

  const BootstrapKey& key = key_of(state);
  const size_t width = large_words(key.set);
  const size_t count = has("whole-blocks-only") ? batch->count / 4 * 4 : batch->count;
  const size_t before =
      std::exchange(state_of(state).bootstraps, state_of(state).bootstraps + count);
#pragma omp parallel for
  for (size_t i = 0; i < count; ++i) {
    const size_t input = has("ignores-input-indices") ? i : batch->input_indices[i];
    const size_t table = has("ignores-table-indices") ? 0 : batch->table_indices[i];
    const size_t output = has("ignores-output-indices") ? i : batch->output_indices[i];
    Word* const lwe = batch->outputs + output * width;
    extract(key.set,
            key.rotate(batch->tables + table * key.glwe_words, degrees_of(*batch, input), 0), lwe);
    if (has("rare-race") && before + i == 5000) lwe[0] = 0;
    if (has("unrepeatable")) lwe[width - 1] += before;
  }
  return kOk;
}

/// The masks come from the reference, which spares the tests a second SHA-3 and AES.
fhegpu_status run_rand(void* state, const fhegpu_rand* request) {
  const BootstrapKey& key = key_of(state);
  fhegpu_parameters set = key.set;
  set.centered_modulus_switch = 0;
  Parameters model;
  model.lwe_dimension = set.lwe_dimension;
  model.polynomial_size = set.polynomial_size;
  model.message_modulus = set.message_modulus;
  model.carry_modulus = set.carry_modulus;
  RandomIntegers integers = RandomIntegers::full(model, 0, request->count, request->blocks);
  std::memcpy(&integers.seed, request->seed, sizeof(integers.seed));
  integers.random_bits = static_cast<int>(request->random_bits);
  const LweList inputs = reference::rand_inputs(model, integers);

  const size_t size = set.polynomial_size;
  const size_t width = large_words(set);
  std::fill_n(request->outputs, request->count * request->blocks * width, 0);
  for (size_t c = 0; c < inputs.count(); ++c) {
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

fhegpu_status run_bit_reverse(void* /*state*/, const fhegpu_bit_reversal* request) {
  const size_t size = size_t{1} << request->log_size;
  const size_t bytes = request->element_bytes;
  const auto* const start = static_cast<const char*>(request->input);
  const std::vector<char> input(start, start + request->count * size * bytes);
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

fhegpu_plugin describe() {
  fhegpu_plugin plugin{};
  plugin.version = has("later-version") ? FHEGPU_PLUGIN_VERSION + 1 : FHEGPU_PLUGIN_VERSION;
  plugin.name = "faulty";
  if (has("needs-a-gpu")) plugin.memory = FHEGPU_CUDA_MEMORY;
  if (has("exact-backward") || has("exact-backward-undeclared"))
    plugin.product = FHEGPU_EXACT_PRODUCT;
  if (has("exact-backward")) plugin.group_order = FHEGPU_GROUPS_BACKWARD;
  plugin.open = open;
  plugin.close = close;
  plugin.load_bootstrap_key = load_bootstrap_key;
  plugin.bootstrap = run_bootstrap;
  if (has("bootstrap-only")) return plugin;
  plugin.load_keyswitch_key = load_keyswitch_key;
  plugin.keyswitch = run_keyswitch;
  plugin.modulus_switch = run_modulus_switch;
  plugin.keybundle = run_keybundle;
  plugin.blind_rotate = run_blind_rotate;
  plugin.rand = run_rand;
  plugin.bit_reverse = run_bit_reverse;
  return plugin;
}

}  // namespace
}  // namespace fhegpu::test::plugin

const fhegpu_plugin* fhegpu_get_plugin(uint32_t /*newest_version*/) {
  static fhegpu_plugin plugin;
  plugin = fhegpu::test::plugin::describe();
  return &plugin;
}
