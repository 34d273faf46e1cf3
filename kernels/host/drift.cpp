#include <cmath>

#include "kernels/host/operations.hpp"

namespace fhegpu::kernels::host {
namespace {

/// The drift of the standard switch, plus so many standard deviations of the rest of its error.
/// `zero` is null for the input by itself.
double measure(const DriftShape& shape, InputWords input, const u64* zero) {
  const auto error_of = [&](u32 index) {
    const u64 word = input[index] + (zero == nullptr ? 0 : zero[index]);
    const u64 rounded = round_to_bits(word, shape.degree_bits) << (64 - shape.degree_bits);
    return static_cast<double>(static_cast<i64>(rounded - word) >> (64 - shape.word_bits));
  };
  double sum = 0;
  double squares = 0;
  for (u32 i = 0; i < shape.lwe_dimension; ++i) {
    const double error = error_of(i);
    sum += error;
    squares += error * error;
  }
  return std::abs(error_of(shape.lwe_dimension) - sum / 2) +
         shape.sigma_factor * std::sqrt(squares / 4 + shape.input_variance);
}

}  // namespace

void reduce_drift(Threads threads, const DriftShape& shape, const u64* zeros, LweInputs inputs,
                  size_t count, LweOutputs outputs) {
  const size_t width = shape.lwe_dimension + 1;
  threads.for_each(count, [&](size_t c) {
    const u64* best = nullptr;
    double least = measure(shape, inputs[c], nullptr);
    for (u32 tried = 0; tried < shape.zeros && least > shape.bound; ++tried) {
      const u64* const zero = zeros + tried * width;
      if (const double found = measure(shape, inputs[c], zero); found < least) {
        least = found;
        best = zero;
      }
    }
    for (size_t i = 0; i < width; ++i)
      outputs[c].store(i, inputs[c][i] + (best == nullptr ? 0 : best[i]));
  });
}

}  // namespace fhegpu::kernels::host
