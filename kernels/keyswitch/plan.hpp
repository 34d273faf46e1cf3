#pragma once

// How a GPU keyswitch becomes a matrix product of bytes on the int8 tensor cores, and the plan that
// divides that product among thread blocks.
//
// For a batch, the sum in keyswitch.hpp is a matrix product modulo 2^64, of the key by the digits.
// The tensor cores multiply only bytes, so each key word is cut into unsigned bytes and each digit
// into signed ones:
//
//     S[w, y][c] = sum over i and p of K[w, y][i, p] * D[i, p][c]      (32-bit sums)
//     word w of output c -= sum over y of S[w, y][c] * 256^y           (modulo 2^64)
//
// - A row (w, y) of K and S stands for byte y of output word w.
// - A column c of D and S stands for one ciphertext.
// - The depth (i, p), over which the product sums, runs over each input mask word i and each of its
//   planes p. A plane is one byte of one level's digit. For byte t of a digit, K has the bytes of
//   (key word * 256^t), so all planes add up with the same weight.
//
// The matrices are cut up like this:
//
//     key tile     256 rows: 32 output words of 64 bits, or 64 of 32 bits
//     batch tile   the 8 to 192 columns that one thread block takes
//     slice        64 of the depth: 64 consecutive input words at one plane
//     half         32 of a slice's depth, which one tensor-core instruction sums over
//
// A thread block multiplies one key tile by one batch tile over a range of slices (a split-K
// product), and subtracts its sums from the outputs atomically. K and D are both stored in the
// order in which the tensor cores take them, so that they load linearly.

#include "kernels/core/device_limits.hpp"
#include "kernels/core/shapes.hpp"

namespace fhegpu::kernels::keyswitch {

/// The sizes of the byte matrices for one shape. The key lies as [key tile][slice], and each of
/// those is a KeySlice (chunk.cuh).
struct KeyswitchLayout {
  /// The number of input words in a slice.
  static constexpr u32 kSliceDepth = 64;
  /// The rows that a warp takes. Each of its 8 groups of four lanes sums the 8 bytes of one 64-bit
  /// output word, or of two 32-bit ones.
  static constexpr u32 kWarpRows = 64;
  static constexpr u32 kWarpsPerTile = 4;
  static constexpr u32 kTileRows = kWarpsPerTile * kWarpRows;

  KeyswitchShape shape;

  /// Returns the signed bytes in a digit. A digit of base 2^B is from -2^(B-1) to 2^(B-1), both
  /// included, and so needs B + 1 bits. Each byte meets its own copy of the key's row, shifted to
  /// that byte's weight.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 digit_bytes() const {
    return shape.keyswitch.base_log / 8 + 1;
  }
  /// Returns the digit bytes that one input word becomes, over all levels.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 planes() const {
    return shape.keyswitch.levels * digit_bytes();
  }
  /// Returns the slices in the whole depth.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 slices() const {
    return shape.input_dimension / kSliceDepth * planes();
  }
  /// Returns the index of the slice that holds one plane of mask word `input`.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 slice(u32 input, u32 plane) const {
    return input / kSliceDepth * planes() + plane;
  }
  /// Returns the output words in a warp's rows: 8 of 64 bits, or 16 of 32 bits.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 warp_words() const {
    return kWarpRows * 8 / shape.word_bits();
  }
  /// Returns the tiles that cover all output words. Rows of zeros fill up the last one.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 key_tiles() const {
    return static_cast<u32>(ceil_div(shape.output_words(), kWarpsPerTile * warp_words()));
  }
  [[nodiscard]] constexpr size_t key_bytes() const {
    return size_t{key_tiles()} * slices() * kTileRows * kSliceDepth;
  }
};

/// The ciphertexts in a batch tile, for each of the four product kernels. The first three kernels
/// use mma.sync (keyswitch.cu).
inline constexpr u32 kKeyswitchTiles[] = {8, 32, 128, 192};
/// The index in kKeyswitchTiles of the kernel that uses wgmma (warpgroup_product.cu).
inline constexpr int kWarpgroupTile = 3;
/// The thread blocks in a cluster of the wgmma kernel.
inline constexpr u32 kWarpgroupTileBlocks = 2;

/// The buffers in the ring through which an mma.sync kernel streams its slices, on a GPU whose
/// shared memory has room for the long ring, and on one with only 64 KiB.
inline constexpr u32 kLongRing = 4;
inline constexpr u32 kShortRing = 2;

/// Returns the shared memory of such a ring. A buffer holds one slice of the key tile, and one of a
/// batch tile that has this many ciphertexts.
constexpr size_t ring_bytes(u32 buffers, u32 ciphertexts) {
  return size_t{buffers} * (KeyswitchLayout::kTileRows + ciphertexts) *
         KeyswitchLayout::kSliceDepth;
}

/// The product kernel and the division of work for one shape and batch size.
struct KeyswitchPlan {
  KeyswitchShape shape;
  size_t batch;
  u32 chunk = 0;  ///< The most ciphertexts in one launch, which bounds the scratch.
  int tile;       ///< An index into kKeyswitchTiles.
  /// The buffers in the ring of an mma.sync kernel. The wgmma kernel has a ring of its own.
  u32 buffers = kLongRing;
  /// The slices that one thread block sums over. Splitting the depth among blocks fills the GPU at
  /// small batches, and keeps the 32-bit sums from overflowing.
  u32 slices_per_block = 0;
  size_t scratch_bytes = 0;  ///< Room for the digits of one chunk.
  /// Whether a key of 32-bit words gives 64-bit outputs that hold the whole signed sums, with the
  /// carries that the 32-bit torus would drop. Packing sets this to build 128-bit words from four
  /// such sums.
  bool keeps_carries = false;

  /// Returns the thread blocks in a cluster, which is 1 for the kernels that run without clusters.
  [[nodiscard]] u32 cluster_blocks() const {
    return tile == kWarpgroupTile ? kWarpgroupTileBlocks : 1;
  }
  [[nodiscard]] u32 cluster_ciphertexts() const { return cluster_blocks() * kKeyswitchTiles[tile]; }
  /// Returns the grid size of the product for `count` ciphertexts: a thread block for each batch
  /// tile, key tile and range of slices, in whole clusters.
  [[nodiscard]] size_t product_blocks(size_t count) const {
    const KeyswitchLayout layout{shape};
    return ceil_div(count, cluster_ciphertexts()) * cluster_blocks() * layout.key_tiles() *
           ceil_div(layout.slices(), slices_per_block);
  }
};

/// Plans the keyswitch of `batch` ciphertexts. It looks only at its arguments, and needs no GPU.
KeyswitchPlan plan_keyswitch(const KeyswitchShape& shape, size_t batch, const DeviceLimits& device);

}  // namespace fhegpu::kernels::keyswitch
