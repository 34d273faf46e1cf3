#include "app/harness/demands.hpp"

#include "app/model/step_noise.hpp"

namespace fhegpu::ops {

namespace {

size_t fp64_per_step(const Parameters& set) {
  // Doubles carry a 128-bit key in four limbs, each with products and inverse FFTs of its own.
  const size_t limbs = set.torus_bits == kWideWordBits ? 4 : 1;
  constexpr size_t kPerButterfly = 6;
  constexpr size_t kPerComplexProduct = 4;
  const size_t frequencies = set.polynomial_size / 2;
  const size_t butterflies =
      (set.ggsw_rows() + limbs * set.glwe_size()) * frequencies / 2 * std::countr_zero(frequencies);
  // A keybundle takes a product for every term but its first, and the external product takes one.
  const size_t products = limbs * set.ggsws_per_step() * set.ggsw_words() / 2;
  return kPerButterfly * butterflies + kPerComplexProduct * products;
}

/// A product's upper half, or both halves, count as two multiply-adds.
size_t int32_per_step(const Parameters& set) {
  constexpr size_t kPerButterfly = 4;
  constexpr size_t kPerWideProduct = 2;
  constexpr size_t kPerReduction = 3;
  const size_t size = set.polynomial_size;
  const size_t butterflies =
      (set.ggsw_rows() + set.glwe_size()) * size / 2 * std::countr_zero(size);
  // Each word of the result is reduced and then scaled to the torus, and a keybundle is reduced.
  const size_t reductions = 2 * set.glwe_words() + (set.multi_bit() ? set.ggsw_words() : 0);
  return integer_primes(set) *
         (kPerButterfly * butterflies + kPerWideProduct * set.ggsws_per_step() * set.ggsw_words() +
          kPerReduction * reductions);
}

Demands matrix_product_demands(size_t key_bytes, Decomposition decomposition, size_t batch) {
  const size_t digit_bytes = decomposition.base_log / 8 + 1;
  const auto key = static_cast<double>(key_bytes);
  return {{Resource::kInt8, key * static_cast<double>(digit_bytes * batch)},
          {Resource::kMemory, key}};
}

}  // namespace

Demands bootstrap_demands(const Parameters& set, size_t batch, Product product) {
  const auto steps = static_cast<double>(set.steps() * batch);
  const auto key_bytes = static_cast<double>(set.bootstrap_key_bytes());
  if (product == Product::kInteger) {
    return {{Resource::kInt32, static_cast<double>(int32_per_step(set)) * steps},
            {Resource::kMemory, key_bytes}};
  }
  return {{Resource::kFp64, static_cast<double>(fp64_per_step(set)) * steps},
          {Resource::kMemory, key_bytes}};
}

Demands keyswitch_demands(const Parameters& set, size_t batch) {
  return matrix_product_demands(set.keyswitch_key_bytes(), set.keyswitch, batch);
}

Demands packing_demands(const Packing& packing, size_t input_dimension, size_t batch) {
  return matrix_product_demands(packing.key_bytes(input_dimension), packing.decomposition, batch);
}

}  // namespace fhegpu::ops
