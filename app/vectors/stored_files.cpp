#include "app/vectors/stored_files.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/model/error.hpp"
#include "app/model/host.hpp"
#include "app/params/values.hpp"
#include "app/reference/key_encryption.hpp"
#include "app/reference/lwe.hpp"
#include "app/vectors/cbor_file.hpp"
#include "app/vectors/scheme.hpp"

namespace fhegpu::vectors {
namespace {

std::vector<Word> read_secret(const std::filesystem::path& path, size_t bits) {
  CborFile file(path);
  require_words(file, bits);
  if (std::ranges::max(file.data) > 1) file.root().fail("expected a secret key of zeros and ones");
  return std::move(file.data);
}

/// Reads a gadget decomposition, whose digits may have at most `most_bits` bits together.
Decomposition read_decomposition(const CborFile& file, const std::string& prefix, int most_bits) {
  const auto base_log = file[prefix + "decomp_base_log"].whole_number(1, most_bits);
  const auto levels = file[prefix + "decomp_level_count"].whole_number(1, most_bits / base_log);
  return {static_cast<int>(base_log), static_cast<int>(levels)};
}

}  // namespace

void FileKeys::adopt(const Parameters& declared) {
  const auto require = [&](const char* name, const char* what, auto found, auto wanted) {
    if (found == wanted) return;
    throw InputError(fmt::format("{}: its {} is {}, but that of {} is {}", place_of(name), what,
                                 found, declared.name, wanted));
  };
  require("bsk", "modulus in bits", set_.torus_bits, declared.torus_bits);
  require("ksk", "LWE dimension", set_.lwe_dimension, declared.lwe_dimension);
  require("bsk", "GLWE dimension", set_.glwe_dimension, declared.glwe_dimension);
  require("bsk", "polynomial size", set_.polynomial_size, declared.polynomial_size);
  require("bsk", "grouping factor", set_.grouping_factor, declared.grouping_factor);
  require("bsk", "base log", set_.pbs.base_log, declared.pbs.base_log);
  require("bsk", "level count", set_.pbs.levels, declared.pbs.levels);
  require("ksk", "base log", set_.keyswitch.base_log, declared.keyswitch.base_log);
  require("ksk", "level count", set_.keyswitch.levels, declared.keyswitch.levels);
  require("ksk", "modulus in bits", set_.small_modulus_bits(), declared.small_modulus_bits());
  set_ = declared;
}

void FileKeys::keyswitch_noise(size_t first_row, std::span<Word> samples) const {
  parallel_for(samples.size(), [&](size_t i) {
    const size_t row = first_row + i;
    samples[i] = reference::phase(keyswitch_rows(row, 1).values(), secrets_.small) -
                 reference::keyswitch_plaintext(set_, secrets_.large, row);
  });
}

StoredKeys::StoredKeys(std::filesystem::path folder, const std::optional<Parameters>& declared,
                       const Conventions& conventions, BackendTraits backend)
    : FileKeys(backend), folder_(std::move(folder)) {
  if (std::error_code ignored; !std::filesystem::is_directory(folder_, ignored)) {
    throw InputError(fmt::format("{}: not a folder", folder_.string()));
  }
  read_keys(declared ? Conventions{.row_per_digit = declared->keyswitch.row_per_digit}
                     : conventions);
  if (declared) adopt(*declared);
}

void StoredKeys::read_keys(const Conventions& conventions) {
  const std::string list = "ggsw_list.";
  CborFile bsk(file("bsk"));
  set_.glwe_dimension = bsk[list + "glwe_size"].whole_number(2, params::kMaxGlweDimension + 1) - 1;
  set_.polynomial_size = bsk[list + "polynomial_size"].power_of_two(params::kMinPolynomialSize,
                                                                    params::kMaxPolynomialSize);
  set_.torus_bits = modulus_of(bsk, list).scalar_bits;
  set_.pbs = read_decomposition(bsk, list, set_.torus_bits - 1);
  if (const auto grouping = bsk.root().find("grouping_factor")) {
    set_.grouping_factor =
        grouping->whole_number(params::kMinGroupingFactor, params::kMaxGroupingFactor);
  }

  CborFile ksk(file("ksk"));
  set_.lwe_dimension = ksk["output_lwe_size"].whole_number(2, params::kMaxLweDimension + 1) - 1;
  if (const Modulus modulus = modulus_of(ksk); modulus.scalar_bits < set_.torus_bits) {
    set_.keyswitch32_bits = modulus.bits;
  }
  set_.keyswitch = read_decomposition(ksk, {}, set_.keyswitch32_bits.value_or(set_.torus_bits - 1));
  if (set_.lwe_dimension % set_.grouping_factor != 0) {
    ksk["output_lwe_size"].expected("one more than a multiple of the grouping_factor of bsk.cbor");
  }

  set_ = conventions.applied_to(set_);
  require_words(bsk, set_.ggsw_count() * set_.ggsw_words());
  require_words(ksk, set_.keyswitch_rows() * (set_.lwe_dimension + 1));
  bootstrap_key_ = take_words(bsk, torus_modulus(set_), list);
  keyswitch_key_ = take_words(ksk, small_modulus(set_));
  secrets_ = {read_secret(file("large_lwe_secret_key"), set_.large_dimension()),
              read_secret(file("small_lwe_secret_key"), set_.lwe_dimension)};
}

Ggsw StoredKeys::ggsw(size_t index) const {
  const auto words =
      std::span(bootstrap_key_).subspan(index * set_.ggsw_words(), set_.ggsw_words());
  return {{words.begin(), words.end()}, set_.glwe_words()};
}

LweList StoredKeys::keyswitch_rows(size_t first, size_t count) const {
  const size_t width = set_.lwe_dimension + 1;
  const auto words = std::span(keyswitch_key_).subspan(first * width, count * width);
  return {{words.begin(), words.end()}, width};
}

StoredVectors::StoredVectors(std::filesystem::path folder,
                             const std::optional<Parameters>& declared,
                             const Conventions& conventions)
    : StoredKeys(std::move(folder), declared, conventions) {
  const Parameters& set = parameters();
  // Reads a file if it is there. It must have `words` words, or any number if that is zero.
  const auto read = [&](const std::string& name, size_t words,
                        std::optional<Modulus> modulus = {}) {
    if (std::error_code ignored; !exists(symlink_status(file(name), ignored))) return;
    CborFile stored(file(name));
    if (words > 0) require_words(stored, words);
    ciphertexts_[name] = take_words(stored, modulus.value_or(torus_modulus(set)));
  };
  const size_t large = set.large_dimension() + 1;
  for (const char* name : {"lwe_a", "lwe_b", "lwe_sum", "lwe_prod"}) read(name, large);
  read("lwe_ks", set.lwe_dimension + 1, small_modulus(set));
  if (set.multi_bit()) {
    read("keybundle", set.ggsw_words());
  } else {
    read("lwe_ms", set.lwe_dimension + 1, Modulus{set.degree_bits(), set.torus_bits});
    if (!declared || set.companions.drift) {
      read(kDriftZerosFile, set.companions.drift.zeros * (set.lwe_dimension + 1),
           small_modulus(set));
    }
  }
  for (const char* table : {"id", "spec"}) {
    for (const char* product : {"", "_karatsuba"}) {
      read(fmt::format("glwe_after_{}_br{}", table, product), set.glwe_words());
      read(fmt::format("lwe_after_{}_pbs{}", table, product), large);
    }
  }
  if (set.torus_bits == kWordBits) read("lwe_rand", 0);
}

const std::vector<Word>* StoredVectors::find(const std::string& name) const {
  return ciphertexts_.contains(name) ? &ciphertexts_.at(name) : nullptr;
}

}  // namespace fhegpu::vectors
