#pragma once

// The constants that all threads of the fixed-shape kernel (kernel.cuh) share. The host computes
// them, and passes them as a parameter of the kernel, where they cost neither loads nor registers.

#include "kernels/bootstrap/fixed_shape/config.hpp"
#include "kernels/fft/fourier_tables.hpp"
#include "kernels/ntt/tables.hpp"

namespace fhegpu::kernels::bootstrap::fixed_shape {

/// The twiddles of an FFT's column pass of radix R. A smaller radix leaves the arrays' ends unused.
struct ColumnTwiddles {
  fft::Twiddle top[kLargestRadix / 2];  ///< The subtree of the root, for the forward pass.
  fft::Twiddle dft[kLargestRadix / 4];  ///< exp(-2 pi i j / R), for the inverse's DFT.
  fft::Twiddle untwist[kLargestRadix];  ///< exp(-pi i j / (2 R)), for that DFT's output j.

  static ColumnTwiddles of_radix(u32 radix);
};

/// The constants of every prime of an NTT.
struct NttConstants {
  ntt::UniformConstants of_prime[ntt::kMostPrimes];

  static NttConstants of_all_primes();
};

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
