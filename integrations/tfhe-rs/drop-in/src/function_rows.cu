#include <stdexcept>

#include "integrations/tfhe-rs/drop-in/src/function_rows.hpp"

namespace fhegpu::drop_in {
namespace {

constexpr unsigned kThreads = 128;

/// A thread writes the row of one output. The grid's x covers the items, and its y is the function.
__global__ void write_rows(const std::uint64_t* item_rows, std::uint32_t count,
                           std::uint64_t* output_rows) {
  const std::uint32_t item = blockIdx.x * kThreads + threadIdx.x;
  const std::uint64_t first_row = std::uint64_t{blockIdx.y} * count;
  if (item < count) output_rows[first_row + item] = first_row + item_rows[item];
}

}  // namespace

void write_function_rows(const std::uint64_t* item_rows, std::uint32_t count,
                         std::uint32_t functions, std::uint64_t* output_rows, cudaStream_t stream) {
  const dim3 grid((count + kThreads - 1) / kThreads, functions);
  write_rows<<<grid, kThreads, 0, stream>>>(item_rows, count, output_rows);
  const cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

}  // namespace fhegpu::drop_in
