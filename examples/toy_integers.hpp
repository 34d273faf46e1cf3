#pragma once

// Radix integers under the toy client's key: an LWE for each block, least significant first.

#include <span>
#include <vector>

#include "toy_client.h"

inline constexpr size_t kBlockBits = 2;  // log2 of the message modulus
/// The words of an encrypted 64-bit integer.
inline constexpr size_t kIntegerWords = 64 / kBlockBits * TOY_LARGE_WORDS;

/// Appends the blocks of a 64-bit integer to `lwes`.
inline void encrypt_integer(toy_client& client, uint64_t integer, std::vector<uint64_t>& lwes) {
  for (size_t bit = 0; bit < 64; bit += kBlockBits) {
    lwes.resize(lwes.size() + TOY_LARGE_WORDS);
    toy_encrypt(&client, (integer >> bit) % (1 << kBlockBits),
                &lwes[lwes.size() - TOY_LARGE_WORDS]);
  }
}

inline uint64_t decrypt_integer(const toy_client& client, std::span<const uint64_t> lwes) {
  uint64_t integer = 0;
  for (size_t block = 0; block < lwes.size() / TOY_LARGE_WORDS; ++block)
    integer += toy_decrypt(&client, &lwes[block * TOY_LARGE_WORDS]) << block * kBlockBits;
  return integer;
}
