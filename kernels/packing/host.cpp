// Packing and unpacking on the host's threads, directly by the formulas in packing.hpp. In the
// templates, `Word` is u64 for ordinary ciphertexts and u128 for squashed ones.

#include <algorithm>
#include <vector>

#include "kernels/packing/packing.hpp"
#include "kernels/packing/words.hpp"
#include "kernels/runtime/vectorized.hpp"

namespace fhegpu::kernels::packing {
namespace {

/// The most ciphertexts that a thread switches together, so that they share each read of the key.
constexpr size_t kMostTogether = 8;

// load(), digits_of() and store_coefficient() hide what differs between the two sizes of word.

template <class Word>
Word load(InputWords words, size_t index) {
  if constexpr (sizeof(Word) == sizeof(u64)) {
    return words[index];
  } else {
    return load_128(words, index);
  }
}

BalancedDigits digits_of(u64 word, Gadget gadget) {
  return {rounded_for_packing(word, gadget), gadget};
}

BalancedDigits128 digits_of(u128 word, Gadget gadget) { return {word, gadget}; }

/// Rounds a coefficient to the stored bits, and writes it to place `index` of a packed GLWE's bit
/// string. `words` must start as zeros.
void store_coefficient(const PackingShape& shape, u64* words, size_t index, u64 coefficient) {
  const size_t position = index * shape.storage_bits;
  const u128 shifted = u128{round_to_bits(coefficient, shape.storage_bits)} << position % 64;
  words[position / 64] |= static_cast<u64>(shifted);
  if (position % 64 + shape.storage_bits > 64)
    words[position / 64 + 1] |= static_cast<u64>(shifted >> 64);
}

void store_coefficient(const PackingShape& /*shape*/, u64* words, size_t index, u128 coefficient) {
  store_128({words}, index, coefficient);
}

/// Turns each input into a GLWE of its own, G_t, whose constant coefficient has the input's phase
/// times the shape's factor. `glwes` must start as zeros.
template <class Word>
FHEGPU_INLINE void keyswitch_to_glwes(const PackingShape& shape, InputWords key, LweInputs inputs,
                                      size_t count, Word* glwes) {
  const size_t width = shape.glwe_coefficients();
  for (size_t i = 0; i < shape.input_dimension; ++i) {
    for (size_t c = 0; c < count; ++c) {
      auto digits = digits_of(load<Word>(inputs[c], i) * shape.factor, shape.decomposition);
      Word* const glwe = glwes + c * width;
      for (int level = 0; level < shape.decomposition.levels; ++level) {
        const auto digit = static_cast<Word>(digits.next(shape.decomposition.base_log));
        const InputWords row{key.as<Word>() + (i * shape.decomposition.levels + level) * width};
        for (size_t j = 0; j < width; ++j) glwe[j] -= digit * load<Word>(row, j);
      }
    }
  }
  for (size_t c = 0; c < count; ++c) {
    glwes[c * width + shape.mask_coefficients()] +=
        load<Word>(inputs[c], shape.input_dimension) * shape.factor;
  }
}

/// Packs `count` inputs, at most `lwes_per_glwe`, into one GLWE of the list, which starts at
/// `words`.
template <class Word>
void pack_one_glwe(Threads threads, const PackingShape& shape, const u64* key, LweInputs inputs,
                   size_t count, u64* words) {
  const size_t width = shape.glwe_coefficients();
  std::vector<Word> glwes(count * width);
  const size_t together = std::clamp<size_t>(count / threads.count, 1, kMostTogether);
  threads.for_each_run(count, together, [&](size_t first, size_t end) {
    vectorized(threads.instructions, [&](auto) {
      keyswitch_to_glwes(shape, {key}, inputs.from(first), end - first, &glwes[first * width]);
    });
  });

  // The packed GLWE is the sum of G_t * X^t. Only the first `count` coefficients of its body are
  // kept.
  const u32 size = shape.polynomial_size;
  std::fill_n(words, shape.list_words(count), 0);
  for (u32 i = 0; i < shape.mask_coefficients() + count; ++i) {
    Word sum = 0;
    for (u32 t = 0; t < count; ++t)
      sum += negacyclic_at(&glwes[t * width + i - i % size], size, i % size - t);
    store_coefficient(shape, words, i, sum);
  }
}

void pack(Threads threads, const PackingShape& shape, const u64* key, LweInputs inputs,
          size_t count, u64* list) {
  const auto pack_glwe = shape.is_128_bit() ? pack_one_glwe<u128> : pack_one_glwe<u64>;
  for (size_t first = 0; first < count; first += shape.lwes_per_glwe) {
    pack_glwe(threads, shape, key, inputs.from(first),
              std::min<size_t>(shape.lwes_per_glwe, count - first), list + shape.list_words(first));
  }
}

/// Packing on the host's threads. It keeps the key in TFHE-rs's layout.
class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] size_t key_bytes(const PackingShape& shape) const override {
    return shape.input_dimension * words_per_input(shape) * sizeof(u64);
  }

  void store_key(const PackingShape& shape, const KeyswitchRows& rows,
                 KeyswitchKey key) const override {
    copy_rows(rows, words_per_input(shape), key);
  }

  [[nodiscard]] PlannedPacking plan(const PackingShape& shape, size_t count) const override {
    return {kHostVariant, 0,
            [=, threads = threads_](KeyswitchKey key, LweInputs inputs, u64* list, Scratch, void*) {
              pack(threads, shape, reinterpret_cast<u64*>(key.bytes), inputs, count, list);
            }};
  }

  [[nodiscard]] PlannedUnpacking plan_unpacking(const DecompressionShape& shape) const override {
    const auto run = [=, threads = threads_](const u64* list, std::span<u64> words, Scratch,
                                             void*) {
      constexpr size_t kWordsPerRun = 1 << 14;
      threads.for_each_run(words.size(), kWordsPerRun, [&](size_t first, size_t end) {
        for (size_t i = first; i < end; ++i) words[i] = decompression_input_word(shape, list, i);
      });
    };
    return {kHostVariant, 0, run};
  }

 private:
  static size_t words_per_input(const PackingShape& shape) {
    return size_t{shape.glwe_coefficients()} * (shape.is_128_bit() ? 2 : 1) *
           shape.decomposition.levels;
  }

  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

}  // namespace fhegpu::kernels::packing
