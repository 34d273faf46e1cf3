#include "app/reference/keys.hpp"

#include "app/reference/decomposition.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/random_stream.hpp"

namespace fhegpu::reference {
namespace {

SecretKeys draw_secrets(const Parameters& set, Seed seed) {
  RandomStream stream(seed);
  SecretKeys secrets{std::vector<Word>(set.large_dimension()),
                     std::vector<Word>(set.lwe_dimension)};
  for (Word& bit : secrets.large) bit = stream.bits(1);
  for (Word& bit : secrets.small) bit = stream.bits(1);
  return secrets;
}

}  // namespace

Keys::Keys(Parameters set, Seed seed)
    : set_(std::move(set)),
      seed_(seed),
      secrets_(draw_secrets(set_, seed)),
      glwe_key_(set_, secrets_.large),
      first_ciphertexts_(2, set_.large_dimension() + 1) {
  RandomStream(seed).read(std::as_writable_bytes(std::span(&noise_key_, 1)));

  RandomStream masks(seed);
  RandomStream noise(noise_key_);
  for (size_t i = 0; i < first_ciphertexts_.count(); ++i) {
    const Word message = (4 - i) % set_.plaintext_modulus();
    masks.fill(first_ciphertexts_[i].first(set_.large_dimension()));
    set_phase(first_ciphertexts_[i], secrets_.large,
              message * set_.delta() + noise.noise(set_.glwe_noise));
  }
  keyswitch_origin_ = {masks.position(), noise.position()};
}

std::uint64_t Keys::keyswitch_mask_bytes() const {
  return set_.lwe_dimension * ((set_.small_modulus_bits() + 7) / 8);
}

StreamPositions Keys::bootstrap_key_origin() const {
  const size_t rows = set_.keyswitch_rows();
  return {keyswitch_origin_.mask + rows * keyswitch_mask_bytes(),
          keyswitch_origin_.noise + rows * RandomStream::noise_budget(set_.lwe_noise)};
}

void Keys::keyswitch_noise(size_t first_row, std::span<Word> samples) const {
  RandomStream stream(noise_key_);
  for (size_t i = 0; i < samples.size(); ++i) {
    stream.seek(keyswitch_origin_.noise +
                (first_row + i) * RandomStream::noise_budget(set_.lwe_noise));
    samples[i] = stream.noise(set_.lwe_noise, set_.small_modulus_bits());
  }
}

void Keys::bootstrap_noise(size_t first_glwe, std::span<Word> samples) const {
  const size_t size = set_.polynomial_size;
  RandomStream stream(noise_key_);
  for (size_t i = 0; i < samples.size() / size; ++i) {
    stream.seek(bootstrap_key_origin().noise +
                (first_glwe + i) * size * RandomStream::noise_budget(set_.glwe_noise));
    for (Word& sample : samples.subspan(i * size, size)) sample = stream.noise(set_.glwe_noise);
  }
}

LweList Keys::keyswitch_rows(size_t first, size_t count) const {
  std::vector<Word> noise(count);
  keyswitch_noise(first, noise);
  RandomStream masks(seed_);
  masks.seek(keyswitch_origin_.mask + first * keyswitch_mask_bytes());

  const int bits = set_.small_modulus_bits();
  const size_t levels = set_.keyswitch.levels;
  LweList rows(count, set_.lwe_dimension + 1);
  for (size_t i = 0; i < count; ++i) {
    const auto mask = rows[i].first(set_.lwe_dimension);
    if (bits == kWordBits) {
      masks.fill(mask);
    } else {
      for (Word& word : mask) word = masks.bits(bits) << (kWordBits - bits);
    }
    const size_t row = first + i;
    const Word plaintext =
        secrets_.large[row / levels] * level_weight(set_.keyswitch, row % levels);
    set_phase(rows[i], secrets_.small, plaintext + noise[i]);
  }
  return rows;
}

Word encrypted_bit(const Parameters& set, std::span<const Word> small_key, size_t index) {
  if (!set.multi_bit()) return small_key[index];
  const auto group =
      small_key.subspan(index / set.ggsws_per_step() * set.grouping_factor, set.grouping_factor);
  Word pattern = 0;
  for (const Word bit : group) pattern = 2 * pattern + bit;
  return pattern == index % set.ggsws_per_step() ? 1 : 0;
}

void Keys::encrypt_zero(size_t glwe, std::span<Word> ciphertext) const {
  const size_t size = set_.polynomial_size;
  RandomStream masks(seed_);
  masks.seek(bootstrap_key_origin().mask + glwe * set_.large_dimension() * sizeof(Word));
  masks.fill(ciphertext.first(set_.large_dimension()));
  bootstrap_noise(glwe, ciphertext.last(size));
  glwe_key_.add_mask_product(ciphertext, ciphertext.last(size));
}

Ggsw Keys::ggsw(size_t index) const {
  const size_t size = set_.polynomial_size;
  Ggsw ggsw(set_.ggsw_rows(), set_.glwe_words());
  for (size_t row = 0; row < ggsw.count(); ++row) {
    encrypt_zero(index * ggsw.count() + row, ggsw[row]);
    const Word factor =
        encrypted_bit(set_, secrets_.small, index) * level_weight(set_.pbs, row / set_.glwe_size());
    const size_t polynomial = row % set_.glwe_size();
    const auto body = ggsw[row].last(size);
    if (polynomial == set_.glwe_dimension) {
      body[0] += factor;
    } else {
      for (size_t i = 0; i < size; ++i) body[i] -= factor * secrets_.large[polynomial * size + i];
    }
  }
  return ggsw;
}

}  // namespace fhegpu::reference
