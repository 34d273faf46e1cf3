// The keyswitch on a GPU, as the product of byte matrices that plan.hpp explains. Each chunk of a
// batch takes two kernels:
//
// - decompose_inputs() writes the digit matrix to the scratch, and starts each output as (0, ...,
//   0, body).
// - multiply_tiles() multiplies the key by the digits with mma.sync, and subtracts the result from
//   the outputs. For large batches on Hopper, the kernel of warpgroup_product.cu takes its place.
//
// The keyswitch follows Chillotti et al. (2020). Its form as a product of bytes follows no paper.

#include <algorithm>

#include "kernels/api/gpu_context.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/core/warp.cuh"
#include "kernels/keyswitch/chunk.cuh"
#include "kernels/keyswitch/keyswitch.hpp"
#include "kernels/ptx/memory.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels::keyswitch {
namespace {

using Layout = KeyswitchLayout;

/// A thread of decompose_inputs() takes four mask words, so that their bytes at one plane fill one
/// 32-bit store.
constexpr u32 kWordsPerThread = sizeof(u32);
constexpr u32 kThreadsPerSlice = Layout::kSliceDepth / kWordsPerThread;
constexpr u32 kThreadsPerHalf = kThreadsPerSlice / 2;

/// Starts an output as (0, ..., 0, body), from which the products are then subtracted. The threads
/// of one ciphertext each write their `share` of the words.
FHEGPU_DEVICE void start_output(const KeyswitchShape& shape, InputWords input, OutputWords output,
                                Share share) {
  for (u32 word = share.first; word < shape.output_dimension; word += share.stride) {
    output.store(word, 0);
  }
  if (share.first == 0) {
    output.store(shape.output_dimension, shape.output_body(input[shape.input_dimension]));
  }
}

/// Writes the digit matrix of a chunk, and starts its outputs:
///
///     digit_j(mask word i of ciphertext c) = sum over t of D[i, (j, t)][c] * 256^t
///
/// where each entry of D is a signed byte, and (j, t) is a plane.
///
/// A thread decomposes four consecutive mask words of one ciphertext, and stores four bytes to each
/// plane. Eight threads thus fill one ciphertext's column of half a slice. Columns that only pad
/// the last batch tile get zeros.
__global__ void decompose_inputs(KeyswitchChunk chunk) {
  const Layout& layout = chunk.layout;
  const Gadget gadget = layout.shape.keyswitch;
  const u32 threads = layout.shape.input_dimension / kWordsPerThread;
  const auto ciphertext = static_cast<u32>(grid_thread()) / threads;
  const auto thread = static_cast<u32>(grid_thread()) % threads;
  const u32 first_word = thread * kWordsPerThread;

  BalancedDigits digits[kWordsPerThread] = {};
  if (ciphertext < chunk.count) {
    const InputWords input = chunk.inputs[ciphertext];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kWordsPerThread; ++i) digits[i] = {input[first_word + i], gadget};
    start_output(layout.shape, input, chunk.outputs[ciphertext], {thread, threads});
  }

  const u32 tile = chunk.tile_ciphertexts;
  const size_t slice = size_t{ciphertext / tile} * layout.slices() + layout.slice(first_word, 0);
  const size_t half = 2 * slice + thread / kThreadsPerHalf % 2;
  // A half has 32 bytes for each ciphertext, and each product kernel wants its own order:
  //
  //     mma.sync   [ciphertext][in_half]                 a lane loads 8 consecutive bytes
  //     wgmma      [in_half % 2][ciphertext][in_half / 2]
  //
  // wgmma reads the same two groups of four bytes from two rows of 16 bytes, so both orders match
  // the one layout of the key.
  const u32 in_half = thread % kThreadsPerHalf;
  const u32 position = tile == ptx::kWarpgroupColumns
                           ? (in_half % 2 * tile + ciphertext % tile) * 4 + in_half / 2
                           : ciphertext % tile * kThreadsPerHalf + in_half;
  u32* plane = chunk.digits + half * tile * kThreadsPerHalf + position;
  for (int level = 0; level < gadget.levels; ++level) {
    i64 rest[kWordsPerThread];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kWordsPerThread; ++i) rest[i] = digits[i].next(gadget.base_log);
    for (u32 byte = 0; byte < layout.digit_bytes(); ++byte, plane += tile * kThreadsPerSlice) {
      u32 packed = 0;
      FHEGPU_UNROLL
      for (u32 i = 0; i < kWordsPerThread; ++i) {
        packed |= static_cast<u32>(rest[i] & 0xff) << 8 * i;
        // The byte counts as signed, so one of 128 or more carries 1 into the rest.
        rest[i] = (rest[i] + 128) >> 8;
      }
      *plane = packed;
    }
  }
}

/// How a thread block of multiply_tiles() divides its work, which is one key tile times one batch
/// tile. `Ciphertexts` is the number of columns in the batch tile: 8, 32 or 128. A warp takes 64
/// rows and up to 64 columns, so a block has four warps, or these eight for 128 columns:
///
///                      columns 0-63   columns 64-127
///     rows   0- 63        warp 0          warp 4
///     rows  64-127        warp 1          warp 5
///     rows 128-191        warp 2          warp 6
///     rows 192-255        warp 3          warp 7
template <u32 Ciphertexts>
struct Tiling {
  static constexpr u32 kWarpCiphertexts = Ciphertexts < 64 ? Ciphertexts : 64;
  static constexpr u32 kThreads =
      Layout::kWarpsPerTile * Ciphertexts / kWarpCiphertexts * kWarpSize;
  /// One ptx::multiply_bytes() takes a row operand of 16 rows and a column operand of 8 columns.
  static constexpr u32 kRowOperands = KeySlice::kRowOperands;
  static constexpr u32 kColumnOperands = kWarpCiphertexts / 8;

  /// One slice of a batch tile's digits, as [half][column warp][operand][lane].
  struct alignas(16) DigitSlice {
    uint2 operands[2][Ciphertexts / kWarpCiphertexts][kColumnOperands][kWarpSize];
  };
  /// One buffer of the ring, which holds the same slice of both matrices.
  struct Buffer {
    KeySlice key;
    DigitSlice digits;
  };
  /// A lane's sums: four for each pair of a column operand and a row operand.
  using Sums = i32[kColumnOperands][kRowOperands][4];

  FHEGPU_DEVICE static u32 row_warp() { return threadIdx.x / kWarpSize % Layout::kWarpsPerTile; }
  FHEGPU_DEVICE static u32 column_warp() { return threadIdx.x / kWarpSize / Layout::kWarpsPerTile; }

  /// Starts this thread's share of an asynchronous copy to shared memory, 16 bytes at a time.
  /// `Slice` is KeySlice or DigitSlice. All threads of the block call this.
  template <class Slice>
  FHEGPU_DEVICE static void start_copy(Slice& shared, const Slice& global) {
    constexpr u32 kVectors = sizeof(Slice) / sizeof(uint4);
    FHEGPU_UNROLL
    for (u32 first = 0; first < kVectors; first += kThreads) {
      const u32 i = first + threadIdx.x;
      if (kVectors % kThreads != 0 && i >= kVectors) break;
      ptx::copy_async(reinterpret_cast<uint4*>(&shared) + i,
                      reinterpret_cast<const uint4*>(&global) + i);
    }
  }

  /// A lane's registers of its warp's operands for half a slice.
  struct Operands {
    uint4 rows[kRowOperands];
    uint2 columns[kColumnOperands];

    FHEGPU_DEVICE void load(const Buffer& buffer, u32 half) {
      FHEGPU_UNROLL
      for (u32 r = 0; r < kRowOperands; ++r) {
        rows[r] = buffer.key.operands[row_warp()][half][r][lane()];
      }
      FHEGPU_UNROLL
      for (u32 c = 0; c < kColumnOperands; ++c) {
        columns[c] = buffer.digits.operands[half][column_warp()][c][lane()];
      }
    }

    FHEGPU_DEVICE void add_products(Sums& sums) const {
      FHEGPU_UNROLL
      for (u32 r = 0; r < kRowOperands; ++r) {
        FHEGPU_UNROLL
        for (u32 c = 0; c < kColumnOperands; ++c) {
          ptx::multiply_bytes(sums[c][r], rows[r], columns[c]);
        }
      }
    }
  };
};

/// Joins a lane's sums of bytes into words, and subtracts those from the outputs. `Tile` is the
/// kernel's Tiling, and `first_ciphertext` the first column of the block's batch tile.
///
/// A lane has word lane / 4 of its warp's words and, if they have 32 bits, also the word eight
/// further on. Of every eight ciphertexts it has number 2 * (lane % 4) and the next.
template <class Tile>
FHEGPU_DEVICE void subtract_sums(const KeyswitchChunk& chunk, const typename Tile::Sums& sums,
                                 u32 key_tile, u32 first_ciphertext) {
  const KeyswitchShape& shape = chunk.layout.shape;
  const u32 word =
      (key_tile * Layout::kWarpsPerTile + Tile::row_warp()) * chunk.layout.warp_words() +
      lane() / 4;
  first_ciphertext += Tile::column_warp() * Tile::kWarpCiphertexts + lane() % 4 * 2;
  FHEGPU_UNROLL
  for (u32 i = 0; i < 2 * Tile::kColumnOperands; ++i) {
    const u32 ciphertext = first_ciphertext + i / 2 * 8 + i % 2;
    if (ciphertext >= chunk.count) break;
    const OutputWords output = chunk.outputs[ciphertext];
    const u64 low = join_bytes(sums[i / 2][0], sums[i / 2][1], i % 2);
    const u64 high = join_bytes(sums[i / 2][2], sums[i / 2][3], i % 2);
    if (shape.word_bits() == 64) {
      subtract_if(word < shape.output_words(), output + word, low + (high << 32));
    } else {
      subtract_if(word < shape.output_words(), output + word, low << chunk.shift_of_32_bit_sums());
      subtract_if(word + 8 < shape.output_words(), output + (word + 8),
                  high << chunk.shift_of_32_bit_sums());
    }
  }
}

/// Multiplies the key by the digits with mma.sync, and subtracts the result from the outputs:
///
///     word w of output c -= sum over y of 256^y * (K D)[w, y][c]
///
/// A thread block does so for one ProductPart, whose batch tile has `Ciphertexts` columns. Tiling
/// shows which warp has which rows and columns. The 32-bit sums stay in registers to the end, while
/// the slices of both matrices stream through a ring of `Buffers` buffers in shared memory, by
/// asynchronous copies that run `Buffers` - 1 slices ahead.
template <u32 Ciphertexts, u32 Buffers>
__global__ __launch_bounds__(Tiling<Ciphertexts>::kThreads,
                             1) void multiply_tiles(const __grid_constant__ KeyswitchChunk chunk,
                                                    KeyswitchKey key, u32 slices_per_block) {
  using Tile = Tiling<Ciphertexts>;
  const Layout& layout = chunk.layout;
  const ProductPart part(layout, blockIdx.x, static_cast<u32>(ceil_div(chunk.count, Ciphertexts)),
                         slices_per_block);
  const u32 slices = part.slices;
  const KeySlice* key_slices = part.key_slices(layout, key);
  const auto* digit_slices = reinterpret_cast<const typename Tile::DigitSlice*>(chunk.digits) +
                             size_t{part.batch_tile} * layout.slices() + part.first_slice;

  auto* const buffers = dynamic_shared<typename Tile::Buffer>();
  // fetch() starts the copy of a slice to its buffer, as one group of copies.
  const auto fetch = [&](u32 slice) {
    // Past the end, the last slice is fetched again. A branch here would keep the compiler from
    // interleaving the copies with the products.
    Tile::start_copy(buffers[slice % Buffers].key, key_slices[min(slice, slices - 1)]);
    Tile::start_copy(buffers[slice % Buffers].digits, digit_slices[min(slice, slices - 1)]);
    ptx::commit_copies();
  };

  // await() returns a slice's buffer once it is full; later slices may still be in flight.
  // Its barrier also shows that all warps have read the slice before, whose buffer the next fetch()
  // overwrites.
  const auto await = [&](u32 slice) -> const typename Tile::Buffer& {
    ptx::await_copies<Buffers - 2>();
    __syncthreads();
    return buffers[slice % Buffers];
  };

  // The operands of one half load while the other half multiplies, so that the tensor cores need
  // not wait for shared memory.
  typename Tile::Sums sums = {};
  typename Tile::Operands halves[2];
  for (u32 slice = 0; slice + 1 < Buffers; ++slice) fetch(slice);
  halves[0].load(await(0), 0);
  for (u32 slice = 0; slice < slices; ++slice) {
    halves[1].load(buffers[slice % Buffers], 1);
    fetch(slice + Buffers - 1);
    halves[0].add_products(sums);
    halves[0].load(await(slice + 1), 0);  // After the last slice these go unused.
    halves[1].add_products(sums);
  }
  ptx::await_copies<0>();
  subtract_sums<Tile>(chunk, sums, part.key_tile, part.batch_tile * Ciphertexts);
}

/// Queues multiply_tiles() for batch tiles of `Ciphertexts` columns.
template <u32 Ciphertexts>
void launch_product(const KeyswitchPlan& plan, const KeyswitchChunk& chunk, KeyswitchKey key,
                    StreamView stream) {
  using Tile = Tiling<Ciphertexts>;
  static_assert(sizeof(typename Tile::Buffer) == ring_bytes(1, Ciphertexts));
  launch(plan.buffers == kLongRing ? multiply_tiles<Ciphertexts, kLongRing>
                                   : multiply_tiles<Ciphertexts, kShortRing>,
         {plan.product_blocks(chunk.count), Tile::kThreads, ring_bytes(plan.buffers, Ciphertexts)},
         stream, chunk, key, plan.slices_per_block);
}

}  // namespace

void enqueue(const KeyswitchPlan& plan, KeyswitchKey key, LweInputs inputs, LweOutputs outputs,
             Scratch scratch, StreamView stream) {
  if (plan.batch == 0) return;
  u32* const digits = scratch.take<u32>(plan.scratch_bytes / sizeof(u32));
  for (size_t first = 0; first < plan.batch; first += plan.chunk) {
    const KeyswitchChunk chunk{
        .layout = {plan.shape},
        .count = static_cast<u32>(std::min<size_t>(plan.chunk, plan.batch - first)),
        .tile_ciphertexts = kKeyswitchTiles[plan.tile],
        .inputs = inputs.from(first),
        .outputs = outputs.from(first),
        .digits = digits,
        .keeps_carries = plan.keeps_carries};
    // decompose_inputs() has no bounds check, and needs none: a batch tile has a multiple of 8
    // ciphertexts, each with a multiple of 16 threads, so every block of 128 threads is full.
    const size_t threads = round_up(chunk.count, plan.cluster_ciphertexts()) *
                           plan.shape.input_dimension / kWordsPerThread;
    launch(decompose_inputs, thread_per_item(threads, 8 * kThreadsPerSlice), stream, chunk);
    if (plan.tile == kWarpgroupTile) {
      launch_warpgroup_product(plan, chunk, key, stream);
    } else {
      with_constant<0, kWarpgroupTile - 1>(plan.tile, [&](auto tile) {
        launch_product<kKeyswitchTiles[tile]>(plan, chunk, key, stream);
      });
    }
  }
}

namespace {

/// The keyswitch on a GPU. It keeps the key in the order of KeyswitchLayout.
class OnGpu final : public Implementation {
 public:
  explicit OnGpu(const GpuContext& gpu) : gpu_(gpu) {}

  [[nodiscard]] size_t key_bytes(const KeyswitchShape& shape) const override {
    return KeyswitchLayout{shape}.key_bytes();
  }

  void store_key(const KeyswitchShape& shape, const KeyswitchRows& rows,
                 KeyswitchKey key) const override {
    gpu_.on_import_stream([&](StreamView stream) { lay_out_key(shape, rows, key, stream); });
  }

  [[nodiscard]] PlannedKeyswitch plan(const KeyswitchShape& shape, size_t count) const override {
    const KeyswitchPlan chosen = plan_keyswitch(shape, count, gpu_.limits_now());
    return gpu_.loaded("int8", chosen.scratch_bytes, std::bind_front(enqueue, chosen),
                       KeyswitchKey{}, LweInputs{}, LweOutputs{});
  }

 private:
  const GpuContext& gpu_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_gpu(const GpuContext& gpu) {
  return std::make_unique<OnGpu>(gpu);
}

}  // namespace fhegpu::kernels::keyswitch
