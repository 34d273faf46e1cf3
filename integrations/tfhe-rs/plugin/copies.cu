#include <stdexcept>

#include "integrations/tfhe-rs/plugin/copies.hpp"

namespace fhegpu::tfhe_rs {
namespace {

constexpr unsigned kThreads = 256;
constexpr size_t kWordBits = 64;

/// Each thread copies one word. The grid's x is the item, since only x may pass 65,535.
template <bool kGathers>
__global__ void copy_rows(const std::uint64_t* from, PickedRows rows, std::uint64_t* to) {
  const size_t column = size_t{blockIdx.y} * kThreads + threadIdx.x;
  if (column >= rows.width) return;
  const size_t in_order = blockIdx.x * rows.width + column;
  const size_t picked = rows.indices[blockIdx.x] * rows.width + column;
  to[kGathers ? in_order : picked] = from[kGathers ? picked : in_order];
}

__global__ void copy_leading_bits(const std::uint64_t* from, size_t bits, std::uint64_t* to) {
  const size_t word = size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (word * kWordBits >= bits) return;
  const size_t bits_left = bits - word * kWordBits;
  to[word] = bits_left >= kWordBits ? from[word] : from[word] % (std::uint64_t{1} << bits_left);
}

unsigned blocks_for(size_t words) {
  return static_cast<unsigned>((words + kThreads - 1) / kThreads);
}

dim3 grid_for(const PickedRows& rows) {
  return {static_cast<unsigned>(rows.count), blocks_for(rows.width)};
}

void check_launch() {
  const cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

}  // namespace

void gather(const std::uint64_t* from, const PickedRows& rows, std::uint64_t* to,
            cudaStream_t stream) {
  copy_rows<true><<<grid_for(rows), kThreads, 0, stream>>>(from, rows, to);
  check_launch();
}

void scatter(const std::uint64_t* from, const PickedRows& rows, std::uint64_t* to,
             cudaStream_t stream) {
  copy_rows<false><<<grid_for(rows), kThreads, 0, stream>>>(from, rows, to);
  check_launch();
}

void copy_bits(const std::uint64_t* from, size_t bits, std::uint64_t* to, cudaStream_t stream) {
  const size_t words = (bits + kWordBits - 1) / kWordBits;
  copy_leading_bits<<<blocks_for(words), kThreads, 0, stream>>>(from, bits, to);
  check_launch();
}

}  // namespace fhegpu::tfhe_rs
