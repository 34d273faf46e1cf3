#include "app/reference/key_encryption.hpp"

#include "app/reference/decomposition.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/random_stream.hpp"

namespace fhegpu::reference {
namespace {

std::uint64_t keyswitch_mask_bytes(const Parameters& set) {
  return set.lwe_dimension * ((set.small_modulus_bits() + 7) / 8);
}

void encrypt_zero(const Parameters& set, const GlweKey& glwe_key, const KeyStreams& streams,
                  size_t glwe, std::span<Word> ciphertext) {
  const auto body = ciphertext.last(set.polynomial_size);
  RandomStream masks(streams.mask_key);
  masks.seek(streams.origin.mask + glwe * set.large_dimension() * set.word_bytes());
  masks.fill(ciphertext.first(set.large_dimension()), set.torus_bits);
  draw_bootstrap_noise(set, streams, glwe, body);
  glwe_key.add_mask_product(ciphertext, body);
}

}  // namespace

Word keyswitch_plaintext(const Parameters& set, std::span<const Word> large_key, size_t row) {
  const size_t digit = row / set.rows_per_digit();
  const Word magnitude = row % set.rows_per_digit() + 1;
  const size_t levels = set.keyswitch.levels;
  return large_key[digit / levels] * level_weight(set.keyswitch, digit % levels) * magnitude;
}

Word encrypted_bit(const Parameters& set, std::span<const Word> small_key, size_t index) {
  if (!set.multi_bit()) return small_key[index];
  const auto group =
      small_key.subspan(index / set.ggsws_per_step() * set.grouping_factor, set.grouping_factor);
  Word pattern = 0;
  for (const Word bit : group) pattern = 2 * pattern + bit;
  return pattern == index % set.ggsws_per_step() ? 1 : 0;
}

StreamPositions keyswitch_key_extent(const Parameters& set) {
  return {set.keyswitch_rows() * keyswitch_mask_bytes(set),
          set.keyswitch_rows() * RandomStream::noise_budget(set.lwe_noise)};
}

void draw_keyswitch_noise(const Parameters& set, const KeyStreams& streams, size_t first_row,
                          std::span<Word> samples) {
  RandomStream stream(streams.noise_key);
  for (size_t i = 0; i < samples.size(); ++i) {
    stream.seek(streams.origin.noise + (first_row + i) * RandomStream::noise_budget(set.lwe_noise));
    samples[i] = stream.noise(set.lwe_noise, set.small_modulus_bits());
  }
}

void draw_bootstrap_noise(const Parameters& set, const KeyStreams& streams, size_t first_glwe,
                          std::span<Word> samples) {
  const size_t size = set.polynomial_size;
  RandomStream stream(streams.noise_key);
  for (size_t i = 0; i < samples.size() / size; ++i) {
    stream.seek(streams.origin.noise +
                (first_glwe + i) * size * RandomStream::noise_budget(set.glwe_noise));
    for (Word& sample : samples.subspan(i * size, size)) {
      sample = stream.noise(set.glwe_noise, set.torus_bits);
    }
  }
}

LweList encrypt_keyswitch_rows(const Parameters& set, const SecretKeys& secrets,
                               const KeyStreams& streams, size_t first, size_t count) {
  std::vector<Word> noise(count);
  draw_keyswitch_noise(set, streams, first, noise);
  RandomStream masks(streams.mask_key);
  masks.seek(streams.origin.mask + first * keyswitch_mask_bytes(set));

  LweList rows(count, set.lwe_dimension + 1);
  for (size_t i = 0; i < count; ++i) {
    masks.fill(rows[i].first(set.lwe_dimension), set.small_modulus_bits());
    set_phase(rows[i], secrets.small,
              keyswitch_plaintext(set, secrets.large, first + i) + noise[i]);
  }
  return rows;
}

Ggsw encrypt_ggsw(const Parameters& set, const SecretKeys& secrets, const GlweKey& glwe_key,
                  const KeyStreams& streams, size_t index) {
  const size_t size = set.polynomial_size;
  Ggsw ggsw(set.ggsw_rows(), set.glwe_words());
  for (size_t row = 0; row < ggsw.count(); ++row) {
    encrypt_zero(set, glwe_key, streams, index * ggsw.count() + row, ggsw[row]);
    const Word factor =
        encrypted_bit(set, secrets.small, index) * level_weight(set.pbs, row / set.glwe_size());
    const size_t polynomial = row % set.glwe_size();
    const auto body = ggsw[row].last(size);
    if (polynomial == set.glwe_dimension) {
      body[0] += factor;
    } else {
      for (size_t i = 0; i < size; ++i) body[i] -= factor * secrets.large[polynomial * size + i];
    }
  }
  return ggsw;
}

}  // namespace fhegpu::reference
