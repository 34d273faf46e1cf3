// Derives the stream of masks from a public seed on the host, byte for byte as TFHE-rs does.

#include "kernels/rand/random_integers.hpp"

#include <array>
#include <string>
#include <vector>

#include <openssl/evp.h>

#include "kernels/core/error.hpp"
#include "kernels/core/xof_seed.hpp"

namespace fhegpu::kernels::rand {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are hashed as they lie");

/// Returns the list of numbers that describes the sizes of all blocks. Hashing it with the seed
/// keeps requests of different sizes from sharing masks under one seed.
///
/// The list starts with the bits of a plaintext and of a full block. Each integer then has its
/// count of random blocks, and a pair (blocks, bits in each) for its full blocks and for a
/// part-full one, if it has them.
std::vector<u64> layout_of(const RandomIntegers& integers) {
  const u64 full_blocks = integers.random_bits / integers.bits_per_block;
  const u64 last_bits = integers.random_bits % integers.bits_per_block;
  std::vector<u64> integer{integers.random_blocks()};
  if (full_blocks > 0) integer.insert(integer.end(), {full_blocks, integers.bits_per_block});
  if (last_bits > 0) integer.insert(integer.end(), {1, last_bits});

  std::vector<u64> layout{static_cast<u64>(integers.plaintext_bits), integers.bits_per_block};
  for (size_t i = 0; i < integers.count; ++i) {
    layout.insert(layout.end(), integer.begin(), integer.end());
  }
  return layout;
}

}  // namespace

AesStream mask_stream(const RandomIntegers& integers, std::span<const std::byte> seed) {
  const std::vector<u64> layout = layout_of(integers);
  std::string hashed = "TFHE_PRF";
  hashed.append(reinterpret_cast<const char*>(seed.data()), seed.size());
  hashed.append(reinterpret_cast<const char*>(layout.data()), layout.size() * sizeof(u64));

  // The stream's seed is a label of 8 bytes, and then the 32 bytes of the digest of `hashed`.
  std::array<unsigned char, 40> labelled{"PRF_INIT"};
  if (EVP_Digest(hashed.data(), hashed.size(), &labelled[8], nullptr, EVP_sha3_256(), nullptr) != 1)
    throw Failure("OpenSSL could not run SHA3-256");
  const XofSeed stream = XofSeed::of(std::as_bytes(std::span(labelled)));
  return AesStream(stream.key, stream.first_counter);
}

}  // namespace fhegpu::kernels::rand
