#pragma once

#include "app/model/key_source.hpp"
#include "kernels/math/fft_pass.hpp"
#include "kernels/types/ggsws.hpp"

namespace fhegpu::cpu {

/// Runs the FFT's passes between nodes of 2^log_top values and single slots.
void transform(kernels::Direction way, std::span<kernels::Complex> polynomials, int log_top,
               const kernels::FourierTables& tables);

/// A bootstrap key in host memory, in the kernels' own layout.
class FourierKey {
 public:
  FourierKey(const KeySource& keys, kernels::Limbs limbs);
  FourierKey(const FourierKey&) = delete;
  FourierKey& operator=(const FourierKey&) = delete;

  [[nodiscard]] const kernels::FourierGgsws& ggsws() const { return ggsws_; }
  [[nodiscard]] const kernels::FourierTables& tables() const { return tables_; }

 private:
  std::vector<kernels::Complex> table_values_;
  kernels::FourierTables tables_;
  std::vector<kernels::Complex> values_;
  kernels::FourierGgsws ggsws_;
};

}  // namespace fhegpu::cpu
