#pragma once

// Keybundles on the FP64 tensor cores, for k = 1, N = 2048, one level and groups of 4 key bits. The
// multi-bit throughput kernel and streamed.cu share this code.
//
// A step then has 16 terms, and a GGSW has 4 spectra. At one slot, the keybundles of 8 ciphertexts
// are a product of complex matrices:
//
//     bundles[ciphertext][spectrum] = monomials[ciphertext][term] * key[term][spectrum]
//                8 x 4                          8 x 16                    16 x 4
//
// The tensor cores are real, so the key counts as 16 x 8 real and imaginary parts, and the
// monomials as 16 x 16. That is one mma of the shape m16n8k16. With q = lane % 4, a lane
//
//     gives   the monomials of ciphertext lane / 4, for the terms q, q + 4, q + 8 and q + 12
//     gives   real column lane / 4 of the key, for the same terms
//     gets    one spectrum of the keybundle of ciphertext lane / 4, which spectrum() names

#include "kernels/core/device_limits.hpp"
#include "kernels/core/ggsws.hpp"
#include "kernels/core/modulus_switch.hpp"
#include "kernels/core/warp.cuh"
#include "kernels/fft/fourier_tables.hpp"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/synchronization.cuh"

namespace fhegpu::kernels::bootstrap {

/// The 128th roots of unity, in shared memory. Lanes look them up at random, so each root is there
/// eight times, once in each group of banks, and a lane reads only its own group.
class CoarseRoots {
 public:
  static constexpr u32 kCount = 128;

  /// Fills in the table. The whole thread block calls this; a barrier must follow.
  FHEGPU_DEVICE void load(const fft::FourierTables& tables) {
    for (u32 item = threadIdx.x; item < kCount * kCopies; item += blockDim.x) {
      roots_[item] = tables.root(item / kCopies * (2 * tuned::kPolynomialSize / kCount));
    }
  }

  /// Returns exp(2 pi i a b / 128).
  [[nodiscard]] FHEGPU_DEVICE Complex power(u32 a, u32 b) const {
    // Counting in bytes makes the address one product and one logic instruction.
    constexpr u32 kRootBytes = kCopies * sizeof(Complex);
    const u32 bytes =
        (a * kRootBytes * b & (kCount - 1) * kRootBytes) | lane() % kCopies * sizeof(Complex);
    return *reinterpret_cast<const Complex*>(reinterpret_cast<const char*>(roots_) + bytes);
  }

 private:
  static constexpr u32 kCopies = 8;

  Complex roots_[kCount * kCopies];
};

/// One lane's part in forming a step's keybundles for a warp's eight ciphertexts, a run of four
/// neighbouring slots at a time. The key is in SlotOrder::kInterleaved.
class TensorBundler {
 public:
  static constexpr u32 kTerms = 1 << tuned::kGrouping;
  static constexpr u32 kSpectra = tuned::kGlweSize * tuned::kGlweSize;
  /// The complex values of the key for one step.
  static constexpr u32 kStepSize = kTerms * kSpectra * tuned::kSlots;
  static constexpr u32 kRunSlots = 4;
  static constexpr u32 kLaneTerms = kTerms / kInterleavedGgsws;

  /// Where a lane's share of one step's key lies, from some slot on.
  class KeySource {
   public:
    FHEGPU_DEVICE KeySource(const Complex* step_key, u32 first_slot) {
      // mma gives four neighbouring lanes one column of its right matrix, each with other terms.
      // Columns 2q and 2q + 1 are the real and imaginary parts of the spectrum that q gets.
      const u32 column = lane() / 4;
      FHEGPU_UNROLL
      for (u32 s = 0; s < 2; ++s) {
        const u32 value =
            first_slot * kSlotSize + spectrum(s, column / 2) * kInterleavedGgsws + lane() % 4;
        by_parity_[s] = &step_key[value].re + ptx::opaque(column % 2);
      }
    }

    /// Loads the lane's terms at the slot that lies `slot` further on: real parts in some lanes,
    /// and imaginary ones in others.
    FHEGPU_DEVICE void load(double (&terms)[kLaneTerms], u32 slot) const {
      FHEGPU_UNROLL
      for (u32 i = 0; i < kLaneTerms; ++i) {
        terms[i] =
            ptx::load_once_here(by_parity_[slot % 2] + 2 * (i * tuned::kSlots + slot) * kSlotSize);
      }
    }

   private:
    static constexpr u32 kSlotSize = kSpectra * kInterleavedGgsws;

    const double* by_parity_[2];
  };

  /// A lane's share of the key at a run of slots.
  using KeyRun = double[kRunSlots][kLaneTerms];

  /// Returns which of the warp's eight ciphertexts this lane has.
  FHEGPU_DEVICE static u32 ciphertext() { return lane() / 4; }

  /// Returns the spectrum, as 2 * column + row, that lane `quad` of each four gets at slot `s` of a
  /// run. Two neighbouring lanes have the two rows of a column. The even lane has the row on the
  /// diagonal at even slots, and the odd lane at odd ones, which suits the throughput kernel.
  FHEGPU_DEVICE static u32 spectrum(u32 s, u32 quad = lane() % 4) {
    return quad ^ (quad / 2 ^ s) % 2;
  }

  /// This lane's degrees in one step.
  struct LaneDegrees {
    u32 of_term[kLaneTerms];

    /// `degrees` points to the step's 16 degrees for this lane's ciphertext.
    FHEGPU_DEVICE explicit LaneDegrees(const u32* degrees) {
      FHEGPU_UNROLL
      for (u32 i = 0; i < kLaneTerms; ++i) of_term[i] = degrees[lane() % 4 + kInterleavedGgsws * i];
    }
  };

  /// One complex value for each of this lane's terms.
  struct Monomials {
    Complex of_term[kLaneTerms];
  };

  /// The bundler serves the 128 slots, from a multiple of 128 on, among which `slot` is. Their
  /// monomials are those at the first of them times 128th roots of unity. monomial(s, degree) must
  /// give the value of X^degree at slot s exactly as FourierTables::root() has it.
  template <class Monomial>
  FHEGPU_DEVICE TensorBundler(const LaneDegrees& degrees, u32 slot, Monomial monomial)
      : degrees_(degrees) {
    FHEGPU_UNROLL
    for (u32 i = 0; i < kLaneTerms; ++i) {
      first_.of_term[i] = monomial(slot - slot % CoarseRoots::kCount, degrees.of_term[i]);
    }
  }

  /// Loads those roots for a slot. monomials() then gives the values of X^degree there.
  [[nodiscard]] FHEGPU_DEVICE Monomials look_up(const CoarseRoots& roots, u32 slot) const {
    Monomials coarse;
    FHEGPU_UNROLL
    for (u32 i = 0; i < kLaneTerms; ++i) {
      coarse.of_term[i] =
          roots.power(reverse_bits(slot, kLog2<CoarseRoots::kCount>), degrees_.of_term[i]);
    }
    return coarse;
  }

  [[nodiscard]] FHEGPU_DEVICE Monomials monomials(Monomials coarse) const {
    FHEGPU_UNROLL
    for (u32 i = 0; i < kLaneTerms; ++i) coarse.of_term[i] = coarse.of_term[i] * first_.of_term[i];
    return coarse;
  }

  /// A lane's values of the keybundle at a run of slots, as the tensor cores leave them.
  struct Sums {
    /// For each slot, the sums with the key's real parts and with its imaginary parts.
    Complex by_part[kRunSlots][2];

    [[nodiscard]] FHEGPU_DEVICE Complex at(u32 s) const {
      return by_part[s][0] + times_i(by_part[s][1]);
    }
  };

  /// Returns the slot of a run that bundle() takes n-th.
  FHEGPU_DEVICE static int nth_slot(int n) { return n / 2 + n % 2 * 2; }

  /// Sums the terms at a run of slots, from the monomials at the run's `first` slot. The four slots
  /// are a polynomial's values at roots z, -z, iz and -iz, so signs and swaps turn z^degree into
  /// the other three monomials. The whole warp calls this.
  ///
  /// It calls beside(n) after starting the n-th mma, for work that is to run in its shadow.
  template <class Beside>
  [[nodiscard]] FHEGPU_DEVICE Sums bundle(const Monomials& first, const KeyRun& key,
                                          Beside beside) const {
    // The mmas alternate between two sets of monomials, so that one is changed while the tensor
    // cores read the other.
    Complex at[2][kLaneTerms];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kLaneTerms; ++i) at[0][i] = first.of_term[i];
    Sums sums;
    FHEGPU_UNROLL
    for (int n = 0; n < kRunSlots; ++n) {
      ptx::multiply_rows(sums.by_part[nth_slot(n)], at[n % 2], key[nth_slot(n)]);
      Complex(&next)[kLaneTerms] = at[1 - n % 2];
      FHEGPU_UNROLL
      for (u32 i = 0; i < kLaneTerms; ++i) {
        // An odd degree changes the sign, and negated_if() looks at the top bit.
        next[i] = n == 0 ? times_power_of_i(at[0][i], degrees_.of_term[i])
                         : negated_if(next[i], degrees_.of_term[i] << 31);
      }
      beside(n);
    }
    return sums;
  }

 private:
  FHEGPU_DEVICE static Complex times_power_of_i(Complex value, u32 power) {
    const Complex swapped = power % 2 == 0 ? value : Complex{value.im, value.re};
    // The real part is negated for powers 1 and 2 modulo 4, and the imaginary for 2 and 3.
    return {negated_if(swapped.re, (power + 1) << 30), negated_if(swapped.im, power << 30)};
  }

  LaneDegrees degrees_;
  Monomials first_;
};

}  // namespace fhegpu::kernels::bootstrap
