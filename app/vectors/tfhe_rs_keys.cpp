#include "app/vectors/tfhe_rs_keys.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "app/model/error.hpp"
#include "app/reference/random_stream.hpp"

namespace fhegpu::vectors {

bool holds_tfhe_rs_keys(const std::filesystem::path& folder) {
  const auto has = [](const std::filesystem::path& file) {
    std::error_code ignored;
    return exists(symlink_status(file, ignored));
  };
  return (has(folder / kClientKeyFile) || has(folder / kServerKeyFile)) &&
         !has(vector_file(folder, "bsk"));
}

TfheRsKeys::TfheRsKeys(const std::filesystem::path& folder, const Parameters& declared,
                       BackendTraits backend)
    : FileKeys(backend), path_(folder / kServerKeyFile), file_(path_) {
  if (declared.keyswitch.row_per_digit) {
    throw InputError(fmt::format(
        "{}: the backend needs a keyswitch key with a row for each digit, which TFHE-rs's lacks",
        path_.string()));
  }
  set_ = file_.set();
  secrets_ = backends::read_client_key(folder / kClientKeyFile, set_).secrets;
  adopt(declared);
}

std::vector<Word> TfheRsKeys::rows(backends::ServerKeyFile::Key key, size_t first, size_t count,
                                   size_t mask_words, int modulus_bits, size_t body_words) const {
  std::vector<Word> bodies(count * body_words);
  file_.read_bodies(key, first * body_words, bodies);
  const backends::ServerKeyFile::MaskSeed seed = file_.mask_seed(key);
  reference::RandomStream masks(seed.key, seed.first_counter);
  const size_t bytes_of_mask_word = (modulus_bits + 7) / 8;
  masks.seek(seed.first_byte + first * mask_words * bytes_of_mask_word);

  const size_t width = mask_words + body_words;
  std::vector<Word> words(count * width);
  for (size_t row = 0; row < count; ++row) {
    masks.fill(std::span(words).subspan(row * width, mask_words), modulus_bits);
    std::copy_n(&bodies[row * body_words], body_words, &words[row * width + mask_words]);
  }
  return words;
}

Ggsw TfheRsKeys::ggsw(size_t index) const {
  return {rows(backends::ServerKeyFile::Key::kBootstrap, index * set_.ggsw_rows(), set_.ggsw_rows(),
               set_.large_dimension(), kWordBits, set_.polynomial_size),
          set_.glwe_words()};
}

LweList TfheRsKeys::keyswitch_rows(size_t first, size_t count) const {
  return {rows(backends::ServerKeyFile::Key::kKeyswitch, first, count, set_.lwe_dimension,
               set_.small_modulus_bits(), 1),
          set_.lwe_dimension + 1};
}

std::string TfheRsKeys::place_of(const std::string& key) const {
  return fmt::format("{}, {} key", path_.string(), key == "ksk" ? "keyswitch" : "bootstrap");
}

}  // namespace fhegpu::vectors
