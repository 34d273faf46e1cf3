// Ciphertexts too large for shared memory stay in global memory, and the whole grid runs each phase
// of a step. Below the top passes the FFT tree falls into independent nodes, which blocks take as
// tiles, so that even one ciphertext spreads over the GPU.

#include <algorithm>

#include <cooperative_groups.h>

#include "kernels/block/tile_product.cuh"
#include "kernels/math/dispatch.hpp"
#include "kernels/pbs/rotation_kernels.hpp"
#include "kernels/ptx/memory.cuh"
#include "kernels/rotation/phases.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

using State = RotationState<LinearOrder>;

struct GridTeam {
  /// Warps are dealt to the blocks in turn, so that a short phase still uses every multiprocessor.
  FHEGPU_DEVICE static Share share() {
    const u32 warp = threadIdx.x / kWarpSize * gridDim.x + blockIdx.x;
    return {warp * kWarpSize + threadIdx.x % kWarpSize, gridDim.x * blockDim.x};
  }
  FHEGPU_DEVICE static void sync() { cooperative_groups::this_grid().sync(); }
};

/// The steps of one launch, and how its blocks cut them into tiles.
struct Stage {
  Complex* memory;
  u32 steps;
  bool is_first;
  bool is_last;
  int log_tile;
  int log_ciphertexts;
};

/// Runs the passes below the top one that do not fit in a tile. Each ends with a barrier.
template <Direction Way, int LogSlots>
FHEGPU_DEVICE void transform_above_tiles(OrderedArray<Complex, LinearOrder> values, u32 polynomials,
                                         int log_tile, const FourierTables& tables) {
  for_each_pass<Way, LogSlots - kTopBits>([&](FftPass pass) {
    if (pass.log_part() == 0 || pass.log_span <= log_tile) return;
    run_pass<Way>(values, polynomials << LogSlots, {1, LogSlots}, pass, tables, GridTeam::share());
    GridTeam::sync();
  });
}

/// Calls visit(value in global memory, index in the tile) for a tile of `polynomials` a ciphertext.
template <int LogSlots, class Visit>
FHEGPU_DEVICE void for_each_value(const Tile& tile, Complex* global, u32 polynomials, Visit visit) {
  const int log_tile = tile.remainders.log_size;
  global += (tile.first_ciphertext * polynomials << LogSlots) +
            low_bits(tile.remainders.node << log_tile, LogSlots);
  for (u32 i = threadIdx.x; i < tile.ciphertexts * polynomials << log_tile; i += blockDim.x) {
    visit(global[(i >> log_tile << LogSlots) + low_bits(i, log_tile)], i);
  }
}

template <int LogSlots>
FHEGPU_DEVICE void multiply_tiles(const Rotation& rotation, const State& state, const Stage& stage,
                                  u32 step) {
  const u32 nodes = 1U << (LogSlots - stage.log_tile);
  const u32 together = 1U << stage.log_ciphertexts;
  const u32 tiles_per_node = (rotation.count + together - 1) >> stage.log_ciphertexts;
  Complex* const digits = dynamic_shared<Complex>();
  Complex* const products =
      digits + PaddedOrder::place(together * rotation.key.rows << stage.log_tile);

  // Neighbouring blocks take the same node, and so the same part of the key.
  for (u32 index = blockIdx.x; index < nodes * tiles_per_node; index += gridDim.x) {
    const u32 first = index % tiles_per_node * together;
    const Tile tile{first,
                    min(together, rotation.count - first),
                    stage.log_ciphertexts,
                    {nodes + index / tiles_per_node, stage.log_tile},
                    {digits},
                    {products}};
    for_each_value<LogSlots>(
        tile, state.digits.base, rotation.key.rows,
        [&](const Complex& digit, u32 i) { ptx::copy_async(&tile.digits[i], &digit); });
    ptx::commit_copies();
    ptx::await_copies<0>();
    tile_product<LogSlots, 1>(rotation, tile, step);
    for_each_value<LogSlots>(tile, state.products.base, rotation.key.columns,
                             [&](Complex& product, u32 i) { product = tile.products[i]; });
  }
}

template <int LogSlots>
__global__ __launch_bounds__(kStagedThreads,
                             2) void staged(const __grid_constant__ Rotation rotation,
                                            const __grid_constant__ Stage stage) {
  const GridTeam team;
  const State state = State::in(stage.memory, rotation, LogSlots, rotation.count, 0);
  if (stage.is_first) {
    state.load(rotation, team.share());
    team.sync();
  }
  for (u32 step = 0; step < stage.steps; ++step) {
    start_step(rotation, state, step, team);
    team.sync();
    transform_above_tiles<Direction::kForward, LogSlots>(
        state.digits, state.count * rotation.key.rows, stage.log_tile, rotation.fourier);
    multiply_tiles<LogSlots>(rotation, state, stage, step);
    team.sync();
    transform_above_tiles<Direction::kInverse, LogSlots>(
        state.products, state.count * rotation.key.columns, stage.log_tile, rotation.fourier);
    finish_step(rotation, state, team);
    team.sync();
  }
  if (stage.is_last) state.store(rotation, team.share());
}

}  // namespace

void rotate_staged(const Rotation& rotation, const RotationPlan& plan, Scratch scratch,
                   StreamView stream) {
  const auto kernel = with_constant<kFewestLogSlots, kMostLogSlots>(
      rotation.fourier.log_slots(), [](auto log_slots) { return &staged<log_slots>; });
  const LaunchShape grid{.blocks = plan.blocks,
                         .threads = plan.threads,
                         .shared_bytes = plan.shared_bytes,
                         .cooperative = true};
  Complex* const memory = scratch.take<Complex>(
      rotation.count * Footprint(rotation.shape, rotation.key.limbs).values());

  const u32 steps = rotation.shape.steps();
  const bool bundled = plan.bundled_steps > 0;
  for (u32 first = 0; first < steps;) {
    const u32 count = bundled ? std::min(plan.bundled_steps, steps - first) : steps;
    launch(kernel, grid, stream,
           bundled ? with_bundles(rotation, first, count, scratch, stream) : rotation,
           Stage{memory, count, first == 0, first + count == steps, plan.log_tile,
                 exact_log2(plan.ciphertexts_per_block)});
    first += count;
  }
}

}  // namespace fhegpu::kernels
