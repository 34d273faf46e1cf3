#pragma once

#include <span>
#include <stdexcept>

#include "kernels/math/bits.hpp"

namespace fhegpu::kernels {

/// The caller's device memory, aligned as cudaMalloc aligns it, which a launcher cuts into arrays.
/// It is passed by value, so what a callee takes is free again for later work on the same stream.
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(std::span<std::byte> bytes) : rest_(bytes) {}

  /// What take<T>(count) uses up.
  template <class T>
  static constexpr size_t bytes_for(size_t count) {
    return round_up(count * sizeof(T), kAlignment);
  }

  template <class T>
  T* take(size_t count) {
    const size_t bytes = bytes_for<T>(count);
    if (bytes > rest_.size()) throw std::length_error("the scratch is smaller than was planned");
    T* const array = reinterpret_cast<T*>(rest_.data());
    rest_ = rest_.subspan(bytes);
    return array;
  }

 private:
  static constexpr size_t kAlignment = 256;

  std::span<std::byte> rest_;
};

}  // namespace fhegpu::kernels
