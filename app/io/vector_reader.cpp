#include "app/io/vector_reader.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/io/cbor_file.hpp"
#include "app/io/parameter_values.hpp"
#include "app/model/error.hpp"

namespace fhegpu::io {
namespace {

constexpr std::string_view kByTheKeys = "by the dimensions in ksk.cbor and bsk.cbor";

struct Modulus {
  int bits = kWordBits;
  int scalar_bits = kWordBits;

  bool operator==(const Modulus&) const = default;
};

Modulus modulus_of(const CborFile& file, const std::string& prefix = {}) {
  const Field scalar = file[prefix + "ciphertext_modulus.scalar_bits"];
  const auto scalar_bits = static_cast<int>(scalar.power_of_two(32, kWordBits));
  const Field modulus = file[prefix + "ciphertext_modulus.modulus"];
  if (modulus.as_whole_number() == 0U) return {scalar_bits, scalar_bits};
  return {std::countr_zero(modulus.power_of_two(2, Word{1} << 31)), scalar_bits};
}

void require_words(const CborFile& file, size_t count) {
  if (file.data.size() != count) {
    file.root().fail(
        fmt::format("data has {} words; expected {}, {}", file.data.size(), count, kByTheKeys));
  }
}

/// Moves each value to the top of its word.
std::vector<Word> take_words(CborFile& file, Modulus modulus, const std::string& prefix = {}) {
  if (const Modulus found = modulus_of(file, prefix); found != modulus) {
    file.root().fail(fmt::format("its modulus is 2^{} in {} bits; expected 2^{} in {}", found.bits,
                                 found.scalar_bits, modulus.bits, modulus.scalar_bits));
  }
  for (Word& word : file.data) word <<= kWordBits - modulus.scalar_bits;
  return std::move(file.data);
}

std::vector<Word> read_secret(const std::filesystem::path& path, size_t bits) {
  CborFile file(path);
  require_words(file, bits);
  if (std::ranges::max(file.data) > 1) file.root().fail("expected a secret key of zeros and ones");
  return std::move(file.data);
}

Decomposition read_decomposition(const CborFile& file, const std::string& prefix, int most_bits) {
  const auto base_log = file[prefix + "decomp_base_log"].whole_number(1, most_bits);
  const auto levels = file[prefix + "decomp_level_count"].whole_number(1, most_bits / base_log);
  return {static_cast<int>(base_log), static_cast<int>(levels)};
}

Modulus small_modulus(const Parameters& set) {
  return {set.small_modulus_bits(), set.keyswitch32_bits ? 32 : kWordBits};
}

}  // namespace

StoredVectors::StoredVectors(std::filesystem::path folder,
                             const std::optional<Parameters>& declared)
    : folder_(std::move(folder)) {
  if (std::error_code ignored; !std::filesystem::is_directory(folder_, ignored)) {
    throw InputError(fmt::format("{}: not a folder", folder_.string()));
  }
  read_keys();
  if (declared) {
    require_shape_of(*declared);
    set_ = *declared;
  }
  read_ciphertexts();
}

void StoredVectors::read_keys() {
  const std::string list = "ggsw_list.";
  CborFile bsk(file("bsk"));
  set_.glwe_dimension = bsk[list + "glwe_size"].whole_number(2, kMaxGlweDimension + 1) - 1;
  set_.polynomial_size =
      bsk[list + "polynomial_size"].power_of_two(kMinPolynomialSize, kMaxPolynomialSize);
  set_.pbs = read_decomposition(bsk, list, kWordBits - 1);
  if (const auto grouping = bsk.root().find("grouping_factor")) {
    set_.grouping_factor = grouping->whole_number(kMinGroupingFactor, kMaxGroupingFactor);
  }

  CborFile ksk(file("ksk"));
  set_.lwe_dimension = ksk["output_lwe_size"].whole_number(2, kMaxLweDimension + 1) - 1;
  if (const Modulus modulus = modulus_of(ksk); modulus.scalar_bits != kWordBits) {
    set_.keyswitch32_bits = modulus.bits;
  }
  set_.keyswitch = read_decomposition(ksk, {}, set_.keyswitch32_bits.value_or(kWordBits - 1));
  if (set_.lwe_dimension % set_.grouping_factor != 0) {
    ksk["output_lwe_size"].expected("one more than a multiple of the grouping_factor of bsk.cbor");
  }

  require_words(bsk, set_.ggsw_count() * set_.ggsw_words());
  require_words(ksk, set_.keyswitch_rows() * (set_.lwe_dimension + 1));
  bootstrap_key_ = take_words(bsk, {}, list);
  keyswitch_key_ = take_words(ksk, small_modulus(set_));
  secrets_ = {read_secret(file("large_lwe_secret_key"), set_.large_dimension()),
              read_secret(file("small_lwe_secret_key"), set_.lwe_dimension)};
}

void StoredVectors::require_shape_of(const Parameters& declared) const {
  const auto require = [&](const char* name, const char* what, auto found, auto wanted) {
    if (found == wanted) return;
    throw InputError(fmt::format("{}: its {} is {}, but that of {} is {}", file(name).string(),
                                 what, found, declared.name, wanted));
  };
  require("ksk", "LWE dimension", set_.lwe_dimension, declared.lwe_dimension);
  require("bsk", "GLWE dimension", set_.glwe_dimension, declared.glwe_dimension);
  require("bsk", "polynomial size", set_.polynomial_size, declared.polynomial_size);
  require("bsk", "grouping factor", set_.grouping_factor, declared.grouping_factor);
  require("bsk", "base log", set_.pbs.base_log, declared.pbs.base_log);
  require("bsk", "level count", set_.pbs.levels, declared.pbs.levels);
  require("ksk", "base log", set_.keyswitch.base_log, declared.keyswitch.base_log);
  require("ksk", "level count", set_.keyswitch.levels, declared.keyswitch.levels);
  require("ksk", "modulus in bits", set_.small_modulus_bits(), declared.small_modulus_bits());
}

void StoredVectors::read_ciphertexts() {
  // A count of zero allows any.
  const auto read = [&](const std::string& name, size_t words, Modulus modulus = {}) {
    if (std::error_code ignored; !exists(symlink_status(file(name), ignored))) return;
    CborFile stored(file(name));
    if (words > 0) require_words(stored, words);
    ciphertexts_[name] = take_words(stored, modulus);
  };
  const size_t large = set_.large_dimension() + 1;
  for (const char* name : {"lwe_a", "lwe_b", "lwe_sum", "lwe_prod"}) read(name, large);
  read("lwe_ks", set_.lwe_dimension + 1, small_modulus(set_));
  if (set_.multi_bit()) {
    read("keybundle", set_.ggsw_words());
  } else {
    read("lwe_ms", set_.lwe_dimension + 1, {.bits = set_.degree_bits()});
  }
  for (const char* table : {"id", "spec"}) {
    for (const char* product : {"", "_karatsuba"}) {
      read(fmt::format("glwe_after_{}_br{}", table, product), set_.glwe_words());
      read(fmt::format("lwe_after_{}_pbs{}", table, product), large);
    }
  }
  read("lwe_rand", 0);
}

Ggsw StoredVectors::ggsw(size_t index) const {
  const auto words =
      std::span(bootstrap_key_).subspan(index * set_.ggsw_words(), set_.ggsw_words());
  return {{words.begin(), words.end()}, set_.glwe_words()};
}

LweList StoredVectors::keyswitch_rows(size_t first, size_t count) const {
  const size_t width = set_.lwe_dimension + 1;
  const auto words = std::span(keyswitch_key_).subspan(first * width, count * width);
  return {{words.begin(), words.end()}, width};
}

const std::vector<Word>* StoredVectors::find(const std::string& name) const {
  return ciphertexts_.contains(name) ? &ciphertexts_.at(name) : nullptr;
}

std::filesystem::path StoredVectors::file(const std::string& name) const {
  return folder_ / (name + ".cbor");
}

}  // namespace fhegpu::io
