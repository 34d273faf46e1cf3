#include "app/harness/demands.hpp"

namespace fhegpu::ops {

Demands bootstrap_demands(const Parameters& set, size_t batch) {
  constexpr size_t kPerButterfly = 6;
  constexpr size_t kPerComplexProduct = 4;
  const size_t frequencies = set.polynomial_size / 2;
  const size_t butterflies =
      (set.ggsw_rows() + set.glwe_size()) * frequencies / 2 * std::countr_zero(frequencies);
  // A keybundle takes a product for every term but its first, and the external product takes one.
  const size_t products = set.ggsws_per_step() * set.ggsw_words() / 2;
  const size_t per_step = kPerButterfly * butterflies + kPerComplexProduct * products;
  return {
      {Resource::kFp64, static_cast<double>(per_step * set.steps()) * static_cast<double>(batch)},
      {Resource::kMemory, static_cast<double>(set.bootstrap_key_bytes())}};
}

Demands keyswitch_demands(const Parameters& set, size_t batch) {
  const size_t digit_bytes = set.keyswitch.base_log / 8 + 1;
  const auto key_bytes = static_cast<double>(set.keyswitch_key_bytes());
  return {{Resource::kInt8, key_bytes * static_cast<double>(digit_bytes * batch)},
          {Resource::kMemory, key_bytes}};
}

}  // namespace fhegpu::ops
