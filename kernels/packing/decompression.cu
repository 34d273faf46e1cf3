#include "kernels/packing/decompression.hpp"
#include "kernels/packing/words.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels::packing {
namespace {

/// The lookup table, and then each value's LWE.
size_t unpacked_words(const Decompression& plan) {
  return plan.shape.bootstrap.glwe_words() +
         plan.bootstrap.count * (plan.shape.bootstrap.lwe_dimension + 1);
}

__global__ void unpack(DecompressionShape shape, const u64* list, std::span<u64> words) {
  if (grid_thread() >= words.size()) return;
  const u32 lwe_words = shape.bootstrap.lwe_dimension + 1;
  const size_t in_lwes = grid_thread() - shape.bootstrap.glwe_words();
  words.data()[grid_thread()] =
      grid_thread() < shape.bootstrap.glwe_words()
          ? decompression_table_word(shape, static_cast<u32>(grid_thread()))
          : unpacked_word(shape.packing, list, in_lwes / lwe_words, in_lwes % lwe_words);
}

}  // namespace

size_t Decompression::scratch_bytes() const {
  return Scratch::bytes_for<u64>(unpacked_words(*this)) + bootstrap.scratch_bytes();
}

void Decompression::run(const BootstrapKey& key, const u64* list, LweOutputs outputs,
                        Scratch scratch, StreamView stream) const {
  if (bootstrap.count == 0) return;
  const std::span words(scratch.take<u64>(unpacked_words(*this)), unpacked_words(*this));
  launch(unpack, thread_per_item(words.size()), stream, shape, list, words);
  const LweInputs lwes{words.data() + shape.bootstrap.glwe_words(),
                       shape.bootstrap.lwe_dimension + 1};
  kernels::bootstrap(bootstrap, key, {lwes, {words.data()}, {}}, outputs, scratch, stream);
}

}  // namespace fhegpu::kernels::packing
