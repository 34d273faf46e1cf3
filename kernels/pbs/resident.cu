// A block keeps a few ciphertexts in shared memory for the whole blind rotation.

#include "kernels/block/tile_product.cuh"
#include "kernels/math/rotation_phases.hpp"
#include "kernels/pbs/rotation_kernels.hpp"

namespace fhegpu::kernels {
namespace {

template <int Terms>
__global__ __launch_bounds__(most_threads(Terms), 1) void resident(
    const __grid_constant__ Rotation rotation, int log_ciphertexts) {
  const u32 capacity = 1U << log_ciphertexts;
  const u32 first = blockIdx.x * capacity;
  const auto state = RotationState<SwizzledOrder>::in(
      dynamic_shared<Complex>(), Footprint(rotation.shape, rotation.key.limbs), capacity, first,
      min(capacity, rotation.count - first));
  const int log_slots = rotation.fourier.log_slots();
  const Tile tile{first, state.count, log_ciphertexts, {1, log_slots}, state.digits, state.products};

  load_accumulators(rotation, state, block_share());
  __syncthreads();
  for (u32 step = 0; step < rotation.shape.steps(); ++step) {
    decompose(rotation, state, step, block_share());
    tile_product<Terms>(rotation, tile, log_slots - kTopBits, step);
    accumulate(rotation, state, block_share());
    __syncthreads();
  }
  store_accumulators(rotation, state, block_share());
}

}  // namespace

void rotate_resident(const Rotation& rotation, const RotationPlan& plan, StreamView stream) {
  const size_t blocks = ceil_div(rotation.count, plan.ciphertexts_per_block);
  with_terms(rotation.terms(), [&](auto terms) {
    launch(resident<terms>, {blocks, plan.threads, plan.shared_bytes}, stream, rotation,
           exact_log2(plan.ciphertexts_per_block));
  });
}

}  // namespace fhegpu::kernels
