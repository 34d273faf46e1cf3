#pragma once

#include "kernels/core/ciphertexts.hpp"
#include "kernels/core/degrees.hpp"
#include "kernels/core/ggsws.hpp"
#include "kernels/fft/fourier_tables.hpp"
#include "kernels/ntt/ggsws.hpp"
#include "kernels/ntt/tables.hpp"

namespace fhegpu::kernels {

/// A batch of blind rotations: all that a kernel reads and writes.
struct Rotation {
  BootstrapShape shape;
  u32 count;
  Degrees degrees;
  GlweInputs tables;
  GlweOutputs outputs;  ///< LWE ciphertexts instead if `extract`.
  bool extract;
  FourierGgsws key;
  /// GGSWs from one ciphertext's part of `key` to the next: 0 unless it holds keybundles.
  u32 ggsws_per_ciphertext;
  FourierTables fourier;
  /// The integer variant has these in place of `key` and `fourier`.
  ntt::Ggsws ntt_key{};
  ntt::Tables ntt_tables{};

  /// The GGSWs of `key` that one step combines.
  [[nodiscard]] FHEGPU_HOST_DEVICE u32 terms() const {
    return ggsws_per_ciphertext == 0 ? shape.terms() : 1;
  }

  /// The index in `key` of the first GGSW of a step.
  [[nodiscard]] FHEGPU_HOST_DEVICE size_t ggsw(u32 ciphertext, u32 step) const {
    return size_t{ciphertext} * ggsws_per_ciphertext + step * terms();
  }
};

/// One polynomial of a ciphertext's accumulator before the first step: table * X^-body.
class InitialPolynomial {
 public:
  FHEGPU_HOST_DEVICE InitialPolynomial(const Rotation& rotation, u32 ciphertext, u32 polynomial)
      : table_(rotation.tables[ciphertext] + polynomial * rotation.shape.polynomial_size),
        size_(rotation.shape.polynomial_size),
        body_(rotation.degrees.of_body(ciphertext)) {}

  /// One that earlier steps left.
  FHEGPU_HOST_DEVICE InitialPolynomial(const u64* words, u32 size)
      : table_{words}, size_(size), body_(0) {}

  FHEGPU_HOST_DEVICE u64 operator[](u32 index) const {
    return negacyclic_at(table_, size_, index + body_);
  }

 private:
  InputWords table_;
  u32 size_;
  u32 body_;
};

/// Where one polynomial of a ciphertext's accumulator goes after the last step.
class FinalPolynomial {
 public:
  FHEGPU_HOST_DEVICE FinalPolynomial(const Rotation& rotation, u32 ciphertext, u32 polynomial)
      : output_(rotation.outputs[ciphertext] + polynomial * rotation.shape.polynomial_size),
        size_(rotation.shape.polynomial_size),
        extract_(rotation.extract),
        is_mask_(polynomial + 1 < rotation.shape.glwe_size) {}

  /// One that later steps go on from.
  FHEGPU_HOST_DEVICE FinalPolynomial(u64* words, u32 size)
      : output_{words}, size_(size), extract_(false), is_mask_(false) {}

  FHEGPU_HOST_DEVICE void store(u32 index, u64 coefficient) const {
    if (!extract_ || index == 0) {
      output_.store(index, coefficient);
    } else if (is_mask_) {
      output_.store(size_ - index, -coefficient);
    }
  }

 private:
  OutputWords output_;
  u32 size_;
  bool extract_;
  bool is_mask_;
};

}  // namespace fhegpu::kernels
