#pragma once

#include <cstdint>

#include <cuda_runtime_api.h>

namespace fhegpu::drop_in {

/// Queues the writing of a many-LUT's output indices. TFHE-rs has one index for each of the `count`
/// items, and puts function f of item i in row f * count + item_rows[i]. fhegpu takes an index for
/// each output, so `output_rows` gets those rows as [function][item].
void write_function_rows(const std::uint64_t* item_rows, std::uint32_t count,
                         std::uint32_t functions, std::uint64_t* output_rows, cudaStream_t stream);

}  // namespace fhegpu::drop_in
