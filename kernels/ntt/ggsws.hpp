#pragma once

#include "kernels/core/shapes.hpp"
#include "kernels/ntt/residues.hpp"

namespace fhegpu::kernels::ntt {

/// GGSWs as spectra modulo each prime, which lie as [ggsw][prime][column][row][slot]. No value
/// exceeds half of its prime in magnitude.
struct Ggsws {
  Cell* cells = nullptr;
  u32 primes = 0;
  u32 rows = 0;
  u32 columns = 0;
  u32 spectrum_cells = 0;

  static constexpr Ggsws of(Cell* array, const BootstrapShape& shape, u32 primes) {
    return {array, primes, shape.rows(), shape.glwe_size, shape.polynomial_size / Cell::kResidues};
  }

  /// The cells of one GGSW modulo one prime.
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 prime_cells() const {
    return columns * rows * spectrum_cells;
  }
  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr size_t ggsw_cells() const {
    return size_t{primes} * prime_cells();
  }
  [[nodiscard]] FHEGPU_HOST_DEVICE Cell* at(size_t ggsw, u32 prime = 0) const {
    return cells + ggsw * ggsw_cells() + prime * prime_cells();
  }

  /// The same array from GGSW `first` on.
  [[nodiscard]] Ggsws from(size_t first) const {
    return {at(first), primes, rows, columns, spectrum_cells};
  }
};

}  // namespace fhegpu::kernels::ntt
