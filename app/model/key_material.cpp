#include "app/model/key_material.hpp"

#include <algorithm>

#include "app/model/host.hpp"
#include "app/model/parallel.hpp"

namespace fhegpu {
namespace {

/// `make` returns a list of `words` words for each index.
template <class Make>
std::vector<Word> joined(size_t count, size_t words, const std::string& name, Make make) {
  require_host_bytes(count * words * sizeof(Word), name);
  std::vector<Word> all(count * words);
  parallel_for(count, [&](size_t index) {
    const auto part = make(index);
    std::ranges::copy(part.values(), &all[index * words]);
  });
  return all;
}

}  // namespace

std::vector<Word> keyswitch_key_words(const KeyMaterial& keys, size_t first_bit, size_t bits) {
  const Parameters& set = keys.parameters();
  const size_t rows = set.rows_per_key_bit();
  return joined(bits, rows * (set.lwe_dimension + 1), "the keyswitch key",
                [&](size_t bit) { return keys.keyswitch_rows((first_bit + bit) * rows, rows); });
}

std::vector<Word> bootstrap_key_words(const KeyMaterial& keys, size_t first_ggsw, size_t ggsws) {
  return joined(ggsws, keys.parameters().ggsw_words(), "the bootstrap key",
                [&](size_t index) { return keys.ggsw(first_ggsw + index); });
}

}  // namespace fhegpu
