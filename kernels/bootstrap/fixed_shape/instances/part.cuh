#pragma once

// Defines built_in_kernel(), whose instantiation compiles all the instances of one Part.

#include <utility>

#include "kernels/bootstrap/fixed_shape/built_in.hpp"
#include "kernels/bootstrap/fixed_shape/kernel.cuh"

namespace fhegpu::kernels::bootstrap::fixed_shape {

/// Built-in instance number `Index` as a type, which Layout can take as its parameter.
template <size_t Index>
struct BuiltInEntry {
  static constexpr Config kConfig = kBuiltIn.configs[Index];
};

/// Returns the kernel of built-in instance number `Index`, or null if that is not in the part.
template <Part Which, size_t Index>
const void* kernel_if_in_part() {
  if constexpr (part_of(BuiltInEntry<Index>::kConfig) == Which) {
    return reinterpret_cast<const void*>(&fixed_shape<Layout<BuiltInEntry<Index>>>);
  } else {
    return nullptr;
  }
}

template <Part Which, size_t... Indices>
const void* kernel_among(size_t index, std::index_sequence<Indices...> /*all*/) {
  return std::array{kernel_if_in_part<Which, Indices>()...}.at(index);
}

template <Part Which>
const void* built_in_kernel(size_t index) {
  return kernel_among<Which>(index, std::make_index_sequence<kBuiltIn.count>());
}

}  // namespace fhegpu::kernels::bootstrap::fixed_shape
