#pragma once

#include "kernels/ntt/residues.hpp"

namespace fhegpu::kernels::ntt {

/// A sum of products of cells, slot by slot, which is reduced only once. One factor of each product
/// carries the 2^32 that Montgomery's reduction divides by.
struct CellSum {
  i64 sums[Cell::kResidues] = {};

  /// The sum that reduces to `cell`.
  FHEGPU_HOST_DEVICE static CellSum of(Cell cell) {
    CellSum sum;
    FHEGPU_UNROLL
    for (int i = 0; i < Cell::kResidues; ++i) sum.sums[i] = i64{cell.residues[i]} << 32;
    return sum;
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE CellSum plus_product(Cell a, Cell b) const {
    CellSum sum;
    FHEGPU_UNROLL
    for (int i = 0; i < Cell::kResidues; ++i) {
      sum.sums[i] = multiply_add_wide(a.residues[i], b.residues[i], sums[i]);
    }
    return sum;
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE Cell reduced(const Prime& p) const {
    Cell cell{};
    FHEGPU_UNROLL
    for (int i = 0; i < Cell::kResidues; ++i) cell.residues[i] = montgomery_reduced(sums[i], p);
    return cell;
  }
};

}  // namespace fhegpu::kernels::ntt
