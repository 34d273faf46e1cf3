#include "kernels/bootstrap/many_lut.hpp"
#include "kernels/core/extraction.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

constexpr u32 kThreads = 512;

GlweOutputs take_accumulators(const BootstrapPlan& rotation, Scratch& scratch) {
  const BootstrapShape& shape = rotation.shape;
  return {scratch.take<u8>(rotation.count * shape.glwe_words() * bytes_of(shape.width)),
          shape.glwe_words(), nullptr, shape.width};
}

/// A block writes one output.
__global__ __launch_bounds__(kThreads) void extract(BootstrapShape shape, u32 count, u32 stride,
                                                    GlweInputs accumulators, LweOutputs outputs) {
  const InputWords glwe = accumulators[blockIdx.x % count];
  const OutputWords output = outputs[blockIdx.x];
  for (u32 i = threadIdx.x; i <= shape.large_dimension(); i += kThreads) {
    output.store(i, extracted_word(glwe, shape.polynomial_size, shape.large_dimension(),
                                   blockIdx.x / count * stride, i));
  }
}

}  // namespace

size_t ManyLut::scratch_bytes() const {
  return Scratch::measure([&](Scratch& scratch) { take_accumulators(rotation, scratch); }) +
         rotation.scratch_bytes();
}

void ManyLut::run(const BootstrapKey& key, const BootstrapInputs& inputs, LweOutputs outputs,
                  Scratch scratch, StreamView stream) const {
  const GlweOutputs accumulators = take_accumulators(rotation, scratch);
  bootstrap(rotation, key, inputs, accumulators, scratch, stream);
  launch(extract, {functions * rotation.count, kThreads}, stream, rotation.shape,
         static_cast<u32>(rotation.count), stride, accumulators.as_inputs(), outputs);
}

}  // namespace fhegpu::kernels
