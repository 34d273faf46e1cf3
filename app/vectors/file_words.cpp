#include "app/vectors/file_words.hpp"

#include <fmt/format.h>

namespace fhegpu::io {

Modulus small_modulus(const Parameters& set) {
  return {set.small_modulus_bits(), set.keyswitch32_bits ? 32 : set.torus_bits};
}

Modulus modulus_of(const CborFile& file, const std::string& prefix) {
  const Field scalar = file[prefix + "ciphertext_modulus.scalar_bits"];
  const auto scalar_bits = static_cast<int>(scalar.power_of_two(32, kWordBits));
  const Field modulus = file[prefix + "ciphertext_modulus.modulus"];
  if (modulus.as_whole_number() == 0U) return {scalar_bits, scalar_bits};
  return {std::countr_zero(modulus.power_of_two(2, Word{1} << 31)), scalar_bits};
}

void require_words(const CborFile& file, size_t count) {
  if (file.data.size() != count) {
    file.root().fail(
        fmt::format("data has {} words; expected {}, by the dimensions in ksk.cbor and bsk.cbor",
                    file.data.size(), count));
  }
}

std::vector<Word> take_words(CborFile& file, Modulus modulus, const std::string& prefix) {
  if (const Modulus found = modulus_of(file, prefix); found != modulus) {
    file.root().fail(fmt::format("its modulus is 2^{} in {} bits; expected 2^{} in {}", found.bits,
                                 found.scalar_bits, modulus.bits, modulus.scalar_bits));
  }
  for (Word& word : file.data) word <<= kWordBits - modulus.scalar_bits;
  return std::move(file.data);
}

}  // namespace fhegpu::io
