#include "app/reference/keys.hpp"

#include <algorithm>

#include "app/reference/companion_keys.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/random_stream.hpp"

namespace fhegpu::reference {
namespace {

SecretKeys draw_secrets(const Parameters& set, Seed seed) {
  RandomStream stream(seed);
  SecretKeys secrets{std::vector<Word>(set.large_dimension()),
                     std::vector<Word>(set.lwe_dimension)};
  // 32 bits make a remainder's bias too small to matter.
  const auto below = [&](Word bound) { return Word{stream.bits(32)} % bound; };
  const auto draw = [&](std::vector<Word>& key, bool is_ternary) {
    for (Word& value : key) value = is_ternary ? below(3) - 1 : stream.bits(1);
  };
  draw(secrets.large, set.declared.ternary_large_key);
  const size_t block = set.declared.small_key_block;
  if (block == 1) {
    draw(secrets.small, set.declared.ternary_small_key);
  } else {
    // A block has its 1 at any of its places, or none, with equal chances.
    for (size_t first = 0; first < set.lwe_dimension; first += block) {
      if (const size_t place = below(block + 1); place < block) secrets.small[first + place] = 1;
    }
  }
  if (set.declared.shared_secret) std::ranges::copy(secrets.small, secrets.large.begin());
  return secrets;
}

}  // namespace

Keys::Keys(Parameters set, Seed seed, BackendTraits backend)
    : set_(std::move(set)),
      backend_(backend),
      seed_(seed),
      secrets_(draw_secrets(set_, seed)),
      glwe_key_(set_, secrets_.large),
      first_ciphertexts_(2, set_.large_dimension() + 1) {
  RandomStream(seed).read(std::as_writable_bytes(std::span(&noise_key_, 1)));

  RandomStream masks(seed);
  RandomStream noise(noise_key_);
  for (size_t i = 0; i < first_ciphertexts_.count(); ++i) {
    const Word message = (4 - i) % set_.plaintext_modulus();
    masks.fill(first_ciphertexts_[i].first(set_.large_dimension()), set_.torus_bits);
    set_phase(first_ciphertexts_[i], secrets_.large,
              message * set_.delta() + noise.noise(set_.glwe_noise, set_.torus_bits));
  }
  keyswitch_origin_ = {masks.position(), noise.position()};
}

StreamPositions Keys::bootstrap_key_origin() const {
  const StreamPositions before = keyswitch_key_extent(set_);
  return {keyswitch_origin_.mask + before.mask, keyswitch_origin_.noise + before.noise};
}

void Keys::keyswitch_noise(size_t first_row, std::span<Word> samples) const {
  draw_keyswitch_noise(set_, streams_from(keyswitch_origin_), first_row, samples);
}

void Keys::bootstrap_noise(size_t first_glwe, std::span<Word> samples) const {
  draw_bootstrap_noise(set_, streams_from(bootstrap_key_origin()), first_glwe, samples);
}

LweList Keys::keyswitch_rows(size_t first, size_t count) const {
  return encrypt_keyswitch_rows(set_, secrets_, streams_from(keyswitch_origin_), first, count);
}

const CompanionKeys& Keys::companions() const {
  std::call_once(companions_drawn_,
                 [&] { companions_ = draw_companion_keys(set_, secrets_, seed_); });
  return companions_;
}

Ggsw Keys::ggsw(size_t index) const {
  return encrypt_ggsw(set_, secrets_, glwe_key_, streams_from(bootstrap_key_origin()), index);
}

}  // namespace fhegpu::reference
