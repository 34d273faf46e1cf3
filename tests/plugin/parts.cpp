// libparts.so, the test plugin that has the two products and no other operation, on either torus.
// It is correct until faults.hpp switches on a fault, or one of its other behaviours.

#include <algorithm>

#include "tests/plugin/faults.hpp"
#include "tests/plugin/polynomials.hpp"
#include "tests/plugin/tfhe.hpp"

namespace fhegpu::test::plugin {
namespace {

constexpr fhegpu_status kOk{FHEGPU_OK, nullptr};

bool is_exact() {
  const char* const chosen = std::getenv(kFaultVariable);
  return chosen != nullptr && std::string_view(chosen).starts_with("exact");
}

Words& ggsw_of(void* state) { return *static_cast<Words*>(state); }

/// Reads a row of either torus. A 32-bit word goes into the top half.
Words read_row(const Word* wide, const std::uint32_t* narrow, size_t row, size_t width) {
  Words words(width);
  for (size_t i = 0; i < width; ++i)
    words[i] = wide != nullptr ? wide[row * width + i] : Word{narrow[row * width + i]} << 32;
  return words;
}

void write_row(const fhegpu_batch& batch, size_t row, Words words) {
  if (has("skips-the-last-item") && row > 0 && row + 1 == batch.count) return;
  if (has("promises-but-depends-on-batch")) words[0] += batch.count;
  for (size_t i = 0; i < words.size(); ++i) {
    if (batch.outputs != nullptr) {
      batch.outputs[row * words.size() + i] = words[i];
    } else {
      batch.outputs32[row * words.size() + i] =
          static_cast<std::uint32_t>((words[i] + (Word{1} << 31)) >> 32);
    }
  }
}

/// Multiplies the polynomials of `digits` by the rows of `factors`, each of which has `columns`
/// polynomials, and returns the sum.
Words multiply(const Fft& fft, size_t size, const Words& digits, Words factors, size_t columns) {
  for (Word& word : factors) {
    if (has("36-bit-factors")) word = (word + (Word{1} << 27)) >> 28 << 28;
  }
  Words sums(columns * size);
  for (size_t column = 0; column < columns; ++column) {
    const auto sum = std::span(sums).subspan(column * size, size);
    Spectrum spectrum(size / 2);
    for (size_t row = 0; row < digits.size() / size; ++row) {
      const auto a = std::span(digits).subspan(row * size, size);
      const auto b = std::span(factors).subspan((row * columns + column) * size, size);
      if (is_exact()) {
        add_schoolbook_product<Word>(sum, a, b);
        continue;
      }
      const Spectrum left = fft.forward(a);
      const Spectrum right = fft.forward(b);
      for (size_t i = 0; i < spectrum.size(); ++i) spectrum[i] += left[i] * right[i];
    }
    fft.add_backward(spectrum, sum);
  }
  if (has("exact-but-for-one-bit")) sums.back() ^= 1;
  return sums;
}

fhegpu_status poly_product(void* /*state*/, const fhegpu_batch* batch) {
  const fhegpu_parameters& set = *batch->parameters;
  const size_t size = set.polynomial_size;
  const Fft fft(size);
  for (size_t item = 0; item < batch->count; ++item) {
    Words digits = read_row(batch->inputs, batch->inputs32, item, size);
    // The fault keeps a digit in as many bits as the base has, where half of the base is negative.
    const int spare_bits = 64 - static_cast<int>(set.pbs_base_log);
    for (Word& digit : digits) {
      digit = static_cast<std::int64_t>(digit) >> (64 - set.torus_bits);
      if (has("narrow-digits"))
        digit = static_cast<std::int64_t>(digit << spare_bits) >> spare_bits;
    }
    if (has("skips-a-zero-constant-term") && digits[0] == 0 && digits[1] == 0)
      digits.assign(size, 0);
    write_row(*batch, item,
              multiply(fft, size, digits, read_row(batch->tables, batch->tables32, item, size), 1));
  }
  return kOk;
}

fhegpu_status load_ggsw(void* state, const fhegpu_parameters* set, const Word* words,
                        size_t count) {
  Words& ggsw = ggsw_of(state);
  if (has("keeps-keys-of-the-same-shape") && ggsw.size() == count) return kOk;
  ggsw.assign(words, words + count);
  if (has("two-levels-swapped") && set->pbs_levels == 2)
    std::ranges::rotate(ggsw, ggsw.begin() + std::ssize(ggsw) / 2);
  return kOk;
}

fhegpu_status external_product(void* state, const fhegpu_batch* batch) {
  const fhegpu_parameters& set = *batch->parameters;
  const size_t columns = set.glwe_dimension + 1;
  const size_t width = columns * set.polynomial_size;
  const bool ties_to_even = !is_exact() || has("exact-with-ties-to-even");
  const Decomposer<Word> decompose{set.pbs_base_log, set.pbs_levels,
                                   has("truncation") ? Rounding::kDown
                                   : ties_to_even    ? Rounding::kTiesToEven
                                                     : Rounding::kTiesUp};
  const Fft fft(set.polynomial_size);
  for (size_t item = 0; item < batch->count; ++item) {
    const Words glwe = read_row(batch->inputs, batch->inputs32, item, width);
    Words digits(set.pbs_levels * width);
    for (size_t i = 0; i < width; ++i) decompose(glwe[i], &digits[i], width);
    write_row(*batch, item, multiply(fft, set.polynomial_size, digits, ggsw_of(state), columns));
  }
  return kOk;
}

fhegpu_plugin describe() {
  fhegpu_plugin plugin{};
  plugin.version = FHEGPU_PLUGIN_VERSION;
  plugin.name = "parts";
  plugin.torus = FHEGPU_TORUS_32_AND_64;
  plugin.product = is_exact() ? FHEGPU_EXACT_PRODUCT : FHEGPU_FFT_PRODUCT;
  plugin.reproducible = has("promises") || has("promises-but-depends-on-batch") ? 1 : 0;
  plugin.poly_product = poly_product;
  if (has("poly-product-only")) return plugin;
  plugin.open = [](int /*device*/, void** state) {
    *state = new Words;
    return kOk;
  };
  plugin.close = [](void* state) { delete &ggsw_of(state); };
  plugin.load_ggsw = load_ggsw;
  plugin.external_product = external_product;
  if (has("external-product-only")) plugin.poly_product = nullptr;
  return plugin;
}

}  // namespace
}  // namespace fhegpu::test::plugin

const fhegpu_plugin* fhegpu_get_plugin(uint32_t /*newest_version*/) {
  static fhegpu_plugin plugin;
  plugin = fhegpu::test::plugin::describe();
  return &plugin;
}
