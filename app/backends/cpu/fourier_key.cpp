#include "app/backends/cpu/fourier_key.hpp"

#include "app/backends/cpu/vectorized.hpp"
#include "app/backends/kernel_terms.hpp"
#include "app/model/host.hpp"
#include "app/model/parallel.hpp"
#include "kernels/math/precise_fft.hpp"

namespace fhegpu::cpu {

using namespace kernels;

namespace {

void store_spectra(const Ggsw& ggsw, std::span<const FixedTwiddle> twiddles,
                   const FourierGgsws& target) {
  const size_t slots = target.slots;
  const int log_slots = exact_log2(slots);
  std::vector<FixedComplex> values(slots);
  for (size_t spectrum = 0; spectrum < target.spectra(); ++spectrum) {
    const auto words = ggsw.values().subspan(spectrum / target.limbs.count * 2 * slots);
    const auto limb = static_cast<u32>(spectrum % target.limbs.count);
    for (size_t i = 0; i < slots; ++i) {
      values[i] = to_fixed(words[i], words[i + slots], target.limbs, limb);
    }
    for (int depth = 0; depth < log_slots; ++depth) {
      for (size_t i = 0; i < slots / 2; ++i) {
        split_precisely(values.data(), twiddles.data(), log_slots, depth, i);
      }
    }
    for (size_t i = 0; i < slots; ++i) {
      target.in_coefficient_order(spectrum * slots + i) =
          from_fixed(values[i], target.limbs, target.slots);
    }
  }
}

}  // namespace

FHEGPU_VECTORIZED void transform(Direction way, std::span<Complex> polynomials, int log_top,
                                 const FourierTables& tables) {
  const OrderedArray<Complex, LinearOrder> values{polynomials.data()};
  const auto size = static_cast<u32>(polynomials.size());
  const Remainders whole{1, tables.log_slots()};
  for_each_pass(way, log_top, [&](FftPass pass) {
    if (way == Direction::kForward) {
      run_pass<Direction::kForward>(values, size, whole, pass, tables, OneThread::share());
    } else {
      run_pass<Direction::kInverse>(values, size, whole, pass, tables, OneThread::share());
    }
  });
}

FourierKey::FourierKey(const KeySource& keys, Limbs limbs) {
  const BootstrapShape shape = bootstrap_shape(keys.parameters());
  table_values_ = FourierTables::compute(shape.polynomial_size);
  tables_ = FourierTables(table_values_.data(), shape.polynomial_size);
  const size_t size = shape.ggsws() * FourierGgsws::key(nullptr, shape, {limbs}).ggsw_size();
  require_host_bytes(size * sizeof(Complex), "the bootstrap key");
  values_.resize(size);
  ggsws_ = FourierGgsws::key(values_.data(), shape, {limbs});
  const std::vector<FixedTwiddle> twiddles = FixedTwiddle::table(shape.polynomial_size);
  parallel_for(shape.ggsws(), [&](size_t index) {
    store_spectra(keys.ggsw(index), twiddles, ggsws_.from(index));
  });
}

}  // namespace fhegpu::cpu
