#pragma once

#include "kernels/squash/slot_operands.cuh"

namespace fhegpu::kernels::squashing {

/// One warp's part of a step's external products. At one position they are a matrix product, of the
/// team's ciphertexts by the rows of the key, which the tensor cores do. So a team reads the key
/// once.
template <class Instance>
class SlotPhase {
 public:
  /// The block's `cells` are free during this phase.
  FHEGPU_DEVICE SlotPhase(const Arguments& arguments, const Team& team, Complex* cells)
      : arguments_(arguments),
        layout_(Instance::with_constants(arguments.layout)),
        team_(team),
        monomials_(cells + threadIdx.x / kWarpSize * kWarpSize * kThreadCells) {}

  /// Waits for the step's digits first.
  FHEGPU_DEVICE void run(u32 step) const {
    if constexpr (Instance::kMultiBit) {
      run_multi_bit(step);
    } else {
      run_classic(step);
    }
  }

 private:
  using Digits = SlotOperands::Digits;
  using KeyPart = SlotOperands::KeyPart;
  using Sums = SlotOperands::Sums;

  static constexpr u32 kSlots = Instance::kSlots;
  static constexpr u32 kWarps = Instance::kThreads / kWarpSize;
  /// A classic step loads the digits of this many octets ahead.
  static constexpr u32 kClassicOctets = 2;
  /// A multi-bit step sums over its terms for this many octets at a time. A block of over 256
  /// threads has half the registers.
  static constexpr u32 kSummedOctets = Instance::kThreads > 256 ? 1 : kMultiBitOctets;
  static constexpr u32 kMostTerms = 16;
  /// A multi-bit key streams from device memory. This many GGSWs are on their way to L2, also while
  /// the polynomial phase runs.
  static constexpr u32 kTermsAhead = 6;

  [[nodiscard]] FHEGPU_DEVICE u32 first_position() const {
    return team_.rank() * kWarps + threadIdx.x / kWarpSize;
  }

  template <class Visit>
  FHEGPU_DEVICE void for_each_position(Visit visit) const {
    for (u32 at = first_position(); at < kSlots; at += arguments_.team_blocks * kWarps) visit(at);
  }

  /// Calls `visit` with the SlotOperands of every pair of parts. A tuned instance has only one.
  template <class Visit>
  FHEGPU_DEVICE void for_each_pair_of_parts(u32 position, Visit visit) const {
    const auto for_each_part = [&](u32 members, auto visit_part) {
      for (u32 first = 0; first < layout_.shape.glwe_size; first += kPartPolynomials) {
        for (u32 member = 0; member < members; member += kQuartet) visit_part(Part{first, member});
      }
    };
    for_each_part(layout_.limb_count(), [&](Part columns) {
      for_each_part(layout_.digit_count(), [&](Part rows) {
        visit(SlotOperands(arguments_, layout_, team_, position, rows, columns));
      });
    });
  }

  FHEGPU_DEVICE void run_classic(u32 step) const {
    // The first part of the key arrives during the wait.
    KeyPart key =
        SlotOperands(arguments_, layout_, team_, min(first_position(), kSlots - 1), {}, {})
            .load_key(step);
    bool is_first = true;
    team_.await_polynomial_phase(step);
    for_each_position([&](u32 position) {
      for_each_pair_of_parts(position, [&](const SlotOperands& operands) {
        if (!is_first) key = operands.load_key(step);
        is_first = false;
        operands.prefetch_key(step + 1);
        multiply_by_ggsw(operands, key);
      });
    });
  }

  FHEGPU_DEVICE static void multiply_by_ggsw(const SlotOperands& operands, const KeyPart& key) {
    Digits digits[kClassicOctets];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kClassicOctets; ++i) operands.load_digits(i, digits[i]);
    for (u32 first = 0; operands.has_octet(first); first += kClassicOctets) {
      FHEGPU_UNROLL
      for (u32 i = 0; i < kClassicOctets; ++i) {
        if (!operands.has_octet(first + i)) break;
        Sums sums = {};
        FHEGPU_UNROLL
        for (u32 row = 0; row < kPartPolynomials; ++row)
          key.add_products(sums, row, digits[i][row]);
        operands.load_digits(first + i + kClassicOctets, digits[i]);
        operands.store_products(first + i, sums);
      }
    }
  }

  FHEGPU_DEVICE void run_multi_bit(u32 step) const {
    team_.await_polynomial_phase(step);
    for_each_position([&](u32 position) {
      for (u32 first = 0; first * kOctet < team_.ciphertexts(); first += kSummedOctets) {
        look_up_monomials(step, position, first);
        for_each_pair_of_parts(position, [&](const SlotOperands& operands) {
          multiply_by_terms(operands, step, first);
        });
      }
    });
  }

  /// Writes them to shared memory, as [term][ciphertext]. A lane takes one ciphertext.
  FHEGPU_DEVICE void look_up_monomials(u32 step, u32 position, u32 first_octet) const {
    constexpr u32 kCiphertexts = kSummedOctets * kOctet;
    static_assert(kCiphertexts <= kWarpSize && kMostTerms <= kThreadCells);
    const u32 exponent =
        arguments_.fourier.exponent(slot_at(position, kSlots), Instance::kLogSlots);
    const u32 ciphertext = min(first_octet * kOctet + lane(), team_.ciphertexts() - 1);
    const u32* const degrees =
        arguments_.degrees.of_step(team_.first_ciphertext() + ciphertext, step);
    // All loads come before the first store, so that they are under way together.
    Complex values[kMostTerms];
    FHEGPU_UNROLL
    for (u32 term = 0; term < kMostTerms; ++term)
      values[term] =
          arguments_.fourier.root(exponent * degrees[min(term, layout_.shape.terms() - 1)]);
    __syncwarp();
    FHEGPU_UNROLL
    for (u32 term = 0; term < kMostTerms; ++term) {
      if (lane() < kCiphertexts) monomials_[term * kCiphertexts + lane()] = values[term];
    }
    __syncwarp();
  }

  /// The monomials multiply the digits and not the key, so no keybundle is ever formed.
  FHEGPU_DEVICE void multiply_by_terms(const SlotOperands& operands, u32 step,
                                       u32 first_octet) const {
    const u32 terms = layout_.shape.terms();
    Digits digits[kSummedOctets];
    FHEGPU_UNROLL
    for (u32 i = 0; i < kSummedOctets; ++i) operands.load_digits(first_octet + i, digits[i]);
    Sums sums[kSummedOctets] = {};
    KeyPart next = operands.load_key(step * terms);
#pragma unroll 1
    for (u32 term = 0; term < terms; ++term) {
      const KeyPart key = next;
      next = operands.load_key(step * terms + min(term + 1, terms - 1));
      operands.prefetch_key(step * terms + term + kTermsAhead);
      FHEGPU_UNROLL
      for (u32 i = 0; i < kSummedOctets; ++i) {
        if (!operands.has_octet(first_octet + i)) break;
        const Complex monomial =
            monomials_[(term * kSummedOctets + i) * kOctet + lane() / kQuartet];
        FHEGPU_UNROLL
        for (u32 row = 0; row < kPartPolynomials; ++row)
          key.add_products(sums[i], row, digits[i][row] * monomial);
      }
    }
    FHEGPU_UNROLL
    for (u32 i = 0; i < kSummedOctets; ++i) operands.store_products(first_octet + i, sums[i]);
  }

  const Arguments& arguments_;
  Layout layout_;
  const Team& team_;
  Complex* monomials_;
};

}  // namespace fhegpu::kernels::squashing
