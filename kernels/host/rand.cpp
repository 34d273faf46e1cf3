#include <algorithm>
#include <vector>

#include "kernels/host/operations.hpp"
#include "kernels/rand/random_block.hpp"

namespace fhegpu::kernels::host {

void encrypted_rand(Threads threads, const BootstrapShape& shape, const RandomIntegers& integers,
                    const BootstrapKey& key, const AesStream& masks, u64* outputs) {
  const size_t count = integers.bootstraps();
  const u32 input_words = shape.lwe_dimension + 1;
  const u32 output_words = shape.large_dimension() + 1;
  std::fill_n(outputs, integers.count * integers.blocks * output_words, 0);
  if (count == 0) return;

  // All blocks but an integer's last have the same table.
  const u32 last = integers.random_blocks() - 1;
  std::vector<u64> tables;
  for (const u32 block : {0U, last}) {
    for (u32 i = 0; i < shape.glwe_words(); ++i) {
      tables.push_back(
          random_table_word(shape, integers.plaintext_bits, integers.bits_of(block), i));
    }
  }
  std::vector<u64> inputs(count * input_words);
  std::vector<u32> table_indices(count);
  std::vector<u32> output_indices(count);
  threads.for_each(count, [&](size_t c) {
    for (u32 i = 0; i < input_words; ++i) {
      inputs[c * input_words + i] =
          random_input_word(masks, kAesTable, shape.lwe_dimension, shape.degree_bits(), c, i);
    }
    table_indices[c] = c % integers.random_blocks() == last ? 1 : 0;
    output_indices[c] = integers.output_of(c);
  });

  const LweOutputs random{outputs, output_words, output_indices.data()};
  bootstrap(threads, shape, key,
            {.ciphertexts = {inputs.data(), input_words},
             .tables = {tables.data(), shape.glwe_words(), table_indices.data()},
             .modulus_switch = {}},
            count, random);
  for (size_t c = 0; c < count; ++c) {
    const u32 bits = integers.bits_of(static_cast<u32>(c % integers.random_blocks()));
    random[c].as<u64>()[output_words - 1] += random_body_offset(integers.plaintext_bits, bits);
  }
}

}  // namespace fhegpu::kernels::host
