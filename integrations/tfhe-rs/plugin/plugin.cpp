// TFHE-rs's CUDA backend as an fhegpu plugin. Each operation makes the calls that TFHE-rs's integer
// layer makes on one GPU, so the backend chooses the same kernels as it does for a Rust program.
// That layer makes and frees scratch around every call; here the first call makes it, and the timed
// ones reuse it.
//
// Keys and ciphertexts have the same layouts on both sides, so no words are reordered.

#include "fhegpu/plugin.h"

#include <algorithm>
#include <numeric>
#include <string>

#include <device.h>
#include <integer/compression/compression.h>
#include <keyswitch/keyswitch.h>
#include <pbs/programmable_bootstrap.h>
#include <pbs/programmable_bootstrap_multibit.h>

#include "integrations/tfhe-rs/plugin/copies.hpp"
#include "integrations/tfhe-rs/plugin/limits.hpp"
#include "integrations/tfhe-rs/plugin/state.hpp"

namespace fhegpu::tfhe_rs {
namespace {

using Word = std::uint64_t;
using Torus128 = __uint128_t;

bool is_multi_bit(const fhegpu_parameters& set) { return set.grouping_factor > 1; }

/// Returns whether the set's GLWEs and large LWEs are on the 128-bit torus.
bool is_squashed(const fhegpu_parameters& set) { return set.torus_bits == 128; }

std::uint32_t large_dimension(const fhegpu_parameters& set) {
  return set.glwe_dimension * set.polynomial_size;
}

/// Returns the number of 64-bit words in a large LWE.
size_t large_words(const fhegpu_parameters& set) {
  return (size_t{large_dimension(set)} + 1) * set.torus_bits / 64;
}

/// Returns the batch's size in the type that the backend takes. fhegpu's batches are far smaller.
std::uint32_t count_of(const fhegpu_batch& batch) {
  return static_cast<std::uint32_t>(batch.count);
}

// Keys

void load_keyswitch_key(State& state, const fhegpu_parameters& set, const Word* words,
                        size_t count) {
  require_keyswitch(set, 0);
  state.drop(state.keyswitch_key);
  state.keyswitch_key = state.upload(words, count);
}

void load_packing_key(State& state, const fhegpu_parameters& set, const Word* words, size_t count) {
  require_compression(set);
  state.drop(state.packing_key);
  state.packing_key = state.upload(words, count);
}

/// Loads the key of a bootstrap, a decompression or a squash. A multi-bit key stays in
/// coefficients. A classic one goes to the Fourier domain, where it has the same size.
void load_bootstrap_key(State& state, const fhegpu_parameters& set, const Word* words,
                        size_t count) {
  require_bootstrap(set, state.gpu());
  DeviceWords& key = is_squashed(set) ? state.squashing_key : state.bootstrap_key;
  state.drop(key);
  key = state.allocate(count);
  if (is_multi_bit(set)) {
    const auto convert = is_squashed(set)
                             ? cuda_convert_lwe_multi_bit_programmable_bootstrap_key_128_async
                             : cuda_convert_lwe_multi_bit_programmable_bootstrap_key_64_async;
    convert(state.stream(), state.gpu(), key.get(), words, set.lwe_dimension, set.glwe_dimension,
            set.pbs_levels, set.polynomial_size, set.grouping_factor);
  } else {
    // The conversion makes a copy of the key, and a second if shared memory cannot hold its FFT.
    require_memory(2 * count * sizeof(Word), state.gpu());
    const auto convert = is_squashed(set) ? cuda_convert_lwe_programmable_bootstrap_key_128_async
                                          : cuda_convert_lwe_programmable_bootstrap_key_64_async;
    convert(state.stream(), state.gpu(), key.get(), words, set.lwe_dimension, set.glwe_dimension,
            set.pbs_levels, set.polynomial_size);
  }
  cuda_synchronize_stream(state.stream(), state.gpu());
}

// Keyswitch and bootstrap

/// Follows the backend's execute_keyswitch_async, which takes the matrix product at every batch
/// size on the cards that have it.
void keyswitch(State& state, const fhegpu_parameters& set, const fhegpu_batch& batch) {
  require_keyswitch(set, batch.count);
  if (cuda_all_gpus_support_sm80()) {
    cuda_keyswitch_gemm_64_64_async(
        state.stream(), state.gpu(), batch.outputs, batch.output_indices, batch.inputs,
        batch.input_indices, state.keyswitch_key.get(), large_dimension(set), set.lwe_dimension,
        set.keyswitch_base_log, set.keyswitch_levels, count_of(batch), batch.in_order != 0);
  } else {
    cuda_keyswitch_lwe_ciphertext_vector_64_64_async(
        state.stream(), state.gpu(), batch.outputs, batch.output_indices, batch.inputs,
        batch.input_indices, state.keyswitch_key.get(), large_dimension(set), set.lwe_dimension,
        set.keyswitch_base_log, set.keyswitch_levels, count_of(batch));
  }
}

/// Even when it is only asked for a size, the multi-bit bootstrap aborts unless one keybundle for
/// each input fits in half of the free memory.
void require_room_for_keybundles(const State& state, const fhegpu_parameters& set, size_t count) {
  const size_t rows = set.glwe_dimension + 1;
  const size_t keybundle_words = rows * rows * set.pbs_levels * set.polynomial_size;
  if (is_multi_bit(set)) require_memory(2 * count * keybundle_words * sizeof(Word), state.gpu());
}

/// Makes the scratch of a bootstrap or a squash, as the backend's execute_scratch_pbs does.
Scratch bootstrap_scratch(State& state, const fhegpu_parameters& set, std::uint32_t count) {
  const bool squashed = is_squashed(set);
  const auto make = [&](std::int8_t** buffer, bool allocate) {
    if (is_multi_bit(set)) {
      const auto scratch = squashed ? scratch_cuda_multi_bit_programmable_bootstrap_128_async
                                    : scratch_cuda_multi_bit_programmable_bootstrap_64_async;
      return scratch(state.stream(), state.gpu(), buffer, set.glwe_dimension, set.polynomial_size,
                     set.pbs_levels, count, allocate);
    }
    const auto scratch = squashed ? scratch_cuda_programmable_bootstrap_128_async
                                  : scratch_cuda_programmable_bootstrap_64_async;
    return scratch(state.stream(), state.gpu(), buffer, set.lwe_dimension, set.glwe_dimension,
                   set.polynomial_size, set.pbs_levels, count, allocate,
                   set.centered_modulus_switch != 0 ? CENTERED : NO_REDUCTION);
  };
  auto cleanup =
      squashed ? cleanup_cuda_programmable_bootstrap_128 : cleanup_cuda_programmable_bootstrap_64;
  if (is_multi_bit(set)) {
    cleanup = squashed ? cleanup_cuda_multi_bit_programmable_bootstrap_128
                       : cleanup_cuda_multi_bit_programmable_bootstrap_64;
  }
  require_room_for_keybundles(state, set, count);
  Scratch scratch;
  scratch.buffer = state.allocate_buffer(make, [&state, cleanup](std::int8_t** buffer) {
    cleanup(state.stream(), state.gpu(), buffer);
  });
  std::vector<Word> in_order(count);
  std::iota(in_order.begin(), in_order.end(), 0);
  scratch.in_order = state.upload(in_order.data(), count);
  return scratch;
}

/// Follows the backend's execute_pbs_async. A batch that has `functions` is a many-LUT.
void bootstrap(State& state, const fhegpu_parameters& set, const fhegpu_batch& batch) {
  const std::uint32_t count = count_of(batch);
  const Scratch& scratch = state.scratch(Operation::kBootstrap, count,
                                         [&] { return bootstrap_scratch(state, set, count); });
  // The backend writes function f of item i to row f * count + output_indices[i], and fhegpu wants
  // it in row f * count + i.
  const Word* const rows = batch.functions > 0 ? scratch.in_order.get() : batch.output_indices;
  const auto functions = static_cast<std::uint32_t>(std::max<size_t>(batch.functions, 1));
  const auto stride = static_cast<std::uint32_t>(batch.function_stride);
  if (is_multi_bit(set)) {
    cuda_multi_bit_programmable_bootstrap_64_async(
        state.stream(), state.gpu(), batch.outputs, rows, batch.tables, batch.table_indices,
        batch.inputs, batch.input_indices, state.bootstrap_key.get(), scratch.buffer.get(),
        set.lwe_dimension, set.glwe_dimension, set.polynomial_size, set.grouping_factor,
        set.pbs_base_log, set.pbs_levels, count, functions, stride);
  } else {
    cuda_programmable_bootstrap_64_async(
        state.stream(), state.gpu(), batch.outputs, rows, batch.tables, batch.table_indices,
        batch.inputs, batch.input_indices, state.bootstrap_key.get(), scratch.buffer.get(),
        set.lwe_dimension, set.glwe_dimension, set.polynomial_size, set.pbs_base_log,
        set.pbs_levels, count, functions, stride);
  }
}

// Compression and squashing

/// Returns the batch's inputs, of `width` words each, in the order of its items.
const Word* inputs_in_order(const State& state, const fhegpu_batch& batch, size_t width,
                            const Scratch& scratch) {
  if (batch.in_order != 0) return batch.inputs;
  gather(batch.inputs, {batch.input_indices, batch.count, width}, scratch.inputs.get(),
         state.stream());
  return scratch.inputs.get();
}

/// Has `write` put large LWEs in the order of the batch's items, and moves them to their rows.
void write_outputs(const State& state, const fhegpu_batch& batch, const Scratch& scratch,
                   const std::function<void(Word*)>& write) {
  write(batch.in_order != 0 ? batch.outputs : scratch.outputs.get());
  if (batch.in_order != 0) return;
  scatter(scratch.outputs.get(),
          {batch.output_indices, batch.count, large_words(*batch.parameters)}, batch.outputs,
          state.stream());
}

/// Returns the bits of a stored GLWE that holds `lwes` LWEs, without its padding.
size_t stored_bits(const fhegpu_packing& packing, size_t lwes) {
  return (size_t{packing.glwe_dimension} * packing.polynomial_size + lwes) * packing.storage_bits;
}

size_t full_glwe_words(const fhegpu_packing& packing) {
  return (stored_bits(packing, packing.lwes_per_glwe) + 63) / 64;
}

// The backend's lists have one type for inputs and outputs, so these two cast away const.

CudaLweCiphertextListFFI lwe_list(const Word* words, const fhegpu_batch& batch) {
  return {.ptr = const_cast<Word*>(words),
          .num_radix_blocks = count_of(batch),
          .lwe_dimension = large_dimension(*batch.parameters)};
}

CudaPackedGlweCiphertextListFFI packed_list(const Word* words, const fhegpu_batch& batch) {
  const fhegpu_packing& packing = batch.parameters->packing;
  return {.ptr = const_cast<Word*>(words),
          .storage_log_modulus = packing.storage_bits,
          .num_lwes_stored_per_glwe = packing.lwes_per_glwe,
          .total_lwe_bodies_count = count_of(batch),
          .glwe_dimension = packing.glwe_dimension,
          .polynomial_size = packing.polynomial_size};
}

Scratch compression_scratch(State& state, const fhegpu_parameters& set, std::uint32_t count) {
  const fhegpu_packing& packing = set.packing;
  const auto make = is_squashed(set) ? scratch_cuda_integer_compress_radix_ciphertext_128_async
                                     : scratch_cuda_integer_compress_radix_ciphertext_64_async;
  const auto cleanup = is_squashed(set) ? cleanup_cuda_integer_compress_radix_ciphertext_128
                                        : cleanup_cuda_integer_compress_radix_ciphertext_64;
  Scratch scratch;
  scratch.buffer = state.allocate_buffer(
      [&](std::int8_t** buffer, bool allocate) {
        return make(state.streams(), buffer, packing.glwe_dimension, packing.polynomial_size,
                    large_dimension(set), packing.levels, packing.base_log, count,
                    set.message_modulus, set.carry_modulus, CLASSICAL, packing.lwes_per_glwe,
                    allocate);
      },
      [&state, cleanup](std::int8_t** buffer) { cleanup(state.streams(), buffer); });
  scratch.inputs = state.allocate(count * large_words(set));
  scratch.outputs = state.allocate((count / packing.lwes_per_glwe + 1) * full_glwe_words(packing));
  return scratch;
}

/// Compresses large LWEs or squashed ones, as TFHE-rs's cuda_backend_compress does. The backend
/// stores a last GLWE that is part full as if it were full, so such a list goes to scratch, and is
/// then cut to fhegpu's length.
void compress(State& state, const fhegpu_parameters& set, const fhegpu_batch& batch) {
  const Scratch& scratch = state.scratch(Operation::kCompress, batch.count, [&] {
    return compression_scratch(state, set, count_of(batch));
  });
  const fhegpu_packing& packing = set.packing;
  const size_t last_lwes = batch.count % packing.lwes_per_glwe;
  const auto inputs = lwe_list(inputs_in_order(state, batch, large_words(set), scratch), batch);
  auto outputs = packed_list(last_lwes == 0 ? batch.outputs : scratch.outputs.get(), batch);
  void* const key = state.packing_key.get();
  const auto run = is_squashed(set) ? cuda_integer_compress_radix_ciphertext_128_async
                                    : cuda_integer_compress_radix_ciphertext_64_async;
  run(state.streams(), &outputs, &inputs, &key, scratch.buffer.get());
  if (last_lwes == 0) return;
  const size_t full_words = batch.count / packing.lwes_per_glwe * full_glwe_words(packing);
  copy_bits(scratch.outputs.get(), 64 * full_words + stored_bits(packing, last_lwes), batch.outputs,
            state.stream());
}

Scratch decompression_scratch(State& state, const fhegpu_parameters& set, std::uint32_t count) {
  const CudaLweBootstrapKeyParamsFFI key{
      .input_lwe_dimension = set.lwe_dimension,
      .glwe_dimension = set.glwe_dimension,
      .polynomial_size = set.polynomial_size,
      .base_log = set.pbs_base_log,
      .level_count = set.pbs_levels,
      .big_lwe_dimension = large_dimension(set),
      .pbs_type = is_multi_bit(set) ? MULTI_BIT : CLASSICAL,
      .grouping_factor = is_multi_bit(set) ? set.grouping_factor : 0};
  require_room_for_keybundles(state, set, count);
  Scratch scratch;
  scratch.buffer = state.allocate_buffer(
      [&](std::int8_t** buffer, bool allocate) {
        return scratch_cuda_integer_decompress_radix_ciphertext_64_async(
            state.streams(), buffer, set.glwe_dimension, set.polynomial_size,
            set.packing.glwe_dimension, set.packing.polynomial_size, key, count,
            set.message_modulus, set.carry_modulus, allocate, NO_REDUCTION);
      },
      [&state](std::int8_t** buffer) {
        cleanup_cuda_integer_decompress_radix_ciphertext_64(state.streams(), buffer);
      });
  scratch.outputs = state.allocate(count * large_words(set));
  scratch.in_order_on_host.resize(count);
  std::iota(scratch.in_order_on_host.begin(), scratch.in_order_on_host.end(), 0);
  return scratch;
}

/// Decompresses a whole list, as TFHE-rs's cuda_backend_decompress does. The backend reads no
/// further into a last GLWE than it is filled, so it takes fhegpu's shorter list as it is.
void decompress(State& state, const fhegpu_parameters& set, const fhegpu_batch& batch) {
  require_decompression(set);
  const Scratch& scratch = state.scratch(Operation::kDecompress, batch.count, [&] {
    return decompression_scratch(state, set, count_of(batch));
  });
  const auto inputs = packed_list(batch.inputs, batch);
  void* const key = state.bootstrap_key.get();
  write_outputs(state, batch, scratch, [&](Word* words) {
    auto outputs = lwe_list(words, batch);
    cuda_integer_decompress_radix_ciphertext_64_async(state.streams(), &outputs, &inputs,
                                                      scratch.in_order_on_host.data(), &key,
                                                      scratch.buffer.get());
  });
}

/// Returns the lookup table of the identity on the 128-bit torus, as a GLWE with no mask. Each
/// message fills one box of coefficients, centred on its own, so the last half box is message 0.
std::vector<Torus128> squashing_table(const fhegpu_parameters& set) {
  const size_t messages = size_t{set.message_modulus} * set.carry_modulus;
  const size_t box = set.polynomial_size / messages;
  std::vector<Torus128> table(large_dimension(set));
  for (size_t i = 0; i < set.polynomial_size; ++i)
    table.push_back((Torus128{1} << 127) / messages * ((i + box / 2) / box % messages));
  return table;
}

/// Runs the 128-bit bootstrap of the backend's integer_radix_apply_noise_squashing. The keyswitch
/// before it is a call of its own in fhegpu.
void squash(State& state, const fhegpu_parameters& set, const fhegpu_batch& batch) {
  const std::uint32_t count = count_of(batch);
  const size_t small_words = set.lwe_dimension + 1;
  const Scratch& scratch = state.scratch(Operation::kSquash, count, [&] {
    Scratch made = bootstrap_scratch(state, set, count);
    made.inputs = state.allocate(count * small_words);
    made.outputs = state.allocate(count * large_words(set));
    const std::vector<Torus128> table = squashing_table(set);
    made.table = state.upload(table.data(), 2 * table.size());
    return made;
  });
  const Word* const inputs = inputs_in_order(state, batch, small_words, scratch);
  write_outputs(state, batch, scratch, [&](Word* outputs) {
    if (is_multi_bit(set)) {
      cuda_multi_bit_programmable_bootstrap_128_async(
          state.stream(), state.gpu(), outputs, scratch.in_order.get(), scratch.table.get(), inputs,
          scratch.in_order.get(), state.squashing_key.get(), scratch.buffer.get(),
          set.lwe_dimension, set.glwe_dimension, set.polynomial_size, set.grouping_factor,
          set.pbs_base_log, set.pbs_levels, count, /*num_many_lut=*/0, /*lut_stride=*/0);
    } else {
      cuda_programmable_bootstrap_128_async(
          state.stream(), state.gpu(), outputs, scratch.table.get(), inputs,
          state.squashing_key.get(), scratch.buffer.get(), set.lwe_dimension, set.glwe_dimension,
          set.polynomial_size, set.pbs_base_log, set.pbs_levels, count);
    }
  });
}

// The C interface

State& state_of(void* state) { return *static_cast<State*>(state); }

/// Calls `work`, and turns what it throws into a status.
template <class Work>
fhegpu_status status_of(const Work& work) {
  thread_local std::string message;
  try {
    work();
    return {FHEGPU_OK, nullptr};
  } catch (const Refusal& refusal) {
    message = refusal.what();
    return {FHEGPU_UNSUPPORTED, message.c_str()};
  } catch (const std::exception& error) {
    message = error.what();
    return {FHEGPU_FAILED, message.c_str()};
  }
}

template <auto kLoad>
fhegpu_status load_key(void* state, const fhegpu_parameters* set, const Word* words, size_t count) {
  return status_of([&] {
    require_addressable(count);
    kLoad(state_of(state), *set, words, count);
  });
}

template <auto kOperation>
fhegpu_status run_batch(void* state, const fhegpu_batch* batch) {
  return status_of([&] {
    const size_t rows = std::max({batch->count, batch->input_rows, batch->output_rows});
    require_addressable(rows * large_words(*batch->parameters));
    if (batch->count > 0) kOperation(state_of(state), *batch->parameters, *batch);
  });
}

fhegpu_status open_state(int device, void** state) {
  return status_of([&] { *state = new State(device); });
}

void close_state(void* state) {
  // After a kernel's fault every CUDA call fails, and freeing anything would abort the process.
  if (cudaStreamSynchronize(state_of(state).stream()) == cudaSuccess) delete &state_of(state);
}

fhegpu_plugin describe() {
  fhegpu_plugin plugin{};
  plugin.version = FHEGPU_PLUGIN_VERSION;
  plugin.name = "tfhe-rs";
  plugin.version_string = TFHE_RS_VERSION;
  plugin.memory = FHEGPU_CUDA_MEMORY;
  plugin.product = FHEGPU_FFT_PRODUCT;
  plugin.group_order = FHEGPU_GROUPS_BACKWARD;
  plugin.general_indices = 1;
  plugin.packing_keeps_ties = 1;
  plugin.most_states = 128;  // States share nothing, so only the memory for their keys limits them.
  plugin.open = open_state;
  plugin.close = close_state;
  plugin.stream = [](void* state) -> void* { return state_of(state).stream(); };
  plugin.load_keyswitch_key = load_key<load_keyswitch_key>;
  plugin.load_bootstrap_key = plugin.load_squashing_key = load_key<load_bootstrap_key>;
  plugin.load_packing_key = load_key<load_packing_key>;
  plugin.keyswitch = run_batch<keyswitch>;
  plugin.bootstrap = plugin.many_lut = run_batch<bootstrap>;
  plugin.compress = plugin.compress_squashed = run_batch<compress>;
  plugin.decompress = run_batch<decompress>;
  plugin.squash = run_batch<squash>;
  return plugin;
}

}  // namespace
}  // namespace fhegpu::tfhe_rs

const fhegpu_plugin* fhegpu_get_plugin(uint32_t newest_version) {
  static const fhegpu_plugin plugin = fhegpu::tfhe_rs::describe();
  return newest_version >= FHEGPU_PLUGIN_VERSION ? &plugin : nullptr;
}
