#include "kernels/keygen/sampling.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

__global__ void secret_bits(const __grid_constant__ AesStream stream, u64 position, u32 count,
                            u64* bits) {
  if (grid_thread() < count) bits[grid_thread()] = read_bits(stream, position + grid_thread(), 1);
}

constexpr u32 kRowsPerBlock = 4;

/// A warp encrypts one row.
__global__ void keyswitch_rows(KeyswitchShape shape, SecretKeys keys,
                               const __grid_constant__ KeySampler sampler, KeyswitchRows rows) {
  const size_t local_row = grid_thread() / kWarpSize;
  const u32 levels = shape.gadget.levels;
  if (local_row >= size_t{rows.inputs} * levels) return;
  const size_t row = size_t{rows.first_input} * levels + local_row;
  u64* words = rows.words + local_row * shape.output_words();

  u64 body = 0;
  for (u32 i = threadIdx.x % kWarpSize; i < shape.output_dimension; i += kWarpSize) {
    const u64 mask = sampler.mask(row * shape.output_dimension + i);
    words[i] = mask;
    body += mask * keys.small[i];
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    body += __shfl_xor_sync(~0U, body, distance);
  }
  if (threadIdx.x % kWarpSize == 0) {
    const u64 plaintext = keys.large[row / levels]
                          << shape.gadget.shift(static_cast<int>(row % levels));
    words[shape.output_dimension] = body + plaintext + sampler.noise(row);
  }
}

}  // namespace

void generate_secret_keys(const BootstrapShape& shape, u128 seed, SecretKeys keys,
                          StreamView stream) {
  const AesStream bytes(seed);
  const u32 large = shape.large_dimension();
  launch(secret_bits, thread_per_item(large), stream, bytes, 0, large, keys.large);
  launch(secret_bits, thread_per_item(shape.lwe_dimension), stream, bytes, large,
         shape.lwe_dimension, keys.small);
}

void generate_keyswitch_rows(const KeyswitchShape& shape, SecretKeys keys, const KeyOrigin& origin,
                             const KeyNoise& noise, const KeyswitchRows& rows, StreamView stream) {
  const size_t levels = shape.gadget.levels;
  const KeySampler sampler(origin, noise, shape.modulus_bits, rows.first_input * levels);
  launch(keyswitch_rows, {ceil_div(rows.inputs * levels, kRowsPerBlock), kRowsPerBlock * kWarpSize},
         stream, shape, keys, sampler, rows);
}

}  // namespace fhegpu::kernels
