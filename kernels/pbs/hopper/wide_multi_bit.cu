// Large multi-bit batches. The keybundle is never stored: a thread forms one slot of it in
// registers for all four ciphertexts of the block, so that each value of the key is loaded once for
// the four.

#include "kernels/block/shared_roots.cuh"
#include "kernels/block/warp_accumulator.cuh"
#include "kernels/block/warp_pair_fft.cuh"
#include "kernels/pbs/rotation_kernels.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels {
namespace {

using Fft = WarpPairFft;

constexpr int kCiphertexts = tuned::kWideCiphertexts;
constexpr int kTerms = 1 << tuned::kWideGrouping;
constexpr int kSpectra = tuned::kGlweSize * tuned::kGlweSize;
constexpr u32 kThreads = kCiphertexts * Fft::kThreads;
constexpr u32 kWarps = kThreads / kWarpSize;

struct Shared {
  SharedRoots roots;
  Fft::RowTwiddles twiddles;
  Fft::Sheet sheets[kCiphertexts][tuned::kGlweSize];
  alignas(16) u32 degrees[kTerms][kCiphertexts];
};
static_assert(sizeof(Shared) <= tuned::kSharedBytes);

/// The terms of a step at a thread's slots, loaded a few terms before they are needed.
class TermStream {
 public:
  /// Slots between the rows that one warp takes.
  static constexpr u32 kSlotStride = Fft::node_of_row(kWarps) * Fft::kRadix;

  FHEGPU_DEVICE explicit TermStream(const Complex* first_term) : first_term_(first_term) {
    FHEGPU_UNROLL
    for (int term = 0; term < kAhead; ++term) load(term, first_term_);
  }

  [[nodiscard]] FHEGPU_DEVICE Complex value(int term, int spectrum) const {
    return values_[term % kAhead][spectrum];
  }

  /// Reuses the registers of `term`, for this slot or, if there is one, the next.
  FHEGPU_DEVICE void done_with(int term, bool more_slots) {
    if (term + kAhead < kTerms) {
      load(term + kAhead, first_term_);
    } else if (more_slots) {
      load(term + kAhead - kTerms, first_term_ + kSlotStride);
    }
    if (term + 1 == kTerms) first_term_ += kSlotStride;
  }

 private:
  static constexpr int kAhead = 4;

  FHEGPU_DEVICE void load(int term, const Complex* first_term) {
    FHEGPU_UNROLL
    for (int spectrum = 0; spectrum < kSpectra; ++spectrum) {
      values_[term % kAhead][spectrum] =
          ptx::load_once(first_term + (term * kSpectra + spectrum) * tuned::kSlots);
    }
  }

  const Complex* first_term_;
  Complex values_[kAhead][kSpectra];
};

FHEGPU_DEVICE u32 slot_in_row(u32 row) { return Fft::node_of_row(row) * Fft::kRadix + Fft::lane(); }

/// Multiplies one slot of every ciphertext's digits, in place, by that ciphertext's keybundle.
FHEGPU_DEVICE void multiply_by_bundles(Shared& shared, TermStream& terms, u32 row) {
  const u32 slot = slot_in_row(row);
  Complex bundles[kCiphertexts][kSpectra];
  FHEGPU_UNROLL
  for (int term = 0; term < kTerms; ++term) {
    FHEGPU_UNROLL
    for (int c = 0; c < kCiphertexts; ++c) {
      const Complex monomial =
          term == 0 ? Complex{} : shared.roots.monomial(slot, shared.degrees[term][c]);
      FHEGPU_UNROLL
      for (int s = 0; s < kSpectra; ++s) {
        bundles[c][s] = term == 0 ? terms.value(0, s)
                                  : multiply_add(terms.value(term, s), monomial, bundles[c][s]);
      }
    }
    terms.done_with(term, row + kWarps < Fft::kRadix);
  }
  FHEGPU_UNROLL
  for (int c = 0; c < kCiphertexts; ++c) {
    Complex& mask = shared.sheets[c][0].rows[row][Fft::lane()];
    Complex& body = shared.sheets[c][1].rows[row][Fft::lane()];
    const Complex digits[] = {mask, body};
    mask = multiply_add(digits[1], bundles[c][1], digits[0] * bundles[c][0]);
    body = multiply_add(digits[1], bundles[c][3], digits[0] * bundles[c][2]);
  }
}

__global__ __launch_bounds__(kThreads, 1) void wide_multi_bit(
    const __grid_constant__ Rotation rotation,
    const __grid_constant__ Fft::UniformTwiddles twiddles) {
  Shared& shared = *dynamic_shared<Shared>();
  shared.twiddles.load(rotation.fourier);
  shared.roots.load(rotation.fourier);
  __syncthreads();

  // Warps past the end of the batch repeat its last ciphertext, and store nothing.
  const u32 wanted = blockIdx.x * kCiphertexts + Fft::pair();
  const u32 ciphertext = min(wanted, rotation.count - 1);
  const u32 warp = threadIdx.x / kWarpSize;
  const Fft fft(shared.sheets[Fft::pair()], shared.twiddles, twiddles);
  WarpAccumulator accumulator(InitialPolynomial(rotation, ciphertext, Fft::polynomial()));

  const u32 steps = rotation.shape.lwe_dimension / tuned::kWideGrouping;
  for (u32 step = 0; step < steps; ++step) {
    const u32 degree = rotation.degrees.of_step(ciphertext, step)[threadIdx.x % kTerms];
    Fft::Values x;
    accumulator.decompose(rotation.shape.gadget.base_log, x);
    fft.forward(x);
    FHEGPU_UNROLL
    for (int j = 0; j < Fft::kRadix; ++j) fft.row()[j] = x[j];
    if (threadIdx.x % Fft::kThreads < kTerms) {
      shared.degrees[threadIdx.x % kTerms][Fft::pair()] = degree;
    }

    TermStream terms(rotation.key.spectrum(step * kTerms, 0, 0) + slot_in_row(warp));
    __syncthreads();
#pragma unroll 1
    for (u32 row = warp; row < Fft::kRadix; row += kWarps) multiply_by_bundles(shared, terms, row);
    __syncthreads();

    FHEGPU_UNROLL
    for (int j = 0; j < Fft::kRadix; ++j) x[j] = fft.row()[j];
    fft.inverse(x, [&](int r, Complex ticks) { accumulator.set(r, ticks); });
  }
  if (wanted == ciphertext) {
    accumulator.store(FinalPolynomial(rotation, ciphertext, Fft::polynomial()));
  }
}

}  // namespace

void rotate_wide_multi_bit(const Rotation& rotation, StreamView stream) {
  launch(wide_multi_bit, {ceil_div(rotation.count, kCiphertexts), kThreads, tuned::kSharedBytes},
         stream, rotation, Fft::UniformTwiddles::get());
}

}  // namespace fhegpu::kernels
