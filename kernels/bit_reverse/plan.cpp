#include "kernels/bit_reverse/plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <string>

#include "kernels/math/bits.hpp"

namespace fhegpu::kernels {

BitReversalPlan plan_bit_reversal(const BitReversal& reversal) {
  const auto refuse = [](const std::string& cause) {
    return std::invalid_argument("cannot bit-reverse: " + cause);
  };
  if (!std::has_single_bit(reversal.length)) {
    throw refuse("the length " + std::to_string(reversal.length) + " is no power of two");
  }
  constexpr std::array<size_t, 5> kElementBytes{4, 8, 16, 32, 48};
  if (std::ranges::count(kElementBytes, reversal.element_bytes) == 0) {
    throw refuse("elements have 4, 8, 16, 32 or 48 bytes, not " +
                 std::to_string(reversal.element_bytes));
  }
  const u128 elements = u128{reversal.length} * reversal.batch;
  if (elements > (u64{1} << 63) / reversal.element_bytes) {
    throw refuse("the size passes 2^63 bytes");
  }

  const size_t bytes = static_cast<size_t>(elements) * reversal.element_bytes;
  const auto input = reinterpret_cast<std::uintptr_t>(reversal.input);
  const auto output = reinterpret_cast<std::uintptr_t>(reversal.output);
  const size_t distance = std::max(input, output) - std::min(input, output);
  if (distance != 0 && distance < bytes) throw refuse("the input and the output partly overlap");
  return {exact_log2(reversal.length), bytes};
}

}  // namespace fhegpu::kernels
