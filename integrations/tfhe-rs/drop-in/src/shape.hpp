#pragma once

// What one of TFHE-rs's calls tells of its parameter set, and the set of fhegpu that stands for it.

#include <array>
#include <compare>
#include <cstdint>

#include "fhegpu/fhegpu.h"

namespace fhegpu::drop_in {

enum class Operation : std::uint8_t {
  kKeyswitch,
  kBootstrap,
  kManyLut,
  kSquash,
  kCompression,
  kSquashedCompression
};

inline constexpr std::array kOperationNames{"keyswitch", "bootstrap",   "many-LUT",
                                            "squash",    "compression", "squashed compression"};

/// The sizes of one operation. A member that the operation does not have is zero.
struct Shape {
  Operation operation{};
  std::uint32_t input_dimension = 0;   ///< The mask words of an input LWE.
  std::uint32_t output_dimension = 0;  ///< The mask words of a keyswitch's output.
  /// These two are the k and the N of a bootstrap's accumulator, or of a compression's output.
  std::uint32_t glwe_dimension = 0;
  std::uint32_t polynomial_size = 0;
  /// These two are the gadget of the operation's key.
  std::uint32_t base_log = 0;
  std::uint32_t levels = 0;

  std::uint32_t grouping_factor = 1;
  bool centered_modulus_switch = false;
  std::uint32_t functions = 1;
  std::uint32_t function_stride = 0;

  std::uint32_t message_modulus = 0;  ///< A compression multiplies its inputs by this.
  std::uint32_t lwes_per_glwe = 0;
  std::uint32_t storage_bits = 0;

  auto operator<=>(const Shape&) const = default;

  [[nodiscard]] fhegpu_key_kind key_kind() const;
  [[nodiscard]] fhegpu_packing packing() const;
  /// Returns a set in which the operation has this shape. The library refuses the set if it has no
  /// kernel for the shape.
  [[nodiscard]] fhegpu_parameter_set set() const;
};

}  // namespace fhegpu::drop_in
