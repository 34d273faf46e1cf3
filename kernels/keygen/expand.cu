#include "kernels/core/aes_reader.cuh"
#include "kernels/keygen/expand.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

__global__ void expand_words(const __grid_constant__ StoredRows stored, size_t count, u64* rows) {
  const size_t index = grid_thread();
  if (index < count) rows[index] = stored.expanded_word(kDeviceAesTable, index);
}

}  // namespace

void expand_rows(const StoredRows& stored, u64* rows, StreamView stream) {
  const size_t count = stored.rows * stored.encoding.row_words();
  launch(expand_words, thread_per_item(count), stream, stored, count, rows);
}

}  // namespace fhegpu::kernels
