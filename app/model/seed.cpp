#include "app/model/seed.hpp"

#include <array>
#include <charconv>
#include <fstream>
#include <memory>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "app/model/error.hpp"
#include "app/model/keys.hpp"

namespace fhegpu {

std::string sha256_of(const std::filesystem::path& file) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(),
                                                                     EVP_MD_CTX_free);
  if (!hash || EVP_DigestInit(hash.get(), EVP_sha256()) != 1)
    throw BackendError("OpenSSL could not run SHA-256");
  // A key's file can take gigabytes, so it is hashed a piece at a time.
  std::vector<char> piece(size_t{1} << 20);
  for (std::ifstream stream(file, std::ios::binary); stream;) {
    stream.read(piece.data(), std::ssize(piece));
    EVP_DigestUpdate(hash.get(), piece.data(), stream.gcount());
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_DigestFinal(hash.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string sha256_of_text(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

Seed parse_seed(const std::string& text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const std::string_view digits = std::string_view(text).substr(hexadecimal ? 2 : 0);
  const int base = hexadecimal ? 16 : 10;
  const auto refuse = [&] {
    return InputError(fmt::format(
        "--seed {}: expected a decimal or 0x-prefixed number of at most 128 bits", text));
  };
  if (digits.empty()) throw refuse();

  // Standard C++ parses no 128-bit integers.
  Seed seed = 0;
  for (const char& character : digits) {
    unsigned digit = 0;
    if (std::from_chars(&character, &character + 1, digit, base).ec != std::errc{} ||
        __builtin_mul_overflow(seed, base, &seed) || __builtin_add_overflow(seed, digit, &seed)) {
      throw refuse();
    }
  }
  return seed;
}

std::string seed_text(Seed seed) { return fmt::format("{:#x}", seed); }

Seed private_seed(const SecretKeys& secrets, std::string_view use) {
  const std::string digest = sha256_of_text(
      fmt::format("{} {} {}", fmt::join(secrets.large, ""), fmt::join(secrets.small, ""), use));
  return parse_seed("0x" + digest.substr(0, 2 * sizeof(Seed)));
}

}  // namespace fhegpu
