#pragma once

#include "kernels/core/warp.cuh"
#include "kernels/ptx/complex_mma.cuh"
#include "kernels/ptx/memory.cuh"
#include "kernels/squash/team.cuh"

namespace fhegpu::kernels::squashing {

/// One warp's part of a step's external products. At one position they are a matrix product, of the
/// team's ciphertexts by the rows of the key, which the tensor cores do. So the team reads the key
/// once. A lane has member `lane % 4` of the quartets of ciphertext `lane / 4` of each octet.
template <class Instance>
class SlotPhase {
 public:
  /// The block's `cells` are free during this phase.
  FHEGPU_DEVICE SlotPhase(const Wave& wave, const Team& team, Complex* cells)
      : wave_(wave),
        layout_(Instance::with_constants(wave.layout)),
        team_(team),
        lane_(ptx::opaque_here(lane())),
        monomials_(cells + threadIdx.x / kWarpSize * kWarpSize * kLastRadix) {}

  FHEGPU_DEVICE void run(u32 step) const {
    constexpr u32 kWarps = Instance::kThreads / kWarpSize;
    for (u32 position = team_.rank() * kWarps + threadIdx.x / kWarpSize; position < kSlots;
         position += wave_.team_blocks * kWarps) {
      if constexpr (!Instance::kMultiBit) prefetch_key(step + 1, position);
      for (u32 first = team_.first_ciphertext(); first < team_.end_ciphertext();
           first += kOctets * kOctet) {
        multiply_octets({step, position, first});
      }
    }
  }

 private:
  static constexpr u32 kSlots = Instance::kSlots;
  /// A block of more than 256 threads has half the registers for each.
  static constexpr u32 kOctets = !Instance::kMultiBit       ? 3
                                 : Instance::kThreads > 256 ? 1
                                                            : kMultiBitOctets;
  static constexpr u32 kAtOnce = kPolynomialsAtOnce;
  /// A multi-bit key streams from device memory. This many GGSWs are on their way to L2, also while
  /// the polynomial phase runs.
  static constexpr u32 kTermsAhead = 6;

  struct Item {
    u32 step;
    u32 position;
    u32 first_ciphertext;
  };
  /// One quartet of each of kAtOnce polynomials.
  struct Part {
    u32 first_polynomial;
    u32 first_member;
  };
  /// A lane's operands for a part of the rows and a part of the columns.
  struct KeyPart {
    double values[kAtOnce][kAtOnce];
  };
  using Digits = Complex[kAtOnce];
  using Sums = ptx::ComplexSums[kAtOnce];

  template <class Visit>
  FHEGPU_DEVICE void for_each_part(u32 members, Visit visit) const {
    for (u32 polynomial = 0; polynomial < layout_.shape.glwe_size; polynomial += kAtOnce) {
      for (u32 member = 0; member < members; member += kQuartet) visit(Part{polynomial, member});
    }
  }

  FHEGPU_DEVICE void multiply_octets(const Item& item) const {
    if constexpr (Instance::kMultiBit) look_up_monomials(item);
    for_each_part(layout_.limb_count(), [&](Part columns) {
      for_each_part(layout_.digit_count(), [&](Part rows) {
        Digits digits[kOctets];
        FHEGPU_UNROLL
        for (u32 octet = 0; octet < kOctets; ++octet) load_digits(item, octet, rows, digits[octet]);
        if constexpr (Instance::kMultiBit) {
          multiply_by_terms(item, rows, columns, digits);
        } else {
          multiply_by_ggsw(item, rows, columns, digits);
        }
      });
    });
  }

  FHEGPU_DEVICE void multiply_by_ggsw(const Item& item, Part rows, Part columns,
                                      const Digits (&digits)[kOctets]) const {
    const KeyPart key = load_key(item.step, item.position, rows, columns);
    FHEGPU_UNROLL
    for (u32 octet = 0; octet < kOctets; ++octet) {
      if (!has_octet(item, octet)) break;
      Sums sums = {};
      FHEGPU_UNROLL
      for (u32 row = 0; row < kAtOnce; ++row)
        add_products(sums, digits[octet][row], key.values[row]);
      store_products(item, octet, rows, columns, sums);
    }
  }

  /// The monomials multiply the digits and not the key, so no keybundle is ever formed.
  FHEGPU_DEVICE void multiply_by_terms(const Item& item, Part rows, Part columns,
                                       const Digits (&digits)[kOctets]) const {
    const u32 terms = layout_.shape.terms();
    const u32 first_ggsw = item.step * terms;
    Sums sums[kOctets] = {};
    KeyPart next = load_key(first_ggsw, item.position, rows, columns);
    for (u32 term = 0; term < terms; ++term) {
      const KeyPart key = next;
      next = load_key(first_ggsw + min(term + 1, terms - 1), item.position, rows, columns);
      prefetch_key(first_ggsw + term + kTermsAhead, item.position);
      FHEGPU_UNROLL
      for (u32 octet = 0; octet < kOctets; ++octet) {
        if (!has_octet(item, octet)) break;
        const Complex monomial = monomials_[(term * kOctets + octet) * kOctet + lane_ / kQuartet];
        FHEGPU_UNROLL
        for (u32 row = 0; row < kAtOnce; ++row)
          add_products(sums[octet], digits[octet][row] * monomial, key.values[row]);
      }
    }
    FHEGPU_UNROLL
    for (u32 octet = 0; octet < kOctets; ++octet)
      store_products(item, octet, rows, columns, sums[octet]);
  }

  FHEGPU_DEVICE static void add_products(Sums& sums, Complex digit, const double (&key)[kAtOnce]) {
    FHEGPU_UNROLL
    for (u32 column = 0; column < kAtOnce; ++column) sums[column].add_products(digit, key[column]);
  }

  /// Writes them to shared memory, as [term][ciphertext].
  FHEGPU_DEVICE void look_up_monomials(const Item& item) const {
    constexpr u32 kCiphertexts = kOctets * kOctet;
    const u32 exponent = wave_.fourier.exponent(slot_at(item.position, kSlots), kLog2<kSlots>);
    const u32* const degrees = wave_.degrees.of_step(
        min(item.first_ciphertext + lane_, team_.end_ciphertext() - 1), item.step);
    // All loads come before the first store, so that they are under way together.
    Complex values[kLastRadix];
    FHEGPU_UNROLL
    for (u32 term = 0; term < kLastRadix; ++term)
      values[term] = wave_.fourier.root(exponent * degrees[min(term, layout_.shape.terms() - 1)]);
    __syncwarp();
    FHEGPU_UNROLL
    for (u32 term = 0; term < kLastRadix; ++term) {
      if (lane_ < kCiphertexts) monomials_[term * kCiphertexts + lane_] = values[term];
    }
    __syncwarp();
  }

  [[nodiscard]] FHEGPU_DEVICE bool has_octet(const Item& item, u32 octet) const {
    return item.first_ciphertext + octet * kOctet < team_.end_ciphertext();
  }

  /// Calls visit(i, value) for this lane's value in polynomial i of a part, where there is one.
  template <class Visit>
  FHEGPU_DEVICE void for_each_value(const Quartets& quartets, const Item& item, u32 octet,
                                    Part part, Visit visit) const {
    const u32 glwe_size = layout_.shape.glwe_size;
    const u32 ciphertext = item.first_ciphertext + octet * kOctet + lane_ / kQuartet;
    Complex* const first =
        quartets.at(ciphertext * glwe_size + part.first_polynomial, part.first_member) +
        (item.position * kQuartet + lane_ % kQuartet);
    FHEGPU_UNROLL
    for (u32 i = 0; i < kAtOnce; ++i) {
      if (ciphertext < team_.end_ciphertext() && part.first_polynomial + i < glwe_size)
        visit(i, first + i * quartets.polynomial_pitch());
    }
  }

  FHEGPU_DEVICE void load_digits(const Item& item, u32 octet, Part rows, Digits& digits) const {
    FHEGPU_UNROLL
    for (Complex& digit : digits) digit = {};
    for_each_value({wave_.arrays.digits, layout_.digit_count(), kSlots}, item, octet, rows,
                   [&](u32 i, const Complex* value) { digits[i] = ptx::load_once(value); });
  }

  /// Every part of the rows but the first adds to what this lane stored before.
  FHEGPU_DEVICE void store_products(const Item& item, u32 octet, Part rows, Part columns,
                                    const Sums& sums) const {
    const Quartets products{wave_.arrays.products, layout_.limb_count(), kSlots};
    if (rows.first_polynomial + rows.first_member == 0) {
      for_each_value(products, item, octet, columns,
                     [&](u32 i, Complex* value) { *value = sums[i].total(); });
    } else {
      for_each_value(products, item, octet, columns, [&](u32 i, Complex* value) {
        *value = ptx::load_once(value) + sums[i].total();
      });
    }
  }

  [[nodiscard]] FHEGPU_DEVICE const Complex* key_at(u32 ggsw, u32 position) const {
    return wave_.key + (size_t{ggsw} * kSlots + position) * layout_.position_values();
  }

  /// Digits, limbs and polynomials beyond the last get zeros.
  [[nodiscard]] FHEGPU_DEVICE KeyPart load_key(u32 ggsw, u32 position, Part rows,
                                               Part columns) const {
    const BootstrapShape& shape = layout_.shape;
    const u32 digit = rows.first_member + lane_ % kQuartet;
    const u32 limb = columns.first_member + lane_ / (2 * kQuartet);
    const u32 first = (columns.first_polynomial * layout_.limb_count() + limb) * shape.rows() +
                      rows.first_polynomial * layout_.digit_count() + digit;
    const double* const values =
        reinterpret_cast<const double*>(key_at(ggsw, position) + first) + lane_ / kQuartet % 2;
    const bool has_member = digit < layout_.digit_count() && limb < layout_.limb_count();
    KeyPart key = {};
    FHEGPU_UNROLL
    for (u32 i = 0; i < kAtOnce * kAtOnce; ++i) {
      const u32 row = i % kAtOnce;
      const u32 column = i / kAtOnce;
      if (has_member && rows.first_polynomial + row < shape.glwe_size &&
          columns.first_polynomial + column < shape.glwe_size) {
        key.values[row][column] = __ldg(values + 2 * (column * layout_.limb_count() * shape.rows() +
                                                      row * layout_.digit_count()));
      }
    }
    return key;
  }

  /// Brings up to 4 KiB of a GGSW's position into L2, a line for each lane.
  FHEGPU_DEVICE void prefetch_key(u32 ggsw, u32 position) const {
    const u32 value = lane_ * (128 / sizeof(Complex));
    ptx::prefetch_line_if(ggsw < wave_.ggsws && value < layout_.position_values(),
                          key_at(ggsw, position) + value);
  }

  const Wave& wave_;
  Layout layout_;
  const Team& team_;
  u32 lane_;  ///< Opaque, for the reason that QuartetFft gives.
  Complex* monomials_;
};

}  // namespace fhegpu::kernels::squashing
