#pragma once

// The polynomial phase of the squash kernel: all that a step does to one accumulator polynomial, in
// the thread block that owns it. That is the gadget decomposition and the forward FFTs before the
// slot phase, and the inverse FFTs and the joining of limbs after it. squash.cu shows the whole
// step.

#include "kernels/squash/quartet_fft.cuh"
#include "kernels/squash/team.cuh"

namespace fhegpu::kernels::squash {

/// The gadget decomposition of a 128-bit word, which yields its digits from the most significant
/// down. The offset that was added to the word has settled all carries. So each digit is just the
/// next B bits less half the base 2^B, and lies from -2^(B-1) to 2^(B-1) - 1.
class DescendingDigits {
 public:
  DescendingDigits() = default;

  /// Arguments::digit_offset must already have been added to `word`.
  FHEGPU_DEVICE explicit DescendingDigits(u128 word) {
    FHEGPU_UNROLL
    for (int i = 0; i < kParts; ++i) parts_[i] = static_cast<u32>(word >> 32 * i);
  }

  /// Shifts the top `base_log` bits, at most 32, out of the word, and returns their signed digit.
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

  u32 parts_[kParts];  ///< The bits that are left, least significant part first.
};

/// One thread's part of the work on its block's accumulator polynomial A. `Instance` is the
/// kernel's squash::Instance. All threads of the block call each public function together, and
/// between two slot phases they call add_products() and then write_digits():
///
///     write_digits()   digits[j] = FFT(digit_j(A * X^d - A)),  or FFT(digit_j(A)) if multi-bit
///     add_products()   A += sum over limbs m of inverse FFT(products[m]) * 2^(lowest bit of m),
///                      or A = that sum if multi-bit
///
/// Thread t has the eight coefficients t + r N / 8, which are its four cells in the FFT's top pass.
template <class Instance>
class PolynomialPhase {
 public:
  using Fft = QuartetFft<Instance::kLogSlots>;

  /// Loads the twiddles, and starts the accumulator as table * X^-d, where d is the degree of the
  /// input's body. A tuned instance keeps the accumulator in the shared memory just after `shared`.
  FHEGPU_DEVICE PolynomialPhase(const Arguments& arguments, const Team& team,
                                typename Fft::Shared& shared)
      : arguments_(arguments),
        team_(team),
        layout_(Instance::with_constants(arguments.layout)),
        shared_(shared) {
    Fft::load_twiddles(shared, arguments.fourier);
    const InputWords table = arguments.tables[ciphertext_in_launch()] + 2 * kSize * polynomial();
    const u32 body = arguments.degrees.of_body(ciphertext_in_launch());
    for (u32 i = threadIdx.x; i < kSize; i += Fft::kThreads)
      accumulator()[i] = negated_past_the_end(load_128(table, (i + body) % kSize), i + body);
  }

  /// Returns the power of X by which a classic step rotates. A multi-bit step rotates in the slot
  /// phase, and gets 0 here.
  [[nodiscard]] FHEGPU_DEVICE u32 load_degree(u32 step) const {
    return Instance::kMultiBit ? 0 : *arguments_.degrees.of_step(ciphertext_in_launch(), step);
  }

  /// Decomposes the polynomial that this step multiplies, and writes each digit's spectrum to
  /// global memory, a quartet at a time. `degree` comes from load_degree().
  FHEGPU_DEVICE void write_digits(u32 degree) const {
    const int base_log = layout_.shape.pbs.base_log;
    for (u32 first = 0; first < layout_.digit_count(); first += kQuartet) {
      // The barrier completes the accumulator, whose rotation reads other threads' words, and frees
      // the shared cells.
      __syncthreads();
      DescendingDigits digits[kWords];
      decompose(degree, digits);
      // Each quartet decomposes the words afresh, and skips the digits of the quartets before it.
      for (u32 earlier = 0; earlier < first; ++earlier) {
        FHEGPU_UNROLL
        for (DescendingDigits& word : digits) word.next(base_log);
      }
      fft_of(team_.digits(layout_, polynomial(), first)).forward([&](u32, Column& column) {
        FHEGPU_UNROLL
        for (u32 r = 0; r < kCells; ++r) {
          column[r] = {static_cast<double>(digits[r].next(base_log)),
                       static_cast<double>(digits[r + kCells].next(base_log))};
        }
      });
    }
  }

  /// Transforms the slot phase's products back, a quartet of limbs at a time, and joins them into
  /// 128-bit words. A classic step adds the result to the accumulator, and a multi-bit step
  /// replaces the accumulator with it.
  FHEGPU_DEVICE void add_products() const {
    for (u32 first = 0; first < layout_.limb_count(); first += kQuartet) {
      if (first > 0) __syncthreads();
      const Fft fft = fft_of(team_.products(layout_, polynomial(), first));
      fft.start_inverse();
      u128* const own = accumulator() + ptx::opaque_here(threadIdx.x);
      u128 words[kWords];
      FHEGPU_UNROLL
      for (u32 r = 0; r < kWords; ++r)
        words[r] = Instance::kMultiBit && first == 0 ? 0 : own[r * Fft::kThreads];
      fft.finish_inverse(
          [&](u32 member, const Column& column) { add_limb(first + member, column, words); });
      FHEGPU_UNROLL
      for (u32 r = 0; r < kWords; ++r) own[r * Fft::kThreads] = words[r];
    }
  }

  /// Writes the polynomial to the output, or its part of the sample extraction: a mask polynomial
  /// becomes A[0], -A[N-1], ..., -A[1], and the body gives only A[0].
  FHEGPU_DEVICE void store() const {
    const BootstrapOutputs& outputs = arguments_.outputs;
    const OutputWords output = outputs.rows[ciphertext_in_launch()] + 2 * kSize * polynomial();
    for (u32 i = threadIdx.x; i < kSize; i += Fft::kThreads) {
      if (!outputs.extract || i == 0) {
        store_128(output, i, accumulator()[i]);
      } else if (polynomial() + 1 < layout_.shape.glwe_size) {
        store_128(output, kSize - i, -accumulator()[i]);
      }
    }
  }

 private:
  using Column = typename Fft::Column;

  static constexpr u32 kSize = 2 * Fft::kSlots;  ///< N
  /// A thread's word r is coefficient threadIdx.x + r * kThreads. Words r and r + kCells are the
  /// two parts of cell r of its Column.
  static constexpr u32 kCells = Fft::kTopRadix;
  static constexpr u32 kWords = 2 * kCells;

  // The thread block of rank r owns polynomial r % (k + 1) of its team's ciphertext r / (k + 1).
  [[nodiscard]] FHEGPU_DEVICE u32 ciphertext_in_team() const {
    return team_.rank() / layout_.shape.glwe_size;
  }
  [[nodiscard]] FHEGPU_DEVICE u32 ciphertext_in_launch() const {
    return team_.first_ciphertext() + ciphertext_in_team();
  }
  [[nodiscard]] FHEGPU_DEVICE u32 polynomial() const {
    return team_.rank() % layout_.shape.glwe_size;
  }

  /// Returns this block's polynomial, which is in shared memory if the instance is tuned, and else
  /// in global memory.
  [[nodiscard]] FHEGPU_DEVICE u128* accumulator() const {
    if constexpr (Instance::kTuned) return reinterpret_cast<u128*>(&shared_ + 1);
    return arguments_.arrays.accumulators +
           (ciphertext_in_launch() * layout_.shape.glwe_size + polynomial()) * kSize;
  }

  [[nodiscard]] FHEGPU_DEVICE Fft fft_of(Quartets quartets) const {
    return {shared_, arguments_.fourier, quartets, ciphertext_in_team()};
  }

  /// Returns `word`, negated if `index` modulo 2N is N or more. A rotation is negacyclic: X^N = -1.
  FHEGPU_DEVICE static u128 negated_past_the_end(u128 word, u32 index) {
    return (index & kSize) != 0 ? -word : word;
  }

  /// Starts the decomposition of this thread's eight words: of A * X^degree - A in a classic step,
  /// and of A itself in a multi-bit one.
  FHEGPU_DEVICE void decompose(u32 degree, DescendingDigits (&digits)[kWords]) const {
    const u32 thread = ptx::opaque_here(threadIdx.x);
    // The low limb's products end in zeros, so the rounding often meets a tie, and rounding all
    // ties up would add a bias. With 1 less in the offset, they go down at odd coefficients and up
    // at even ones, which cancels it. All of a thread's coefficients have the parity of its index.
    const u128 offset = arguments_.digit_offset - thread % 2;
    FHEGPU_UNROLL
    for (u32 r = 0; r < kWords; ++r) {
      const u32 index = thread + r * Fft::kThreads;
      u128 word = accumulator()[index];
      if constexpr (!Instance::kMultiBit)
        word = negated_past_the_end(accumulator()[(index - degree) % kSize], index - degree) - word;
      digits[r] = DescendingDigits(word + offset);
    }
  }

  /// Adds this thread's products with one limb of the key to `words`, at that limb's weight.
  /// There are three cases:
  ///
  /// - The low limb's product can exceed 64 bits, and is converted as a multiple of 2^64 and a
  ///   remainder.
  /// - An exact limb that starts at bit 64 or above reaches only the high half of a word.
  /// - Any other exact limb reaches both halves.
  ///
  /// Each case has a loop of its own, because a 128-bit shift by an arbitrary amount takes three
  /// times the instructions.
  FHEGPU_DEVICE void add_limb(u32 limb, const Column& products, u128 (&words)[kWords]) const {
    const auto add = [&](auto share) {
      FHEGPU_UNROLL
      for (u32 r = 0; r < kCells; ++r) {
        words[r] += share(products[r].re);
        words[r + kCells] += share(products[r].im);
      }
    };
    const Limbs128 limbs = layout_.limbs;
    const int shift = limbs.shift(limb);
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

  const Arguments& arguments_;
  const Team& team_;
  Layout layout_;
  typename Fft::Shared& shared_;
};

}  // namespace fhegpu::kernels::squash
