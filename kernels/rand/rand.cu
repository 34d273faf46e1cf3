#include <algorithm>

#include "kernels/core/aes_reader.cuh"
#include "kernels/rand/rand.hpp"
#include "kernels/rand/random_block.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

constexpr u32 kThreads = 256;

/// Writes the inputs, the tables and the index arrays of the bootstrap that makes every random
/// block.
__global__ void prepare(BootstrapShape shape, int degree_bits, RandomIntegers integers,
                        const __grid_constant__ AesStream masks, RandPlan::Arrays batch) {
  const size_t item = grid_thread();
  const u32 last = integers.random_blocks() - 1;
  const u32 input_words = shape.lwe_dimension + 1;
  if (item < integers.bootstraps() * input_words) {
    batch.inputs[item] = random_input_word(masks, kDeviceAesTable, shape.lwe_dimension, degree_bits,
                                           item / input_words, item % input_words);
  }
  if (item < RandPlan::kTables * shape.glwe_words()) {
    const u32 bits = integers.bits_of(item < shape.glwe_words() ? 0 : last);
    batch.tables[item] =
        random_table_word(shape, integers.plaintext_bits, bits, item % shape.glwe_words());
  }
  if (item < integers.bootstraps()) {
    batch.table_indices[item] = item % integers.random_blocks() == last ? 1 : 0;
    batch.output_indices[item] = integers.output_of(item);
  }
}

/// A warp offsets a random block's body, or writes a trivial zero.
__global__ void finish(RandomIntegers integers, LweOutputs outputs) {
  u64* output = outputs[blockIdx.x].as<u64>();
  const u32 block = blockIdx.x % integers.blocks;
  if (block >= integers.random_blocks()) {
    for (size_t word = threadIdx.x; word < outputs.stride; word += kWarpSize) output[word] = 0;
  } else if (threadIdx.x == 0) {
    output[outputs.stride - 1] +=
        random_body_offset(integers.plaintext_bits, integers.bits_of(block));
  }
}

}  // namespace

void encrypted_rand(const RandPlan& plan, const BootstrapKey& key, const AesStream& masks,
                    u64* outputs, Scratch scratch, StreamView stream) {
  const BootstrapShape& shape = plan.bootstrap.shape;
  const RandomIntegers& integers = plan.integers;
  const size_t count = integers.bootstraps();
  const size_t input_words = shape.lwe_dimension + 1;
  const size_t table_words = size_t{RandPlan::kTables} * shape.glwe_words();
  const size_t output_words = shape.large_dimension() + 1;

  if (count > 0) {
    const RandPlan::Arrays batch = plan.take_arrays(scratch);
    launch(prepare, thread_per_item(std::max(count * input_words, table_words), kThreads), stream,
           shape, shape.degree_bits(), integers, masks, batch);
    bootstrap(plan.bootstrap, key,
              {.ciphertexts = {batch.inputs, input_words},
               .tables = {batch.tables, shape.glwe_words(), batch.table_indices},
               .modulus_switch = {}},
              LweOutputs{outputs, output_words, batch.output_indices}, scratch, stream);
  }
  launch(finish, {integers.count * integers.blocks, kWarpSize}, stream, integers,
         LweOutputs{outputs, output_words});
}

}  // namespace fhegpu::kernels
