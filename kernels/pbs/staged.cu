// Ciphertexts too large for shared memory stay in global memory, and each phase of a step is a
// launch. Below the top passes the FFT tree falls into independent nodes, one for each block, so
// that even one ciphertext spreads over the GPU.

#include "kernels/block/tile_product.cuh"
#include "kernels/fourier/transform.hpp"
#include "kernels/math/rotation_phases.hpp"
#include "kernels/pbs/rotation_kernels.hpp"
#include "kernels/ptx/memory.cuh"

namespace fhegpu::kernels {
namespace {

using State = RotationState<LinearOrder>;

constexpr u32 kTopThreads = 64;

__global__ void load_phase(const __grid_constant__ Rotation rotation, State state) {
  load_accumulators(rotation, state, grid_share());
}

__global__ __launch_bounds__(kTopThreads) void decompose_phase(
    const __grid_constant__ Rotation rotation, State state, u32 step) {
  decompose(rotation, state, step, grid_share());
}

__global__ __launch_bounds__(kTopThreads) void accumulate_phase(
    const __grid_constant__ Rotation rotation, State state) {
  accumulate(rotation, state, grid_share());
}

__global__ void store_phase(const __grid_constant__ Rotation rotation, State state) {
  store_accumulators(rotation, state, grid_share());
}

/// Calls visit(value in global memory, index in the tile) for a tile of `polynomials` a ciphertext.
template <class Visit>
FHEGPU_DEVICE void for_each_value(const Tile& tile, Complex* global, u32 polynomials, int log_slots,
                                  Visit visit) {
  const int log_tile = tile.remainders.log_size;
  global += (size_t{tile.first_ciphertext} * polynomials << log_slots) +
            low_bits(tile.remainders.node << log_tile, log_slots);
  for (u32 i = threadIdx.x; i < tile.ciphertexts * polynomials << log_tile; i += blockDim.x) {
    visit(global[(i >> log_tile << log_slots) + low_bits(i, log_tile)], i);
  }
}

template <int Terms>
__global__ __launch_bounds__(most_threads(Terms)) void product_phase(
    const __grid_constant__ Rotation rotation, State state, int log_tile, int log_ciphertexts,
    u32 step) {
  // Neighbouring blocks take the same node, and so the same part of the key.
  const int log_slots = rotation.fourier.log_slots();
  const u32 nodes = 1U << (log_slots - log_tile);
  const u32 blocks_per_node = gridDim.x / nodes;
  const u32 first = blockIdx.x % blocks_per_node << log_ciphertexts;
  Complex* const shared = dynamic_shared<Complex>();
  const Tile tile{first,
                  min(1U << log_ciphertexts, rotation.count - first),
                  log_ciphertexts,
                  {nodes + blockIdx.x / blocks_per_node, log_tile},
                  {shared},
                  {shared + (rotation.key.rows << (log_ciphertexts + log_tile))}};

  for_each_value(tile, state.digits.base, rotation.key.rows, log_slots,
                 [&](const Complex& digit, u32 i) { ptx::copy_async(&tile.digits[i], &digit); });
  ptx::commit_copies();
  ptx::await_copies<0>();
  tile_product<Terms>(rotation, tile, log_tile, step);
  for_each_value(tile, state.products.base, rotation.key.columns, log_slots,
                 [&](Complex& product, u32 i) { product = tile.products[i]; });
}

}  // namespace

void rotate_staged(const Rotation& rotation, const RotationPlan& plan, Scratch scratch,
                   StreamView stream) {
  const size_t count = rotation.count;
  const Footprint footprint(rotation.shape, rotation.key.limbs);
  const State state = State::in(scratch.take<Complex>(count * footprint.values()), footprint,
                                rotation.count, 0, rotation.count);
  const size_t cells = count * footprint.accumulator;
  const std::span digits(state.digits.base, count * footprint.digits);
  const std::span products(state.products.base, count * footprint.products);
  const int log_below_top = rotation.fourier.log_slots() - kTopBits;
  const LaunchShape tiles{
      ceil_div(count, plan.ciphertexts_per_block) * (rotation.shape.slots() >> plan.log_tile),
      plan.threads, plan.shared_bytes};

  launch(load_phase, thread_per_item(cells), stream, rotation, state);
  for (u32 step = 0; step < rotation.shape.steps(); ++step) {
    launch(decompose_phase, thread_per_item(digits.size() / kTopRadix, kTopThreads), stream,
           rotation, state, step);
    run_passes(Direction::kForward, digits, log_below_top, plan.log_tile, rotation.fourier, stream);
    with_terms(rotation.terms(), [&](auto terms) {
      launch(product_phase<terms>, tiles, stream, rotation, state, plan.log_tile,
             exact_log2(plan.ciphertexts_per_block), step);
    });
    run_passes(Direction::kInverse, products, log_below_top, plan.log_tile, rotation.fourier,
               stream);
    launch(accumulate_phase, thread_per_item(cells / kTopRadix, kTopThreads), stream, rotation,
           state);
  }
  launch(store_phase, thread_per_item(cells), stream, rotation, state);
}

}  // namespace fhegpu::kernels
