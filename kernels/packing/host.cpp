// Packing and unpacking on the host's threads, directly by the formulas in packing.hpp. In the
// templates, `Word` is u64 for ordinary ciphertexts and u128 for squashed ones.

#include <algorithm>
#include <mutex>
#include <vector>

#include "kernels/bootstrap/host_rotation.hpp"
#include "kernels/keyswitch/host_sums.hpp"
#include "kernels/packing/packing.hpp"
#include "kernels/packing/words.hpp"

namespace fhegpu::kernels::packing {
namespace {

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

/// Packs `count` inputs, at most `lwes_per_glwe`, into one GLWE of the list, which starts at
/// `words`.
template <class Word>
void pack_one_glwe(Threads threads, const PackingShape& shape, KeyswitchKey key, LweInputs inputs,
                   size_t count, u64* words) {
  const size_t width = shape.glwe_coefficients();
  const u32 size = shape.polynomial_size;
  std::vector<Word> packed(width);
  std::mutex packed_mutex;
  for_each_group(threads, count, keyswitch::kMostTogether, [&](size_t first, size_t group_size) {
    // Each input becomes a GLWE of its own, G_t, whose constant coefficient has the input's phase
    // times the shape's factor.
    const auto input_word = [&](size_t c, size_t i) {
      return load<Word>(inputs[first + c], i) * shape.factor;
    };
    keyswitch::HostSums<Word> glwes(group_size, width);
    glwes.subtract_products(
        threads.instructions, key, shape.input_dimension, shape.decomposition,
        [&](size_t c, size_t i) { return digits_of(input_word(c, i), shape.decomposition); });

    // The packed GLWE is the sum of G_t * X^t, which is exact in any order.
    const std::scoped_lock lock(packed_mutex);
    for (size_t c = 0; c < group_size; ++c) {
      glwes[c][shape.mask_coefficients()] += input_word(c, shape.input_dimension);
      for (size_t start = 0; start < width; start += size) {
        bootstrap::add_rotated(&packed[start], glwes[c] + start, size, static_cast<u32>(first + c));
      }
    }
  });

  // Only the first `count` coefficients of the body are kept.
  std::fill_n(words, shape.list_words(count), 0);
  for (u32 i = 0; i < shape.mask_coefficients() + count; ++i) {
    store_coefficient(shape, words, i, packed[i]);
  }
}

void pack(Threads threads, const PackingShape& shape, KeyswitchKey key, LweInputs inputs,
          size_t count, u64* list) {
  const auto pack_glwe = shape.is_128_bit() ? pack_one_glwe<u128> : pack_one_glwe<u64>;
  for (size_t first = 0; first < count; first += shape.lwes_per_glwe) {
    pack_glwe(threads, shape, key, inputs.from(first),
              std::min<size_t>(shape.lwes_per_glwe, count - first), list + shape.list_words(first));
  }
}

class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] size_t key_bytes(const PackingShape& shape) const override {
    return layout_of(shape).bytes();
  }

  void store_key(const PackingShape& shape, const KeyswitchRows& rows,
                 KeyswitchKey key) const override {
    layout_of(shape).store(threads_, rows, key);
  }

  [[nodiscard]] PlannedPacking plan(const PackingShape& shape, size_t count) const override {
    return {kHostVariant, 0,
            [=, threads = threads_](KeyswitchKey key, LweInputs inputs, u64* list, Scratch, void*) {
              pack(threads, shape, key, inputs, count, list);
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
  static keyswitch::HostKeyLayout layout_of(const PackingShape& shape) {
    return {.inputs = shape.input_dimension,
            .levels = static_cast<size_t>(shape.decomposition.levels),
            .row_words = size_t{shape.glwe_coefficients()} * (shape.is_128_bit() ? 2 : 1),
            .width = WordWidth::k64};
  }

  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

}  // namespace fhegpu::kernels::packing
