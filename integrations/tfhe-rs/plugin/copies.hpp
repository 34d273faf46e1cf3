// Copies on the GPU between fhegpu's arrays and those of TFHE-rs. Its compression, decompression
// and squashing take their ciphertexts in order, where fhegpu names each by an index. All pointers
// are to the GPU's memory, and each function only queues its work on `stream`.

#pragma once

#include <cstddef>
#include <cstdint>

#include <cuda_runtime_api.h>

namespace fhegpu::tfhe_rs {

/// Rows of `width` 64-bit words each, of which `count` are picked by `indices`.
struct PickedRows {
  const std::uint64_t* indices;
  size_t count;
  size_t width;
};

/// Copies row `rows.indices[i]` of `from` to row i of `to`.
void gather(const std::uint64_t* from, const PickedRows& rows, std::uint64_t* to,
            cudaStream_t stream);

/// Copies row i of `from` to row `rows.indices[i]` of `to`.
void scatter(const std::uint64_t* from, const PickedRows& rows, std::uint64_t* to,
             cudaStream_t stream);

/// Copies the first `bits` bits of a little-endian string, and pads them with zeros to a whole
/// word.
void copy_bits(const std::uint64_t* from, size_t bits, std::uint64_t* to, cudaStream_t stream);

}  // namespace fhegpu::tfhe_rs
