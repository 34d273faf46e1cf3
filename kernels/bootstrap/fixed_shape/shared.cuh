#pragma once

// The parts that a layout selects, and the shared memory that they use.

#include <type_traits>

#include "kernels/bootstrap/fixed_shape/block_exchange.cuh"
#include "kernels/bootstrap/fixed_shape/cluster_exchange.cuh"
#include "kernels/bootstrap/fixed_shape/fft_arithmetic.cuh"
#include "kernels/bootstrap/fixed_shape/layout.hpp"
#include "kernels/bootstrap/fixed_shape/ntt_arithmetic.cuh"
#include "kernels/ptx/arrival_barrier.cuh"

namespace fhegpu::kernels::fixed {

template <class L>
using ArithmeticOf = std::conditional_t<L::kIsFft, FftArithmetic<L>, NttArithmetic<L>>;

template <class L>
using CellOf = typename ArithmeticOf<L>::Cell;

template <class L>
using ExchangeOf =
    std::conditional_t<L::kBlocks == 1, BlockExchange<L, CellOf<L>>, ClusterExchange<L, CellOf<L>>>;

/// Config::shared_bytes() bounds its size.
template <class L>
struct Shared {
  struct NoRoots {};

  /// As [ciphertext][polynomial][level][place of the cell].
  CellOf<L> spectra[L::kSpectraSets][L::kPolynomials * L::kPolynomialPitch];
  typename ExchangeOf<L>::Storage exchange;
  std::conditional_t<L::kTerms == 1, NoRoots, typename ArithmeticOf<L>::Roots> roots;
  typename ArithmeticOf<L>::StoredTwiddle twiddles[L::kMostModuli][L::kTwiddles];
  /// Of this step and the next, as [step % 2][term][ciphertext].
  alignas(16) u32 degrees[2][L::kTerms * L::kCiphertexts];
  /// The column threads arrive at a modulus's barrier when its spectra are written.
  ptx::ArrivalBarrier spectra_written[L::kSpectraSets];

  FHEGPU_DEVICE CellOf<L>* spectra_of(u32 modulus) {
    return spectra[L::kSpectraSets == 1 ? 0 : modulus];
  }
};

}  // namespace fhegpu::kernels::fixed
