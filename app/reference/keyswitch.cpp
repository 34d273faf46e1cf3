#include "app/reference/keyswitch.hpp"

#include <array>

#include "app/model/host.hpp"
#include "app/reference/decomposition.hpp"

namespace fhegpu::reference {
namespace {

/// The number of mask words whose rows of the key stay in cache while every ciphertext uses them.
constexpr size_t kWordsAtOnce = 8;
/// The number of mask words whose rows are made together, in parallel. It must divide k N.
constexpr size_t kWordsPerWindow = 256;

/// Returns the body rounded to the output's modulus, ties upward, which changes it only in a
/// KeySwitch32 set.
Word switched_body(const Parameters& set, Word body) {
  const int dropped = kWordBits - set.small_modulus_bits();
  if (dropped == 0) return body;
  return (body + (Word{1} << (dropped - 1))) >> dropped << dropped;
}

/// Subtracts each digit of `mask_words` times its row from `output`. `rows` is the key's part for
/// just those words. With a row for each magnitude, a digit picks a row and gives only its sign.
void subtract_rows(const Parameters& set, std::span<const Word> mask_words, const LweList& rows,
                   std::span<Word> output) {
  std::array<Word, kWordBits> storage{};
  const auto digits = std::span(storage).first(set.keyswitch.levels);
  for (size_t i = 0; i < mask_words.size(); ++i) {
    decompose(mask_words[i], set.keyswitch, digits);
    for (size_t level = 0; level < digits.size(); ++level) {
      size_t index = (i * digits.size() + level) * set.rows_per_digit();
      Word factor = digits[level];
      if (factor == 0) continue;
      if (set.keyswitch.row_per_digit) {
        const auto digit = static_cast<std::int64_t>(factor);
        index += std::abs(digit) - 1;
        factor = digit < 0 ? -1 : 1;
      }
      const auto row = rows[index];
      for (size_t j = 0; j < output.size(); ++j) output[j] -= factor * row[j];
    }
  }
}

}  // namespace

LweList keyswitch(const KeyMaterial& keys, const LweList& inputs) {
  const Parameters& set = keys.parameters();
  const size_t rows = set.rows_per_key_bit();
  LweList outputs(inputs.count(), set.lwe_dimension + 1);
  for (size_t c = 0; c < inputs.count(); ++c) {
    outputs[c].back() = switched_body(set, inputs[c].back());
  }

  std::vector<LweList> parts(kWordsPerWindow / kWordsAtOnce);
  for (size_t window = 0; window < set.large_dimension(); window += kWordsPerWindow) {
    parallel_for(parts.size(), [&](size_t part) {
      parts[part] = keys.keyswitch_rows((window + part * kWordsAtOnce) * rows, kWordsAtOnce * rows);
    });
#pragma omp parallel
    for (size_t part = 0; part < parts.size(); ++part) {
      // A static schedule gives a ciphertext to the same thread each time, so no barrier is needed.
#pragma omp for schedule(static) nowait
      for (size_t c = 0; c < inputs.count(); ++c) {
        subtract_rows(set, inputs[c].subspan(window + part * kWordsAtOnce, kWordsAtOnce),
                      parts[part], outputs[c]);
      }
    }
  }
  return outputs;
}

}  // namespace fhegpu::reference
