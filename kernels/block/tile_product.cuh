#pragma once

#include "kernels/math/fft_pass.hpp"
#include "kernels/math/slot_product.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {

using SharedSpectra = OrderedArray<Complex, SwizzledOrder>;

/// A block's part of a step: for a few ciphertexts, the remainders at one node of the FFT tree.
struct Tile {
  u32 first_ciphertext;
  u32 ciphertexts;      ///< Those that exist; at most 2^log_ciphertexts.
  int log_ciphertexts;  ///< Of the launch.
  Remainders remainders;
  SharedSpectra digits;    ///< [ciphertext][row][value]
  SharedSpectra products;  ///< [ciphertext][column][value]
};

/// Runs the passes between nodes of 2^log_span values and single slots. Each starts with a barrier.
template <Direction Way>
FHEGPU_DEVICE void transform_tile(SharedSpectra values, u32 polynomials, Remainders remainders,
                                  int log_span, const FourierTables& tables) {
  for_each_pass<Way>(log_span, 0, [&](FftPass pass) {
    __syncthreads();
    run_pass<Way>(values, polynomials << remainders.log_size, remainders, pass, tables,
                  block_share());
  });
}

template <int Terms>
FHEGPU_DEVICE void multiply_tile(const Rotation& rotation, const Tile& tile, u32 step) {
  // Eight lanes read one cache line of the key, and the next eight read it for the next ciphertext.
  constexpr int kLineBits = 3;
  const int log_size = tile.remainders.log_size;
  const u32 first_slot = low_bits(tile.remainders.node << log_size, rotation.fourier.log_slots());
  for (u32 item = threadIdx.x; item < 1U << (log_size + tile.log_ciphertexts); item += blockDim.x) {
    const u32 ciphertext = low_bits(item >> kLineBits, tile.log_ciphertexts);
    if (ciphertext >= tile.ciphertexts) continue;
    const u32 position =
        (item >> (kLineBits + tile.log_ciphertexts) << kLineBits) + low_bits(item, kLineBits);
    // position() is its own inverse, but it would leave a tile of fewer than 64 slots.
    const u32 slot = log_size >= 6 ? rotation.key.position(position) : position;
    multiply_slot<Terms, SharedSpectra>(
        rotation, tile.first_ciphertext + ciphertext, step, first_slot + slot,
        {tile.digits, (ciphertext * rotation.key.rows << log_size) + slot, log_size},
        {tile.products, (ciphertext * rotation.key.columns << log_size) + slot, log_size});
  }
}

/// Takes digits that are split into nodes of 2^log_span values to products that are merged as far.
/// It starts and ends with a barrier.
template <int Terms>
FHEGPU_DEVICE void tile_product(const Rotation& rotation, const Tile& tile, int log_span,
                                u32 step) {
  transform_tile<Direction::kForward>(tile.digits, tile.ciphertexts * rotation.key.rows,
                                      tile.remainders, log_span, rotation.fourier);
  __syncthreads();
  multiply_tile<Terms>(rotation, tile, step);
  transform_tile<Direction::kInverse>(tile.products, tile.ciphertexts * rotation.key.columns,
                                      tile.remainders, log_span, rotation.fourier);
  __syncthreads();
}

}  // namespace fhegpu::kernels
