#include "app/backends/kernel_terms.hpp"

#include <array>
#include <cstring>

#include <fmt/format.h>
#include <openssl/evp.h>

#include "app/backends/backend.hpp"
#include "app/model/error.hpp"
#include "kernels/pbs/precision.hpp"

namespace fhegpu {

using kernels::u32;

kernels::BootstrapShape bootstrap_shape(const Parameters& set) {
  return {.lwe_dimension = static_cast<u32>(set.lwe_dimension),
          .glwe_size = static_cast<u32>(set.glwe_size()),
          .polynomial_size = static_cast<u32>(set.polynomial_size),
          .gadget = {set.pbs.base_log, set.pbs.levels},
          .grouping = static_cast<u32>(set.grouping_factor)};
}

kernels::BootstrapShape bootstrap_shape(const CiphertextStage& stage) {
  kernels::BootstrapShape shape = bootstrap_shape(stage.set());
  shape.lwe_dimension = static_cast<u32>(stage.inputs.width - 1);
  return shape;
}

kernels::KeyswitchShape keyswitch_shape(const Parameters& set) {
  return {.input_dimension = static_cast<u32>(set.large_dimension()),
          .output_dimension = static_cast<u32>(set.lwe_dimension),
          .gadget = {set.keyswitch.base_log, set.keyswitch.levels},
          .modulus_bits = set.small_modulus_bits()};
}

kernels::ModulusSwitch modulus_switch_of(const Parameters& set) {
  return {.centered = set.modulus_switch == ModulusSwitch::kCentered,
          .word_bits = keyswitch_shape(set).word_bits()};
}

kernels::RandomIntegers random_integers_of(const Parameters& set, const RandomIntegers& integers) {
  return {.count = integers.count,
          .random_bits = static_cast<u32>(integers.random_bits),
          .blocks = static_cast<u32>(integers.blocks),
          .bits_per_block = static_cast<u32>(integers.bits_per_block),
          .plaintext_bits = kWordBits - std::countr_zero(set.delta())};
}

kernels::AesStream rand_mask_stream(const Parameters& set, const RandomIntegers& request) {
  const auto word_of = [](const char (&text)[sizeof(Word) + 1]) {
    Word word = 0;
    std::memcpy(&word, text, sizeof(word));
    return word;
  };
  const kernels::RandomIntegers integers = random_integers_of(set, request);
  const Word full_blocks = integers.random_bits / integers.bits_per_block;
  const Word last_bits = integers.random_bits % integers.bits_per_block;
  std::vector<Word> chunk{integers.random_blocks()};
  if (full_blocks > 0) chunk.insert(chunk.end(), {full_blocks, integers.bits_per_block});
  if (last_bits > 0) chunk.insert(chunk.end(), {1, last_bits});

  std::vector<Word> layout{word_of("TFHE_PRF"), static_cast<Word>(request.seed),
                           static_cast<Word>(request.seed >> kWordBits),
                           static_cast<Word>(integers.plaintext_bits), integers.bits_per_block};
  for (size_t i = 0; i < integers.count; ++i) {
    layout.insert(layout.end(), chunk.begin(), chunk.end());
  }

  // A label, the layout's digest, padding, and the bit length of the first two.
  std::array<Word, 8> text{word_of("PRF_INIT"), 0, 0, 0, 0, 0, 5 * kWordBits, 0};
  if (EVP_Digest(layout.data(), layout.size() * sizeof(Word),
                 reinterpret_cast<unsigned char*>(&text[1]), nullptr, EVP_sha3_256(),
                 nullptr) != 1) {
    throw BackendError("OpenSSL could not run SHA3-256");
  }
  Seed previous = 0;
  Seed mac = 0;
  for (size_t i = 0; i < text.size(); i += 2) {
    previous = mac;
    const Seed block = Seed{text[i + 1]} << kWordBits | text[i];
    mac = kernels::AesStream(0, mac ^ block).block(kernels::kAesTable, 0);
  }
  return kernels::AesStream(mac, previous);
}

bool fft_can_carry(const Parameters& set) {
  return set.pbs.base_log <= kernels::kWidestFftDigit && !fft_drowns_message(set);
}

std::string safe_variant(const Parameters& set, const std::string& requested) {
  if (requested.starts_with(kExactVariant) || fft_can_carry(set)) return requested;
  if (requested.empty()) return std::string(kExactVariant);
  throw BackendError(
      fmt::format("an FFT in doubles cannot carry {}'s digits of {} bits; use "
                  "--variant exact",
                  set.name, set.pbs.base_log));
}

}  // namespace fhegpu
