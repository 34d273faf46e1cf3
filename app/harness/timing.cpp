// The counts are for one step (one CMUX) of a blind rotation, which transforms the l (k + 1) digit
// polynomials, multiplies them by a GGSW, and transforms k + 1 polynomials back. Here l is the
// number of levels, and a radix-2 transform of M values has (M / 2) log2 M butterflies.

#include "app/harness/timing.hpp"

#include <numeric>

#include "app/harness/statistics.hpp"
#include "app/noise/steps.hpp"

namespace fhegpu::harness {

namespace {

/// Returns the FP64 multiply-adds of FFTs and of products of spectra, each of N / 2 complex values.
size_t fp64_of(const Parameters& set, size_t transforms, size_t products) {
  constexpr size_t kPerButterfly = 6;
  constexpr size_t kPerComplexProduct = 4;
  const size_t frequencies = set.polynomial_size / 2;
  const size_t butterflies = transforms * frequencies / 2 * std::countr_zero(frequencies);
  return kPerButterfly * butterflies + kPerComplexProduct * products * frequencies;
}

/// Returns the FP64 multiply-adds of an external product whose GGSW is a sum of `terms`.
size_t fp64_per_step(const Parameters& set, size_t terms) {
  // Doubles carry a 128-bit key in four limbs, each with products and inverse FFTs of its own.
  const size_t limbs = set.torus_bits == kTorus128Bits ? 4 : 1;
  // A keybundle takes a product for every term but its first, and the external product takes one.
  return fp64_of(set, set.ggsw_rows() + limbs * set.glwe_size(),
                 limbs * terms * set.ggsw_rows() * set.glwe_size());
}

/// Returns the work of `batch` products that each take `fp64` multiply-adds, and read or write
/// `words` words of their own.
Work product_work(const Parameters& set, size_t batch, size_t fp64, size_t words,
                  size_t key_words) {
  const auto own_bytes = static_cast<double>(batch * words * set.word_bytes());
  const auto key_bytes = static_cast<double>(key_words * set.word_bytes());
  return {.unit = "products",
          .items = static_cast<double>(batch),
          .demands = {{backends::Resource::kFp64, static_cast<double>(batch * fp64)},
                      {backends::Resource::kMemory, own_bytes + key_bytes}},
          .unshared_bytes = own_bytes};
}

/// Returns the 32-bit multiply-adds of one step by NTTs of N values, over all primes. A product's
/// upper half, or both halves, count as two multiply-adds.
size_t int32_per_step(const Parameters& set) {
  constexpr size_t kPerButterfly = 4;
  constexpr size_t kPerWideProduct = 2;
  constexpr size_t kPerReduction = 3;
  const size_t size = set.polynomial_size;
  const size_t butterflies =
      (set.ggsw_rows() + set.glwe_size()) * size / 2 * std::countr_zero(size);
  // Each word of the result is reduced and then scaled to the torus, and a keybundle is reduced.
  const size_t reductions = 2 * set.glwe_words() + (set.multi_bit() ? set.ggsw_words() : 0);
  return noise::integer_primes(set) *
         (kPerButterfly * butterflies + kPerWideProduct * set.ggsws_per_step() * set.ggsw_words() +
          kPerReduction * reductions);
}

Demands matrix_product_demands(size_t key_bytes, Decomposition decomposition, size_t batch) {
  const size_t digit_bytes = decomposition.base_log / 8 + 1;
  const auto key = static_cast<double>(key_bytes);
  return {{backends::Resource::kInt8, key * static_cast<double>(digit_bytes * batch)},
          {backends::Resource::kMemory, key}};
}

}  // namespace

Demands bootstrap_demands(const Parameters& set, size_t batch, noise::Product product) {
  const auto steps = static_cast<double>(set.steps() * batch);
  const auto key_bytes = static_cast<double>(set.bootstrap_key_bytes());
  if (product == noise::Product::kInteger) {
    return {{backends::Resource::kInt32, static_cast<double>(int32_per_step(set)) * steps},
            {backends::Resource::kMemory, key_bytes}};
  }
  return {{backends::Resource::kFp64,
           static_cast<double>(fp64_per_step(set, set.ggsws_per_step())) * steps},
          {backends::Resource::kMemory, key_bytes}};
}

Work poly_product_work(const Parameters& set, size_t batch) {
  return product_work(set, batch, fp64_of(set, 3, 1), 3 * set.polynomial_size, 0);
}

Work external_product_work(const Parameters& set, size_t batch) {
  return product_work(set, batch, fp64_per_step(set, 1), 2 * set.glwe_words(), set.ggsw_words());
}

Demands keyswitch_demands(const Parameters& set, size_t batch) {
  return matrix_product_demands(set.keyswitch_key_bytes(), set.keyswitch, batch);
}

Demands packing_demands(const Packing& packing, size_t input_dimension, size_t batch) {
  return matrix_product_demands(packing.key_bytes(input_dimension), packing.decomposition, batch);
}

std::optional<Ceiling> Ceilings::nearest(const Work& work, double milliseconds) {
  Demands demands = work.demands;
  if (work.bytes > 0) demands[backends::Resource::kMemory] = work.bytes;
  std::optional<Ceiling> found;
  for (const auto& [resource, amount] : demands) {
    if (!rates_.contains(resource)) rates_[resource] = device_.measure_ceiling(resource);
    const std::optional<double> rate = rates_[resource];
    if (!rate) continue;
    const double share = amount / milliseconds * 1e3 / *rate;
    if (!found || share > found->share) found = {resource, *rate, share};
  }
  return found;
}

namespace {

bool is_done(const std::vector<double>& samples, const SamplingRule& rule) {
  if (samples.size() < rule.fewest) return false;
  if (samples.size() >= rule.most) return true;
  if (std::accumulate(samples.begin(), samples.end(), 0.0) >= rule.time_limit_ms) return true;
  // For normal samples, the median's standard error is 1.253 sigma / sqrt(count) and the
  // interquartile range is 1.349 sigma. The error is thus 0.93 interquartile ranges over
  // sqrt(count), which this rounds up to one.
  const double error = spread_of(samples) / std::sqrt(static_cast<double>(samples.size()));
  return samples.size() >= rule.enough && error <= rule.steady_error;
}

}  // namespace

Timing measure(const std::function<double()>& sample, const backends::Device& device, Work work,
               const SamplingRule& rule) {
  double warmed_ms = 0;
  for (size_t runs = 0; warmed_ms < rule.warm_up_ms && runs < rule.most; ++runs)
    warmed_ms += sample();

  std::vector<double> samples;
  size_t throttled = 0;
  while (!is_done(samples, rule)) {
    samples.push_back(sample());
    throttled += device.throttled() ? 1 : 0;
  }
  return {.samples_ms = samples,
          .median_ms = quantile(samples, 0.5),
          .spread = spread_of(samples),
          .work = std::move(work),
          .scratch_bytes = 0,
          .throttled_samples = throttled};
}

}  // namespace fhegpu::harness
