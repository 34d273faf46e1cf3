#pragma once

// TFHE-rs's XofSeed: a string of any length that stands for an AES counter stream. Encrypted random
// integers draw their masks from one, and so may a seeded key.

#include <algorithm>
#include <cstring>
#include <span>

#include "kernels/core/aes.hpp"

namespace fhegpu::kernels {

struct XofSeed {
  u128 key = 0;
  u128 first_counter = 0;

  /// Runs CBC-MAC under the AES key zero over `bytes`, padded with zeros to whole blocks, and then
  /// over one block with their length in bits. The last chaining value is the stream's key, and the
  /// one before is its first counter.
  static XofSeed of(std::span<const std::byte> bytes) {
    XofSeed seed;
    const auto absorb = [&](u128 block) {
      seed.first_counter = seed.key;
      seed.key = AesStream(0, seed.key ^ block).block(kAesTable, 0);
    };
    for (size_t first = 0; first < bytes.size(); first += sizeof(u128)) {
      u128 block = 0;
      std::memcpy(&block, &bytes[first], std::min(sizeof(block), bytes.size() - first));
      absorb(block);
    }
    absorb(u128{8} * bytes.size());
    return seed;
  }
};

}  // namespace fhegpu::kernels
