#include "app/vectors/key_noise.hpp"

#include <algorithm>
#include <numeric>

#include "app/model/parallel.hpp"
#include "app/reference/decomposition.hpp"
#include "app/reference/keys.hpp"
#include "app/reference/lwe.hpp"

namespace fhegpu::ops {

std::vector<Word> keyswitch_key_noise(const KeyMaterial& keys) {
  std::vector<Word> noise(keys.parameters().keyswitch_rows());
  keys.keyswitch_noise(0, noise);
  return noise;
}

std::vector<Word> bootstrap_key_noise(const KeyMaterial& keys) {
  const Parameters& set = keys.parameters();
  const reference::GlweKey secret(set, keys.secrets().large);
  GlweList noise(set.ggsw_count() * set.ggsw_rows(), set.polynomial_size);
  parallel_for(set.ggsw_count(), [&](size_t index) {
    Ggsw ggsw = keys.ggsw(index);
    const Word bit = reference::encrypted_bit(set, keys.secrets().small, index);
    for (size_t row = 0; row < ggsw.count(); ++row) {
      // Without the bit on its own polynomial, a row is an encryption of zero.
      ggsw[row][row % set.glwe_size() * set.polynomial_size] -=
          bit * reference::level_weight(set.pbs, row / set.glwe_size());
      std::ranges::copy(secret.phase(ggsw[row]), noise[index * ggsw.count() + row].begin());
    }
  });
  return {noise.values().begin(), noise.values().end()};
}

double deviation_of(std::span<const Word> noise, int modulus_bits) {
  std::vector<double> sizes(noise.size());
  std::ranges::transform(noise, sizes.begin(),
                         [](Word sample) { return std::abs(to_turns(sample)); });
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, median);
  // Over ten deviations of a Gaussian. The unit is for noise so small that most samples are zero.
  const double farthest = 16 * (*median + std::ldexp(1, -modulus_bits));
  std::erase_if(sizes, [&](double size) { return size > farthest; });
  return std::sqrt(std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.0) /
                   static_cast<double>(sizes.size()));
}

}  // namespace fhegpu::ops
