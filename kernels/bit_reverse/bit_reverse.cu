// The bit reversal on a GPU, as a transpose of tiles through shared memory.
//
// Moving single elements would scatter either the loads or the stores. So the bits of an index are
// split into three fields, the outer two of equal length:
//
//     index      (row,             middle,           column)
//     reversal   (reversed column, reversed middle,  reversed row)
//
// The elements with one middle form a square tile, whose rows are contiguous in memory. That tile
// goes, transposed, to the tile of the reversed middle, and both are read and written in whole
// rows. This is the usual blocked method, with shared memory in the place of a cache.

#include "kernels/api/gpu_context.hpp"
#include "kernels/bit_reverse/bit_reverse.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels::bit_reverse {
namespace {

constexpr u32 kLargeTileThreads = 1024;
/// Large tiles are taken in runs of 2^kRunBits that are neighbours in the input.
constexpr int kRunBits = 6;

/// One tile in shared memory, and a thread block's copies to and from it. Consecutive threads take
/// consecutive units of a row, in both directions.
///
/// - `UnitType` is what a thread moves with one load or store.
/// - `Units` is the number of units in an element.
/// - `LogSide` is log2 of the number of rows, and of the elements in a row.
/// - `Threads` is the size of the thread block.
template <class UnitType, u32 Units, int LogSide, u32 Threads = 256>
struct Tile {
  using Unit = UnitType;
  static constexpr u32 kThreads = Threads;
  static constexpr u32 kUnits = Units;
  static constexpr int kLogSide = LogSide;
  static constexpr u32 kSide = 1U << LogSide;
  static constexpr u32 kRowUnits = kSide * Units;
  static constexpr u32 kPerThread = kSide * kRowUnits / kThreads;

  /// Each row is padded by an element, so that reading a column causes no bank conflicts.
  Unit rows[kSide][kRowUnits + Units];

  /// Reads the tile that starts at `corner`, with `pitch` units from row to row, and keeps each row
  /// at its reversed index. All loads come before the first store, so that they are in flight
  /// together.
  FHEGPU_DEVICE void load(const Unit* corner, size_t pitch) {
    Unit units[kPerThread];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kPerThread; ++i) units[i] = corner[row(i) * pitch + in_row(i)];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kPerThread; ++i) rows[reverse_bits(row(i), LogSide)][in_row(i)] = units[i];
  }

  /// Writes the tile out: row r of the output is the column whose index is r reversed. A barrier
  /// must come between load() and this.
  FHEGPU_DEVICE void store_transposed(Unit* corner, size_t pitch) const {
    FHEGPU_UNROLL
    for (u32 i = 0; i < kPerThread; ++i) {
      corner[row(i) * pitch + in_row(i)] =
          rows[in_row(i) / Units][reverse_bits(row(i), LogSide) * Units + in_row(i) % Units];
    }
  }

  // These two give the row of this thread's unit number i, and its place within that row.
  FHEGPU_DEVICE static u32 row(u32 i) { return (i * kThreads + threadIdx.x) / kRowUnits; }
  FHEGPU_DEVICE static u32 in_row(u32 i) { return (i * kThreads + threadIdx.x) % kRowUnits; }
};

/// Computes output[reverse_bits(i)] = input[i] for arrays of at least one tile. A thread block
/// moves one tile of one array.
///
/// - `T` is the Tile.
/// - `InPlace` allows the output to be the input. A block then swaps a pair of tiles, and the block
///   of the pair's other middle does nothing.
/// - `InRuns` changes the order in which blocks take the tiles, so that those that run together are
///   near each other in both the input and the output.
template <class T, bool InPlace, bool InRuns = false>
__global__ __launch_bounds__(T::kThreads) void reverse_tiles(const typename T::Unit* input,
                                                             typename T::Unit* output,
                                                             int log_size) {
  T* const tiles = dynamic_shared<T>();
  const int middle_bits = log_size - 2 * T::kLogSide;
  u32 middle = low_bits(blockIdx.x, middle_bits);
  if (InRuns) {
    // Reversing the bits above a run makes successive runs neighbours in the output.
    middle = low_bits(middle, kRunBits) | reverse_bits(middle >> kRunBits, middle_bits - kRunBits)
                                              << kRunBits;
  }
  const u32 reversed = reverse_bits(middle, middle_bits);
  if (InPlace && middle > reversed) return;

  const size_t array = (size_t{blockIdx.x >> middle_bits} << log_size) * T::kUnits;
  const size_t from = array + size_t{middle} * T::kRowUnits;
  const size_t to = array + size_t{reversed} * T::kRowUnits;
  const size_t pitch = size_t{T::kRowUnits} << middle_bits;
  tiles[0].load(input + from, pitch);
  if (InPlace) tiles[1].load(input + to, pitch);
  __syncthreads();
  tiles[0].store_transposed(output + to, pitch);
  if (InPlace && middle != reversed) tiles[1].store_transposed(output + from, pitch);
}

/// Computes output[reverse_bits(i)] = input[i] for arrays smaller than a tile. `T` is the Tile,
/// which here only describes an element. There is a thread for each of the batch's `units`. The one
/// with the lower index of a pair swaps both units, which also works in place.
template <class T>
__global__ void reverse_short(const typename T::Unit* input, typename T::Unit* output, int log_size,
                              size_t units) {
  const size_t from = grid_thread();
  if (from >= units) return;
  const size_t element = from / T::kUnits;
  const auto index = static_cast<u32>(low_bits(element, log_size));
  const size_t to =
      (element - index + reverse_bits(index, log_size)) * T::kUnits + from % T::kUnits;
  if (from > to) return;
  const auto first = input[from];
  const auto second = input[to];
  output[to] = first;
  output[from] = second;
}

/// Queues the kernel that suits the arrays. `T` is the usual Tile for their element size. `Large`
/// is a Tile with longer rows, which device memory prefers. It serves large arrays out of place,
/// where a thread block needs shared memory for only one tile, if that fits in the `shared_bytes`
/// that the GPU gives a block.
template <class T, class Large = T>
void launch_reversal(const void* input, void* output, const BitReversalShape& shape,
                     size_t shared_bytes, StreamView stream) {
  using Unit = typename T::Unit;
  const auto* from = static_cast<const Unit*>(input);
  auto* to = static_cast<Unit*>(output);
  const size_t units = shape.bytes() / sizeof(Unit);
  const size_t tiles = units / (T::kSide * T::kRowUnits);
  if (shape.log_size < 2 * T::kLogSide) {
    launch(reverse_short<T>, thread_per_item(units), stream, from, to, shape.log_size, units);
  } else if (from == to) {
    launch(reverse_tiles<T, true>, {tiles, T::kThreads, 2 * sizeof(T)}, stream, from, to,
           shape.log_size);
  } else if (shape.log_size > 2 * Large::kLogSide + kRunBits && sizeof(Large) <= shared_bytes) {
    launch(reverse_tiles<Large, false, !std::is_same_v<T, Large>>,
           {units / (Large::kSide * Large::kRowUnits), Large::kThreads, sizeof(Large)}, stream,
           from, to, shape.log_size);
  } else {
    launch(reverse_tiles<T, false>, {tiles, T::kThreads, sizeof(T)}, stream, from, to,
           shape.log_size);
  }
}

/// Queues the reversal of arrays in device memory, with the tiles for their element size.
void reverse_on_device(const BitReversalShape& shape, size_t shared_bytes, const void* input,
                       void* output, StreamView stream) {
  switch (shape.element_bytes) {
    case 4:
      return launch_reversal<Tile<u32, 1, 6>>(input, output, shape, shared_bytes, stream);
    case 8:
      return launch_reversal<Tile<u64, 1, 5>, Tile<u64, 1, 6, kLargeTileThreads>>(
          input, output, shape, shared_bytes, stream);
    case 16:
      return launch_reversal<Tile<uint4, 1, 5>, Tile<uint4, 1, 6, kLargeTileThreads>>(
          input, output, shape, shared_bytes, stream);
    case 32:
      return launch_reversal<Tile<uint4, 2, 4>, Tile<uint4, 2, 5, kLargeTileThreads>>(
          input, output, shape, shared_bytes, stream);
    case 48:
      return launch_reversal<Tile<uint4, 3, 4>>(input, output, shape, shared_bytes, stream);
    default:
      throw NoKernel("no kernel was built for elements of ", shape.element_bytes, " bytes");
  }
}

bool is_on_host(const void* pointer) {
  const cudaMemoryType type = attributes_of(pointer).type;
  return type == cudaMemoryTypeUnregistered || type == cudaMemoryTypeHost;
}

/// Queues the reversal of arrays that may each be in host or device memory. An output in host
/// memory is formed in the scratch and copied from there. The call returns at once unless the host
/// memory is pageable, for which CUDA's copies wait.
void reverse_anywhere(const BitReversalShape& shape, size_t shared_bytes, const void* input,
                      void* output, Scratch scratch, StreamView stream) {
  const size_t bytes = shape.bytes();
  if (bytes == 0) return;
  const auto* from = static_cast<const std::byte*>(input);
  auto* const to = static_cast<std::byte*>(output);

  std::byte* const on_device = is_on_host(to) ? scratch.take<std::byte>(bytes) : to;
  if (is_on_host(from)) {
    copy_async(on_device, from, bytes, stream);
    from = on_device;
  }
  reverse_on_device(shape, shared_bytes, from, on_device, stream);
  if (on_device != to) copy_async(to, on_device, bytes, stream);
}

class OnGpu final : public Implementation {
 public:
  explicit OnGpu(const GpuContext& gpu) : gpu_(gpu) {}

  [[nodiscard]] PlannedBitReversal plan(const BitReversalShape& shape) const override {
    const size_t shared_bytes = gpu_.limits().shared_bytes_per_block;
    const auto on_device = [=](const void* input, void* output, Scratch, StreamView stream) {
      reverse_on_device(shape, shared_bytes, input, output, stream);
    };
    // A reversal in place has a kernel of its own, so both kernels are loaded ahead of the first
    // run.
    void* const array = placeholder<std::byte>();
    gpu_.load(on_device, array, array);
    gpu_.load(on_device, nullptr, array);
    return gpu_.planned<const void*, void*>("tiles", 0,
                                            std::bind_front(reverse_anywhere, shape, shared_bytes));
  }

 private:
  const GpuContext& gpu_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_gpu(const GpuContext& gpu) {
  return std::make_unique<OnGpu>(gpu);
}

}  // namespace fhegpu::kernels::bit_reverse
