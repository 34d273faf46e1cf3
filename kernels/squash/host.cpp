// The squash on the host's threads. It is the host's ordinary blind rotation
// (bootstrap/host_rotation.hpp), with an arithmetic for 128-bit words.

#include <algorithm>
#include <cmath>

#include "kernels/bootstrap/host_rotation.hpp"
#include "kernels/squash/squash.hpp"

namespace fhegpu::kernels::squash {
namespace {

using bootstrap::kRun;
using bootstrap::Runs;

/// A 128-bit word as two halves. A compiler vectorizes loops over these, and none over u128.
struct Halves {
  u64 low;
  u64 high;

  static Halves of(u128 word) { return {static_cast<u64>(word), static_cast<u64>(word >> 64)}; }
  [[nodiscard]] u128 whole() const { return u128{high} << 64 | low; }

  FHEGPU_INLINE friend Halves operator+(Halves a, Halves b) {
    const u64 sum = a.low + b.low;
    return {sum, a.high + b.high + (sum < a.low ? 1 : 0)};
  }
  FHEGPU_INLINE friend Halves operator-(Halves a, Halves b) {
    return {a.low - b.low, a.high - b.high - (a.low < b.low ? 1 : 0)};
  }
  FHEGPU_INLINE friend Halves operator-(Halves a) { return Halves{} - a; }
};

/// Returns value * 2^shift, for a shift below 128.
FHEGPU_INLINE Halves shifted_left(i64 value, int shift) {
  const u64 reaches_low = shift < 64 ? ~u64{0} : 0;
  return {(static_cast<u64>(value) << shift % 64) & reaches_low,
          static_cast<u64>(value >> std::clamp(64 - shift, 0, 63)) << std::max(shift - 64, 0)};
}

/// The `Arithmetic` of bootstrap::HostRotations for a squash.
class SquashArithmetic {
 public:
  using Word = Halves;

  explicit SquashArithmetic(const SquashShape& shape)
      : gadget_(shape.bootstrap.pbs),
        limbs_(shape.limbs),
        offset_(Halves::of(digit_offset_128(gadget_))),
        fraction_bits_(std::min(limbs_.shift(1), 50)),
        low_scale_(std::ldexp(1.0, -limbs_.shift(1))),
        fraction_scale_(std::ldexp(1.0, fraction_bits_)) {}

  FHEGPU_INLINE void decompose(const Halves (&words)[kRun], Runs digits) const {
    u64 lows[kRun];
    u64 highs[kRun];
    i64 signs[kRun];
    for (size_t i = 0; i < kRun; ++i) {
      // The low limb's products end in zeros, so the rounding often meets a tie. Rounding all ties
      // up would add a bias; decomposing the magnitude treats both signs alike.
      const u64 sign = -(words[i].high >> 63);
      const Halves word =
          Halves{words[i].low ^ sign, words[i].high ^ sign} - Halves{sign, sign} + offset_;
      signs[i] = static_cast<i64>(sign);
      lows[i] = word.low;
      highs[i] = word.high;
    }
    // The digits are shifted out of the top of the words. The offset has added half the base to
    // each.
    const int bits = gadget_.base_log;
    for (int level = gadget_.levels - 1; level >= 0; --level) {
      double* const run = digits[level];
      for (size_t i = 0; i < kRun; ++i) {
        const auto field = static_cast<i64>(highs[i] >> (64 - bits));
        const i64 digit = field - (i64{1} << (bits - 1));
        run[i] = small_integer_to_double((digit ^ signs[i]) - signs[i]);
        highs[i] = highs[i] << bits | lows[i] >> (64 - bits);
        lows[i] <<= bits;
      }
    }
  }

  FHEGPU_INLINE void add_products(Runs products, Halves* words) const {
    u64 lows[kRun];
    u64 highs[kRun];
    // The low limb's product is too large for one conversion. In units of limb 1 it is smaller than
    // an exact limb's, and is converted as an integer and a fraction. The bits that the fraction
    // drops lie far below the FFT's error.
    const double* const lowest = products[0];
    for (size_t i = 0; i < kRun; ++i) {
      const double product = lowest[i] * low_scale_;
      const i64 fraction = nearest_small_integer(signed_fraction(product) * fraction_scale_);
      const Halves sum = words[i] + shifted_left(nearest_small_integer(product), limbs_.shift(1)) +
                         shifted_left(fraction, limbs_.shift(1) - fraction_bits_);
      lows[i] = sum.low;
      highs[i] = sum.high;
    }
    for (u32 limb = 1; limb <= limbs_.exact; ++limb) {
      const double* const run = products[limb];
      for (size_t i = 0; i < kRun; ++i) {
        const Halves sum = Halves{lows[i], highs[i]} +
                           shifted_left(nearest_small_integer(run[i]), limbs_.shift(limb));
        lows[i] = sum.low;
        highs[i] = sum.high;
      }
    }
    for (size_t i = 0; i < kRun; ++i) words[i] = {lows[i], highs[i]};
  }

 private:
  Gadget gadget_;
  Limbs128 limbs_;
  Halves offset_;
  int fraction_bits_;
  double low_scale_;
  double fraction_scale_;
};

using Rotations = bootstrap::HostRotations<SquashArithmetic>;

/// Returns the function that fills ciphertext c's accumulator with its table, or with the
/// identity's if `tables` has no words.
auto table_reader(const SquashShape& shape, GlweInputs tables) {
  return [&shape, tables](size_t c, Halves* glwe) {
    for (u32 i = 0; i < shape.bootstrap.glwe_words(); ++i) {
      glwe[i] = Halves::of(tables.words == nullptr ? identity_table_word(shape, i)
                                                   : load_128(tables[c], i));
    }
  };
}

/// Squashes `count` ciphertexts: rotates each one's table, and extracts the sample.
void squash(Threads threads, const SquashShape& shape, const BootstrapKey& key, LweInputs inputs,
            GlweInputs tables, size_t count, LweOutputs outputs) {
  const u32 size = shape.bootstrap.polynomial_size;
  const u32 mask_words = shape.bootstrap.large_dimension();
  const auto read_table = table_reader(shape, tables);
  const auto write_output = [&](size_t c, const Halves* glwe) {
    for (u32 i = 0; i <= mask_words; ++i) {
      store_128(outputs[c], i, extracted_word(glwe, size, mask_words, 0, i).whole());
    }
  };
  Rotations{SquashArithmetic(shape),
            shape.bootstrap,
            key,
            shape.modulus_switch,
            inputs,
            read_table,
            write_output}
      .run(threads, count);
}

/// Rotates each ciphertext's own table, and writes the whole accumulator.
void rotate(Threads threads, const SquashShape& shape, const BootstrapKey& key, LweInputs inputs,
            GlweInputs tables, size_t count, GlweOutputs outputs) {
  const u32 words = shape.bootstrap.glwe_words();
  const auto read_table = table_reader(shape, tables);
  const auto write_output = [&](size_t c, const Halves* glwe) {
    for (u32 i = 0; i < words; ++i) store_128(outputs[c], i, glwe[i].whole());
  };
  Rotations{SquashArithmetic(shape),
            shape.bootstrap,
            key,
            shape.modulus_switch,
            inputs,
            read_table,
            write_output}
      .run(threads, count);
}

class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  void transform_key(const CoefficientGgsws<const u64>& source, size_t count,
                     const BootstrapKey& target, Scratch /*scratch*/) const override {
    const Limbs128 limbs = Limbs128::of(target.ggsws.limbs);
    fft::limbs_to_fourier(
        threads_, count, {target.ggsws, source.shape.terms()}, target.fourier,
        [&](size_t index, u32 limb) { return limbs.limb(load_128({source.words}, index), limb); });
  }

  [[nodiscard]] PlannedSquash plan(const SquashShape& shape, size_t count) const override {
    return {kVariant, 0,
            [=, threads = threads_](const BootstrapKey& key, LweInputs inputs, GlweInputs tables,
                                    LweOutputs outputs, Scratch, void*) {
              squash(threads, shape, key, inputs, tables, count, outputs);
            }};
  }

  [[nodiscard]] PlannedRotation plan_rotation(const SquashShape& shape,
                                              size_t count) const override {
    return {kVariant, 0,
            [=, threads = threads_](const BootstrapKey& key, LweInputs inputs, GlweInputs tables,
                                    GlweOutputs outputs, Scratch, void*) {
              rotate(threads, shape, key, inputs, tables, count, outputs);
            }};
  }

 private:
  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

}  // namespace fhegpu::kernels::squash
