#include <algorithm>

#include "app/backends/cpu/operations.hpp"
#include "app/backends/cpu/vectorized.hpp"
#include "app/model/host.hpp"

namespace fhegpu::cpu {

using namespace kernels;

namespace {

/// Ciphertexts that share each read of the key.
constexpr size_t kLargestGroup = 16;

FHEGPU_VECTORIZED void keyswitch_group(const KeyswitchShape& shape, const Word* key,
                                       LweInputs inputs, size_t count, LweOutputs outputs) {
  const size_t width = shape.output_words();
  for (size_t c = 0; c < count; ++c) {
    std::fill_n(outputs[c], width, 0);
    outputs[c][width - 1] = shape.output_body(inputs[c][shape.input_dimension]);
  }
  for (size_t i = 0; i < shape.input_dimension; ++i, key += shape.gadget.levels * width) {
    for (size_t c = 0; c < count; ++c) {
      BalancedDigits digits(inputs[c][i], shape.gadget);
      Word* const output = outputs[c];
      for (int level = 0; level < shape.gadget.levels; ++level) {
        const auto digit = static_cast<Word>(digits.next(shape.gadget.base_log));
        for (size_t j = 0; j < width; ++j) output[j] -= digit * key[level * width + j];
      }
    }
  }
}

}  // namespace

void keyswitch(const KeyswitchShape& shape, std::span<const Word> key, LweInputs inputs,
               size_t count, LweOutputs outputs) {
  const size_t group = std::clamp<size_t>(count / host_threads(), 1, kLargestGroup);
#pragma omp parallel for
  for (size_t first = 0; first < count; first += group) {
    keyswitch_group(shape, key.data(), inputs.from(first), std::min(group, count - first),
                    outputs.from(first));
  }
}

}  // namespace fhegpu::cpu
