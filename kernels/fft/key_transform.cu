#include "kernels/fft/key_transform.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

// A chunk is whole polynomials, so these grids have no threads to spare.
constexpr u32 kThreads = 64;

__global__ void load_limbs(const u64* words, Limbs limbs, int log_slots, FixedComplex* values) {
  const size_t spectrum = grid_thread() >> log_slots;
  const u64* low =
      words + (spectrum / limbs.count << (log_slots + 1)) + low_bits(grid_thread(), log_slots);
  values[grid_thread()] = to_fixed(low[0], low[1U << log_slots], limbs, spectrum % limbs.count);
}

__global__ void split_stage(FixedComplex* values, const FixedTwiddle* twiddles, int log_slots,
                            int depth) {
  split_precisely(values, twiddles, log_slots, depth, grid_thread());
}

__global__ void store_spectra(const FixedComplex* values, FourierGgsws target) {
  target.in_coefficient_order(grid_thread()) =
      from_fixed(values[grid_thread()], target.limbs, target.slots);
}

}  // namespace

void to_fourier(const CoefficientGgsws<const u64>& source, size_t count, const FourierGgsws& target,
                const FixedTwiddle* twiddles, Scratch scratch, StreamView stream) {
  const size_t size = count * target.ggsw_size();
  const int log_slots = exact_log2(target.slots);
  auto* const values = scratch.take<FixedComplex>(size);
  launch(load_limbs, thread_per_item(size, kThreads), stream, source.words, target.limbs, log_slots,
         values);
  for (int depth = 0; depth < log_slots; ++depth) {
    launch(split_stage, thread_per_item(size / 2, kThreads), stream, values, twiddles, log_slots,
           depth);
  }
  launch(store_spectra, thread_per_item(size, kThreads), stream, values, target);
}

}  // namespace fhegpu::kernels
