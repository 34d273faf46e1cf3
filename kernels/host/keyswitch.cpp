#include <algorithm>
#include <vector>

#include "kernels/host/operations.hpp"
#include "kernels/host/vectorized.hpp"

namespace fhegpu::kernels::host {

namespace {

/// Ciphertexts that share each read of the key.
constexpr size_t kMostTogether = 16;

FHEGPU_VECTORIZED void keyswitch_together(const KeyswitchShape& shape, const u64* key,
                                          LweInputs inputs, size_t count, LweOutputs outputs) {
  const size_t width = shape.output_words();
  std::vector<u64> sums(count * width);
  for (size_t c = 0; c < count; ++c) {
    sums[c * width + width - 1] = shape.output_body(inputs[c][shape.input_dimension]);
  }
  for (size_t i = 0; i < shape.input_dimension; ++i, key += shape.gadget.levels * width) {
    for (size_t c = 0; c < count; ++c) {
      BalancedDigits digits(inputs[c][i], shape.gadget);
      u64* const output = &sums[c * width];
      for (int level = 0; level < shape.gadget.levels; ++level) {
        const auto digit = static_cast<u64>(digits.next(shape.gadget.base_log));
        for (size_t j = 0; j < width; ++j) output[j] -= digit * key[level * width + j];
      }
    }
  }
  for (size_t c = 0; c < count; ++c) {
    for (size_t j = 0; j < width; ++j) outputs[c].store(j, sums[c * width + j]);
  }
}

}  // namespace

void keyswitch(Threads threads, const KeyswitchShape& shape, const u64* key, LweInputs inputs,
               size_t count, LweOutputs outputs) {
  const size_t together = std::clamp<size_t>(count / threads.count, 1, kMostTogether);
  threads.for_each_run(count, together, [&](size_t first, size_t end) {
    keyswitch_together(shape, key, inputs.from(first), end - first, outputs.from(first));
  });
}

}  // namespace fhegpu::kernels::host
