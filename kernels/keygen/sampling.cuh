#pragma once

#include "kernels/core/aes_reader.cuh"
#include "kernels/keygen/keygen.hpp"

namespace fhegpu::kernels {

/// The masks and the noise of one key, by their index in the key.
class KeySampler {
 public:
  /// Values are in the top `modulus_bits` bits of a word. noise.samples starts at `first_sample`.
  KeySampler(const KeyOrigin& origin, const KeyNoise& noise, int modulus_bits, u64 first_sample)
      : masks_(origin.mask_stream()),
        noise_(origin.noise_stream()),
        origin_(origin),
        modulus_bits_(modulus_bits),
        bound_log2_(noise.tuniform_bound_log2.value_or(0)),
        samples_(noise.tuniform_bound_log2 ? nullptr : noise.samples),
        first_sample_(first_sample) {}

  [[nodiscard]] FHEGPU_DEVICE u64 mask(u64 index) const {
    const u64 position = origin_.mask_position + index * bytes_for_bits(modulus_bits_);
    return read_bits(masks_, position, modulus_bits_) << (64 - modulus_bits_);
  }

  [[nodiscard]] FHEGPU_DEVICE u64 noise(u64 index) const {
    if (samples_ != nullptr) return samples_[index - first_sample_];
    const int bits = bound_log2_ + 2;
    const u64 raw = read_bits(noise_, origin_.noise_position + index * bytes_for_bits(bits), bits);
    return ((raw >> 1) + (raw & 1) - (u64{1} << bound_log2_)) << (64 - modulus_bits_);
  }

 private:
  AesStream masks_;
  AesStream noise_;
  KeyOrigin origin_;
  int modulus_bits_;
  int bound_log2_;
  const u64* samples_;
  u64 first_sample_;
};

}  // namespace fhegpu::kernels
