#pragma once

#include <bit>

#include "kernels/core/bits.hpp"

namespace fhegpu::kernels {

/// SubBytes then MixColumns of a byte in row 0, as a little-endian column. Other rows rotate it.
struct AesTable {
  u32 columns[256];

  static constexpr AesTable compute() {
    const auto doubled = [](u8 x) { return static_cast<u8>(x << 1 ^ (x >> 7) * 0x1b); };
    // 3 generates the field, so its powers pair every byte with its inverse.
    u8 powers[255] = {1};
    for (int i = 1; i < 255; ++i) powers[i] = powers[i - 1] ^ doubled(powers[i - 1]);
    u8 inverses[256] = {};
    for (int i = 0; i < 255; ++i) inverses[powers[i]] = powers[(255 - i) % 255];

    AesTable table{};
    for (int byte = 0; byte < 256; ++byte) {
      u8 s = 0x63;
      for (int turn = 0; turn < 5; ++turn) s ^= std::rotl(inverses[byte], turn);
      table.columns[byte] = doubled(s) | s << 8 | s << 16 | static_cast<u32>(doubled(s) ^ s) << 24;
    }
    return table;
  }

  [[nodiscard]] FHEGPU_HOST_DEVICE constexpr u32 substitute(u32 byte) const {
    return columns[byte] >> 8 & 0xff;
  }
};

inline constexpr AesTable kAesTable = AesTable::compute();

/// The bytes of AES-128(key, c), AES-128(key, c + 1), ..., readable at any position. The table
/// look-ups leak timing, which is harmless for test keys and public seeds.
class AesStream {
 public:
  explicit AesStream(u128 key, u128 first_counter = 0) : first_counter_(first_counter) {
    for (int i = 0; i < 4; ++i) round_keys_[i] = static_cast<u32>(key >> 32 * i);
    u32 round_constant = 1;
    for (int i = 4; i < kKeyWords; ++i) {
      u32 word = round_keys_[i - 1];
      if (i % 4 == 0) {
        const u32 turned = std::rotr(word, 8);
        word = round_constant;
        for (int bit = 0; bit < 32; bit += 8) {
          word ^= kAesTable.substitute(turned >> bit & 0xff) << bit;
        }
        round_constant = round_constant << 1 ^ (round_constant >> 7) * 0x11b;
      }
      round_keys_[i] = round_keys_[i - 4] ^ word;
    }
  }

  /// The 16 bytes from position 16 * index on.
  [[nodiscard]] FHEGPU_HOST_DEVICE u128 block(const AesTable& table, u64 index) const {
    const u128 counter = first_counter_ + index;
    u32 state[4];
    FHEGPU_UNROLL
    for (int i = 0; i < 4; ++i) state[i] = static_cast<u32>(counter >> 32 * i) ^ round_keys_[i];
    FHEGPU_UNROLL
    for (int round = 1; round <= kRounds; ++round) {
      u32 next[4];
      FHEGPU_UNROLL
      for (int column = 0; column < 4; ++column) {
        next[column] = round_keys_[4 * round + column];
        FHEGPU_UNROLL
        for (int row = 0; row < 4; ++row) {
          const u32 byte = state[(column + row) % 4] >> 8 * row & 0xff;
          const u32 mixed = round < kRounds ? table.columns[byte] : table.substitute(byte);
          next[column] ^= mixed << 8 * row | mixed >> (32 - 8 * row) % 32;
        }
      }
      FHEGPU_UNROLL
      for (int i = 0; i < 4; ++i) state[i] = next[i];
    }
    return u128{u64{state[3]} << 32 | state[2]} << 64 | u64{state[1]} << 32 | state[0];
  }

  /// The low `bits` bits of the ceil(bits / 8) bytes at `position`.
  [[nodiscard]] FHEGPU_HOST_DEVICE u64 read(const AesTable& table, u64 position, int bits) const {
    const int skipped = static_cast<int>(position % 16) * 8;
    u128 bytes = block(table, position / 16) >> skipped;
    if (skipped + bits > 128) bytes |= block(table, position / 16 + 1) << (128 - skipped);
    return static_cast<u64>(low_bits(bytes, bits));
  }

 private:
  static constexpr int kRounds = 10;
  static constexpr int kKeyWords = 4 * (kRounds + 1);

  u128 first_counter_;
  u32 round_keys_[kKeyWords];
};

/// The bytes that a value of `bits` bits takes from a stream.
FHEGPU_HOST_DEVICE constexpr u64 bytes_for_bits(int bits) { return ceil_div(bits, 8); }

}  // namespace fhegpu::kernels
