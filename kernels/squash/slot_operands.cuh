#pragma once

#include "kernels/core/warp.cuh"
#include "kernels/ptx/complex_mma.cuh"
#include "kernels/ptx/memory.cuh"
#include "kernels/squash/team.cuh"

namespace fhegpu::kernels::squashing {

/// The tensor cores multiply the rows of one quartet by the columns of another. A warp does that
/// for three polynomials' rows and three's columns at a time: all that the built-in sets have, and
/// as many as fit in registers.
inline constexpr u32 kPartPolynomials = 3;

/// Such a range of the key's rows, or of its columns.
struct Part {
  u32 first_polynomial = 0;
  u32 first_member = 0;
};

/// A lane's operands and results at one position, for one part of the rows and one of the columns.
/// It has member `lane % 4` of the quartets of ciphertext `lane / 4` of each octet. Whatever lies
/// past the last member, polynomial or ciphertext counts as zero.
class SlotOperands {
 public:
  using Digits = Complex[kPartPolynomials];
  using Sums = ptx::ComplexSums[kPartPolynomials];
  struct KeyPart {
    double values[kPartPolynomials][kPartPolynomials];  ///< [row][column]

    FHEGPU_DEVICE void add_products(Sums& sums, u32 row, Complex digit) const {
      FHEGPU_UNROLL
      for (u32 column = 0; column < kPartPolynomials; ++column)
        sums[column].add_products(digit, values[row][column]);
    }
  };

  /// The lane's index is opaque, for the reason that QuartetFft gives.
  FHEGPU_DEVICE SlotOperands(const Arguments& arguments, const Layout& layout, const Team& team,
                             u32 position, Part rows, Part columns)
      : arguments_(arguments),
        layout_(layout),
        team_(team),
        position_(position),
        rows_(rows),
        columns_(columns),
        lane_(ptx::opaque_here(lane())) {}

  [[nodiscard]] FHEGPU_DEVICE bool has_octet(u32 octet) const {
    return octet * kOctet < team_.ciphertexts();
  }

  FHEGPU_DEVICE void load_digits(u32 octet, Digits& digits) const {
    FHEGPU_UNROLL
    for (u32 i = 0; i < kPartPolynomials; ++i) {
      const u32 polynomial = rows_.first_polynomial + i;
      digits[i] = {};
      // These loads go through L1, as the next position's warp may need the same sectors.
      visit_own(team_.digits(layout_, polynomial, rows_.first_member), polynomial, octet,
                [&](const Complex& value) { digits[i] = ptx::load_evict_first(&value); });
    }
  }

  /// Every part of the rows but the first adds to what this lane stored before.
  FHEGPU_DEVICE void store_products(u32 octet, const Sums& sums) const {
    const bool is_first = rows_.first_polynomial == 0 && rows_.first_member == 0;
    FHEGPU_UNROLL
    for (u32 i = 0; i < kPartPolynomials; ++i) {
      const u32 polynomial = columns_.first_polynomial + i;
      visit_own(
          team_.products(layout_, polynomial, columns_.first_member), polynomial, octet,
          [&](Complex& value) { value = is_first ? sums[i].total() : value + sums[i].total(); });
    }
  }

  /// These loads are marked to leave the caches first, or the key would push the spectra out of L2.
  [[nodiscard]] FHEGPU_DEVICE KeyPart load_key(u32 ggsw) const {
    const BootstrapShape& shape = layout_.shape;
    const u32 digit = rows_.first_member + lane_ % kQuartet;
    const u32 limb = columns_.first_member + lane_ / (2 * kQuartet);
    const u32 first = (columns_.first_polynomial * layout_.limb_count() + limb) * shape.rows() +
                      rows_.first_polynomial * layout_.digit_count() + digit;
    // Neighbouring groups of four lanes take the real and the imaginary parts.
    const double* const values =
        reinterpret_cast<const double*>(key_at(ggsw) + first) + lane_ / kQuartet % 2;
    const bool has_member = digit < layout_.digit_count() && limb < layout_.limb_count();
    KeyPart key = {};
    FHEGPU_UNROLL
    for (u32 i = 0; i < kPartPolynomials * kPartPolynomials; ++i) {
      const u32 row = i % kPartPolynomials;
      const u32 column = i / kPartPolynomials;
      const u32 offset = column * layout_.limb_count() * shape.rows() + row * layout_.digit_count();
      if (has_member && rows_.first_polynomial + row < shape.glwe_size &&
          columns_.first_polynomial + column < shape.glwe_size) {
        key.values[row][column] = __ldcs(values + size_t{2} * offset);
      }
    }
    return key;
  }

  /// Brings up to 4 KiB of a GGSW's position into L2, a line for each lane.
  FHEGPU_DEVICE void prefetch_key(u32 ggsw) const {
    const u32 value = lane_ * (128 / sizeof(Complex));
    ptx::prefetch_line_if(ggsw < arguments_.ggsws && value < layout_.position_values(),
                          key_at(ggsw) + value);
  }

 private:
  [[nodiscard]] FHEGPU_DEVICE const Complex* key_at(u32 ggsw) const {
    return arguments_.key +
           (size_t{ggsw} * layout_.shape.slots() + position_) * layout_.position_values();
  }

  /// Calls `visit` with this lane's value in an octet's quartets, if it has one.
  template <class Visit>
  FHEGPU_DEVICE void visit_own(const Quartets& quartets, u32 polynomial, u32 octet,
                               Visit visit) const {
    const u32 ciphertext = octet * kOctet + lane_ / kQuartet;
    const u32 member = lane_ % kQuartet;
    if (polynomial < layout_.shape.glwe_size && ciphertext < team_.ciphertexts() &&
        member < quartets.members)
      visit(*quartets.at(ciphertext, position_, member));
  }

  const Arguments& arguments_;
  const Layout& layout_;
  const Team& team_;
  u32 position_;
  Part rows_;
  Part columns_;
  u32 lane_;
};

}  // namespace fhegpu::kernels::squashing
