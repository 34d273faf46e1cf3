#include "app/backends/cpu/fourier_key.hpp"

#include "app/backends/cpu/vectorized.hpp"
#include "app/backends/kernel_terms.hpp"
#include "app/model/host.hpp"

namespace fhegpu::cpu {

using namespace kernels;

FHEGPU_VECTORIZED void transform(Direction way, std::span<Complex> polynomials, int log_top,
                                 const FourierTables& tables) {
  const OrderedArray<Complex, LinearOrder> values{polynomials.data()};
  const auto size = static_cast<u32>(polynomials.size());
  const Remainders whole{1, tables.log_slots()};
  if (way == Direction::kForward) {
    for_each_pass<Direction::kForward>(log_top, 0, [&](FftPass pass) {
      run_pass<Direction::kForward>(values, size, whole, pass, tables, kAllItems);
    });
  } else {
    for_each_pass<Direction::kInverse>(log_top, 0, [&](FftPass pass) {
      run_pass<Direction::kInverse>(values, size, whole, pass, tables, kAllItems);
    });
  }
}

FourierKey::FourierKey(const KeySource& keys, Limbs limbs) {
  const BootstrapShape shape = bootstrap_shape(keys.parameters());
  table_values_ = FourierTables::compute(shape.polynomial_size);
  tables_ = FourierTables(table_values_.data(), shape.polynomial_size);
  const size_t size = shape.ggsws() * FourierGgsws::key(nullptr, shape, limbs).ggsw_size();
  require_host_bytes(size * sizeof(Complex), "the bootstrap key");
  values_.resize(size);
  ggsws_ = FourierGgsws::key(values_.data(), shape, limbs);
#pragma omp parallel for
  for (size_t index = 0; index < shape.ggsws(); ++index) store(index, keys.ggsw(index));
}

void FourierKey::store(size_t index, const Ggsw& ggsw) {
  const u32 slots = ggsws_.slots;
  const Limbs limbs = ggsws_.limbs;
  std::vector<Complex> spectrum(slots);
  for (u32 row = 0; row < ggsws_.rows; ++row) {
    for (u32 column = 0; column < ggsws_.columns; ++column) {
      const auto words = ggsw[row].subspan(size_t{column / limbs.count} * 2 * slots);
      for (u32 i = 0; i < slots; ++i) {
        spectrum[i] = limbs.fold(words[i], words[i + slots], column % limbs.count, slots);
      }
      transform(Direction::kForward, spectrum, tables_.log_slots(), tables_);
      for (u32 slot = 0; slot < slots; ++slot) {
        ggsws_.spectrum(index, row, column)[ggsws_.position(slot)] = spectrum[slot];
      }
    }
  }
}

}  // namespace fhegpu::cpu
