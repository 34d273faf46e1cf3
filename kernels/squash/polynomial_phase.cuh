#pragma once

#include "kernels/squash/quartet_fft.cuh"
#include "kernels/squash/team.cuh"

namespace fhegpu::kernels::squashing {

/// The digits of a wide word, from the most significant down.
class DescendingDigits {
 public:
  DescendingDigits() = default;

  /// `word` has had Wave::digit_offset added.
  FHEGPU_DEVICE explicit DescendingDigits(u128 word) {
    FHEGPU_UNROLL
    for (int i = 0; i < kParts; ++i) parts_[i] = static_cast<u32>(word >> 32 * i);
  }

  FHEGPU_DEVICE i32 next(int base_log) {
    const u32 field = __funnelshift_lc(parts_[kParts - 1], 0, base_log);
    FHEGPU_UNROLL
    for (int i = kParts - 1; i > 0; --i)
      parts_[i] = __funnelshift_lc(parts_[i - 1], parts_[i], base_log);
    parts_[0] = __funnelshift_lc(0, parts_[0], base_log);
    return static_cast<i32>(field - (1U << (base_log - 1)));
  }

 private:
  static constexpr int kParts = 4;

  u32 parts_[kParts];
};

/// One thread's part of its block's accumulator polynomial, which stays in registers. The phase
/// between two slot phases is add_products() and then write_digits().
template <class Instance>
class PolynomialPhase {
 public:
  using Fft = QuartetFft<Instance::kLogSlots>;

  /// Starts with table * X^-body.
  FHEGPU_DEVICE PolynomialPhase(const Wave& wave, const Team& team, typename Fft::Shared& shared)
      : wave_(wave),
        layout_(Instance::with_constants(wave.layout)),
        shared_(shared),
        index_(team.first_ciphertext() * layout_.shape.glwe_size + team.rank()) {
    Fft::load_twiddles(shared, wave.fourier);
    const InputWords table = wave.tables[ciphertext()] + 2 * kSize * polynomial();
    const u32 body = wave.degrees.of_body(ciphertext());
    FHEGPU_UNROLL
    for (u32 r = 0; r < kWords; ++r) {
      const u32 source = coefficient(r) + body;
      words_[r] = negated_past_the_end(load_wide(table, source % kSize), source);
    }
  }

  /// A barrier must come before the next use of shared memory.
  FHEGPU_DEVICE void write_digits(u32 step) const {
    const u32 digits = layout_.digit_count();
    const int base_log = layout_.shape.gadget.base_log;
    for (u32 first = 0; first < digits; first += kQuartet) {
      if (first > 0) __syncthreads();
      const Fft fft(shared_, wave_.fourier);
      DescendingDigits rest[kWords];
      decompose(fft, step, rest);
      for (u32 earlier = 0; earlier < first; ++earlier) {
        FHEGPU_UNROLL
        for (DescendingDigits& word : rest) word.next(base_log);
      }
      const u32 members = min(kQuartet, digits - first);
      for (u32 member = 0; member < members; ++member) {
        typename Fft::Column x;
        FHEGPU_UNROLL
        for (u32 r = 0; r < kCells; ++r) {
          x[r] = {static_cast<double>(rest[r].next(base_log)),
                  static_cast<double>(rest[r + kCells].next(base_log))};
        }
        fft.start_forward(member, x);
      }
      fft.finish_forward(members,
                         Quartets{wave_.arrays.digits, digits, Fft::kSlots}.at(index_, first));
    }
  }

  // A classic slot phase needs the registers, and leaves shared memory free. A multi-bit step
  // replaces the accumulator by its product, so there the words come back as zeros.

  FHEGPU_DEVICE void move_to_shared_memory() const {
    if constexpr (!Instance::kMultiBit) {
      // The words take the cells of two spectra, which are as large.
      const Fft fft(shared_, wave_.fourier);
      FHEGPU_UNROLL
      for (u32 r = 0; r < kWords; ++r)
        fft.own_cell(r / kCells, r % kCells) = __builtin_bit_cast(Complex, words_[r]);
    }
  }

  FHEGPU_DEVICE void move_to_registers() {
    const Fft fft(shared_, wave_.fourier);
    FHEGPU_UNROLL
    for (u32 r = 0; r < kWords; ++r)
      words_[r] =
          Instance::kMultiBit ? 0 : __builtin_bit_cast(u128, fft.own_cell(r / kCells, r % kCells));
  }

  FHEGPU_DEVICE void add_products() {
    const u32 limbs = layout_.limb_count();
    for (u32 first = 0; first < limbs; first += kQuartet) {
      if (first > 0) __syncthreads();
      const Fft fft(shared_, wave_.fourier);
      const u32 members = min(kQuartet, limbs - first);
      fft.start_inverse(members,
                        Quartets{wave_.arrays.products, limbs, Fft::kSlots}.at(index_, first));
      for (u32 member = 0; member < members; ++member) {
        typename Fft::Column x;
        fft.finish_inverse(member, x);
        add_limb(first + member, x);
      }
    }
  }

  FHEGPU_DEVICE void store() const {
    const BootstrapOutputs& outputs = wave_.outputs;
    const OutputWords output = outputs.rows[ciphertext()] + 2 * kSize * polynomial();
    const bool is_mask = polynomial() + 1 < layout_.shape.glwe_size;
    FHEGPU_UNROLL
    for (u32 r = 0; r < kWords; ++r) {
      if (!outputs.extract || coefficient(r) == 0) {
        store_wide(output, coefficient(r), words_[r]);
      } else if (is_mask) {
        store_wide(output, kSize - coefficient(r), -words_[r]);
      }
    }
  }

 private:
  static constexpr u32 kSize = 2 * Fft::kSlots;
  /// Words r and r + kCells are the two parts of cell r of the thread's column.
  static constexpr u32 kCells = Fft::kTopRadix;
  static constexpr u32 kWords = 2 * kCells;

  [[nodiscard]] FHEGPU_DEVICE u32 ciphertext() const { return index_ / layout_.shape.glwe_size; }
  [[nodiscard]] FHEGPU_DEVICE u32 polynomial() const { return index_ % layout_.shape.glwe_size; }
  FHEGPU_DEVICE static u32 coefficient(u32 r) { return threadIdx.x + r * Fft::kThreads; }

  /// X^N is -1.
  FHEGPU_DEVICE static u128 negated_past_the_end(u128 word, u32 index) {
    return (index & kSize) != 0 ? -word : word;
  }

  /// Of the accumulator or, if classic, of its change under the step's rotation.
  FHEGPU_DEVICE void decompose(const Fft& fft, u32 step, DescendingDigits (&digits)[kWords]) const {
    // The low limb's products end in zeros, so ties are common. They go up at even coefficients and
    // down at odd ones, which cancels their bias.
    const u128 offset = wave_.digit_offset - fft.own_index(0) % 2;
    if constexpr (Instance::kMultiBit) {
      FHEGPU_UNROLL
      for (u32 r = 0; r < kWords; ++r) digits[r] = DescendingDigits(words_[r] + offset);
    } else {
      const u32 degree = *wave_.degrees.of_step(ciphertext(), step);
      move_to_shared_memory();
      __syncthreads();
      FHEGPU_UNROLL
      for (u32 r = 0; r < kWords; ++r) {
        const u32 source = fft.own_index(r) - degree;
        const Complex cell = fft.cell(source / Fft::kSlots % 2, source % Fft::kSlots);
        const u128 rotated = negated_past_the_end(__builtin_bit_cast(u128, cell), source);
        digits[r] = DescendingDigits(rotated - words_[r] + offset);
      }
      __syncthreads();
    }
  }

  /// As WideLimbs::share() does. Each case has a loop of its own, because a shift of 128 bits by
  /// any amount takes three times the instructions.
  FHEGPU_DEVICE void add_limb(u32 limb, const typename Fft::Column& products) {
    const auto add = [&](auto share) {
      FHEGPU_UNROLL
      for (u32 r = 0; r < kCells; ++r) {
        words_[r] += share(products[r].re);
        words_[r + kCells] += share(products[r].im);
      }
    };
    const WideLimbs limbs = layout_.limbs;
    const int shift = limbs.low_limb_bits() + limbs.bits * (static_cast<int>(limb) - 1);
    if (limb == 0) {
      add([](double product) {
        // A remainder of 2^63 saturates, which is an error of 1 in a product that is not exact.
        const double high = rint(product * 0x1p-64);
        return (u128{static_cast<u64>(nearest_integer(high))} << 64) +
               static_cast<u128>(i128{nearest_integer(fma(high, -0x1p64, product))});
      });
    } else if (shift >= 64) {
      add([&](double product) {
        return u128{static_cast<u64>(nearest_integer(product)) << (shift - 64)} << 64;
      });
    } else {
      add([&](double product) {
        const i64 whole = nearest_integer(product);
        return u128{static_cast<u64>(whole >> (64 - shift))} << 64 | static_cast<u64>(whole)
                                                                         << shift;
      });
    }
  }

  const Wave& wave_;
  Layout layout_;
  typename Fft::Shared& shared_;
  u32 index_;  ///< Among the polynomials of all the wave's ciphertexts.
  u128 words_[kWords];
};

}  // namespace fhegpu::kernels::squashing
