#include "tests/plugin/conventional/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <random>
#include <string>

namespace fhegpu::test::conventional {
namespace {

/// A gadget decomposition that adds one offset to the word and then reads each digit off its bits,
/// as the original TFHE library does. Level 0 is the least significant.
class Decomposer {
 public:
  Decomposer(fhegpu_digits rule, std::uint32_t base_log, std::uint32_t levels)
      : base_log_(base_log),
        lowest_bit_(64 - base_log * levels),
        half_(rule == FHEGPU_DIGITS_UNSIGNED ? 0 : Word{1} << (base_log - 1)),
        offset_(rule == FHEGPU_DIGITS_TRUNCATED ? 0 : weight(0) / 2) {
    for (size_t level = 0; level < levels; ++level) offset_ += half_ * weight(level);
  }

  [[nodiscard]] Word weight(size_t level) const {
    return Word{1} << (lowest_bit_ + base_log_ * level);
  }

  std::int64_t operator()(Word word, size_t level) const {
    return static_cast<std::int64_t>((word + offset_) / weight(level) % (Word{1} << base_log_) -
                                     half_);
  }

 private:
  std::uint32_t base_log_;
  std::uint32_t lowest_bit_;
  Word half_;
  Word offset_;
};

Decomposer keyswitch_digits(const fhegpu_parameters& set) {
  return {digits_of("keyswitch"), set.keyswitch_base_log, set.keyswitch_levels};
}

Decomposer bootstrap_digits(const fhegpu_parameters& set) {
  return {digits_of("bootstrap"), set.pbs_base_log, set.pbs_levels};
}

/// Returns the keyswitch key's rows for one digit: one for each nonzero magnitude under the habit
/// "row-per-digit", and otherwise one, which the digit multiplies.
size_t rows_per_digit(const fhegpu_parameters& set) {
  return has("row-per-digit") ? (size_t{1} << set.keyswitch_base_log) - 1 : 1;
}

/// Computes sum += factor * polynomial * X^degree, modulo X^size + 1.
void add_rotated(Word* sum, Word factor, const Word* polynomial, size_t size, size_t degree) {
  if (degree % (2 * size) >= size) factor = -factor;
  const size_t shift = degree % size;
  for (size_t i = 0; i < size - shift; ++i) sum[i + shift] += factor * polynomial[i];
  for (size_t i = size - shift; i < size; ++i) sum[i + shift - size] -= factor * polynomial[i];
}

/// Adds the external product of `ggsw` and `glwe` to `sum`, and rounds the result to the set's
/// torus.
void add_external_product(const fhegpu_parameters& set, const Word* ggsw, const Words& glwe,
                          Words& sum) {
  const size_t size = set.polynomial_size;
  const Decomposer digit = bootstrap_digits(set);
  const plugin::Fft fft(size);
  const bool exact = has("exact");
  std::vector<plugin::Spectrum> products(set.glwe_dimension + 1, plugin::Spectrum(size / 2));
  Words digits(size);
  for (size_t row = 0; row < products.size() * set.pbs_levels; ++row) {
    for (size_t i = 0; i < size; ++i) {
      digits[i] = digit(glwe[row % products.size() * size + i], row / products.size());
    }
    const plugin::Spectrum spectrum = fft.forward(digits);
    for (size_t column = 0; column < products.size(); ++column, ggsw += size) {
      if (exact) {
        for (size_t i = 0; i < size; ++i)
          add_rotated(&sum[column * size], digits[i], ggsw, size, i);
        continue;
      }
      const plugin::Spectrum key = fft.forward({ggsw, size});
      for (size_t i = 0; i < size / 2; ++i) products[column][i] += spectrum[i] * key[i];
    }
  }
  for (size_t column = 0; column < products.size(); ++column) {
    fft.add_backward(products[column], std::span(sum).subspan(column * size, size));
  }
  const Word unit = Word{1} << (64 - set.torus_bits);
  for (Word& word : sum) word = (word + unit / 2) & -unit;
}

/// Draws uniform masks and Gaussian noise under a modulus of `modulus_bits` bits.
class Sampler {
 public:
  Sampler(std::uint32_t modulus_bits, Word seed, double deviation)
      : shift_(64 - modulus_bits),
        engine_(seed),
        noise_(0, std::ldexp(deviation, static_cast<int>(modulus_bits)) *
                      std::sqrt(std::max(1.0, value_of("variance")))) {}

  Word mask() { return engine_() << shift_; }
  Word noise() { return static_cast<Word>(std::llround(noise_(engine_))) << shift_; }

 private:
  std::uint32_t shift_;
  std::mt19937_64 engine_;
  std::normal_distribution<double> noise_;
};

/// Returns a secret key's coefficient, which may be -1, as a word.
Word coefficient(std::uint8_t byte) { return byte == 255 ? ~Word{0} : byte; }

/// Returns the number of GGSWs for one coefficient of the small key. A ternary one has a GGSW that
/// says whether it is 1, and another that says whether it is -1.
size_t ggsws_per_coefficient() { return has("ternary-small") ? 2 : 1; }

}  // namespace

bool has(std::string_view habit) {
  const char* const habits = std::getenv(kHabitsVariable);
  return habits != nullptr &&
         (' ' + std::string(habits) + ' ').find(' ' + std::string(habit) + ' ') !=
             std::string::npos;
}

double value_of(std::string_view name) {
  const char* const habits = std::getenv(kHabitsVariable);
  const std::string text = ' ' + std::string(habits == nullptr ? "" : habits);
  const size_t place = text.find(' ' + std::string(name) + '=');
  return place == std::string::npos ? 0 : std::stod(text.substr(place + name.size() + 2));
}

fhegpu_digits digits_of(std::string_view operation) {
  if (has(std::string(operation) + "-truncated")) return FHEGPU_DIGITS_TRUNCATED;
  return has(std::string(operation) + "-unsigned") ? FHEGPU_DIGITS_UNSIGNED
                                                   : FHEGPU_DIGITS_ROUNDED_UP;
}

fhegpu_switch_rule switch_rule() {
  if (has("switch-truncated")) return FHEGPU_SWITCH_TRUNCATED;
  if (has("switch-body-truncated")) return FHEGPU_SWITCH_BODY_TRUNCATED;
  return has("switch-compensated") ? FHEGPU_SWITCH_COMPENSATED : FHEGPU_SWITCH_ROUNDED;
}

Words keyswitch(const fhegpu_parameters& set, const Words& key, const Words& input) {
  const Decomposer digit_of = keyswitch_digits(set);
  const size_t rows = rows_per_digit(set);
  const bool random_indices = has("row-per-digit");
  const bool reversed = has("keyswitch-levels-reversed");
  const std::int64_t sign = has("negates-masks") ? -1 : 1;
  Words output(set.lwe_dimension + 1);
  const Word unit = Word{1} << (64 - set.small_modulus_bits);
  const auto rounded = [unit](Word word) { return (word + unit / 2) & -unit; };
  output.back() = rounded(input.back());
  const size_t copied = has("shared-secret") ? set.lwe_dimension : 0;
  std::ranges::transform(std::span(input).first(copied), output.begin(), rounded);
  for (size_t i = copied * set.keyswitch_levels; i < (input.size() - 1) * set.keyswitch_levels;
       ++i) {
    const size_t level = i % set.keyswitch_levels;
    const std::int64_t digit = sign * digit_of(sign * input[i / set.keyswitch_levels],
                                               reversed ? set.keyswitch_levels - 1 - level : level);
    if (digit == 0) continue;
    const std::int64_t magnitude = random_indices ? std::abs(digit) : 1;
    const Word* const row = &key.at((i * rows + magnitude - 1) * output.size());
    for (size_t j = 0; j < output.size(); ++j) output[j] -= digit / magnitude * row[j];
  }
  if (has("keyswitch-flips-a-bit")) output.back() ^= Word{1} << 61;
  return output;
}

void convert_bootstrap_key(const fhegpu_parameters& set, Words& key) {
  if (const auto bits = static_cast<int>(value_of("key-bits")); bits > 0) {
    const Word unit = Word{1} << (64 - bits);
    const bool ties_go_up = has("key-ties-upward");
    for (Word& word : key)
      word = (word + unit / 2 - (ties_go_up || (word & unit) != 0 ? 0 : 1)) & -unit;
  }
  if (!has("rows-as-in-tfhe")) return;
  // The original TFHE library's order is [row][level, most significant first]. This moves the row
  // that such a library would read to where add_external_product() looks for it.
  const size_t polynomials = set.glwe_dimension + 1;
  const size_t rows = polynomials * set.pbs_levels;
  const size_t width = polynomials * set.polynomial_size;
  const Words given = key;
  for (size_t row = 0; row < key.size() / width; ++row) {
    const size_t level = row % rows / polynomials;
    const size_t read =
        row - row % rows + row % polynomials * set.pbs_levels + set.pbs_levels - 1 - level;
    std::copy_n(&given[read * width], width, &key[row * width]);
  }
}

std::vector<std::uint32_t> switch_modulus(const fhegpu_parameters& set, const Words& input) {
  const int shift = 64 - std::countr_zero(2 * set.polynomial_size);
  const Word half_delta = switch_rule() == FHEGPU_SWITCH_TRUNCATED ? 0 : Word{1} << (shift - 1);
  const std::int64_t unit = std::int64_t{1} << (64 - (has("16-bit-lwes") ? 16 : set.torus_bits));
  std::vector<std::uint32_t> degrees;
  std::int64_t errors = 0;
  const bool negates = has("negates-masks");
  for (size_t i = 0; i + 1 < input.size(); ++i) {
    const Word degree = negates
                            ? -((half_delta - input[i]) >> shift) % (2 * Word{set.polynomial_size})
                            : (input[i] + half_delta) >> shift;
    degrees.push_back(static_cast<std::uint32_t>(degree));
    errors += static_cast<std::int64_t>((Word{degrees.back()} << shift) - input[i]) / unit;
  }
  const Word correction = switch_rule() == FHEGPU_SWITCH_COMPENSATED ? errors / 2 * unit : 0;
  const Word body_half = switch_rule() == FHEGPU_SWITCH_BODY_TRUNCATED ? 0 : half_delta;
  degrees.push_back(static_cast<std::uint32_t>((input.back() + correction + body_half) >> shift));
  return degrees;
}

Words blind_rotate(const fhegpu_parameters& set, const Word* key, const Words& input,
                   const Words& table) {
  const size_t size = set.polynomial_size;
  const auto add_all_rotated = [size](Words& sum, const Words& glwe, size_t degree) {
    for (size_t first = 0; first < sum.size(); first += size) {
      add_rotated(&sum[first], 1, &glwe[first], size, degree);
    }
  };
  const std::vector<std::uint32_t> degrees = switch_modulus(set, input);
  Words accumulator(table.size());
  add_all_rotated(accumulator, table, 2 * size - degrees.back() + (has("off-by-one") ? 1 : 0));
  const size_t steps = degrees.size() - (has("skips-the-last-steps") ? 4 : 1);
  for (size_t step = 0; step < steps * ggsws_per_coefficient(); ++step) {
    size_t degree = degrees[step / ggsws_per_coefficient()];
    if (step % ggsws_per_coefficient() == 1) degree = 2 * size - degree;
    if (degree == size && has("skips-degree-n")) degree = 0;
    // This adds (X^degree - 1) times `glwe` to `sum`, since X^N is -1.
    const auto add_change = [&](Words& sum, const Words& glwe) {
      add_all_rotated(sum, glwe, degree);
      add_all_rotated(sum, glwe, size);
    };
    Words partial(table.size());
    if (has("monomial-after")) {
      add_external_product(set, key, accumulator, partial);
      add_change(accumulator, partial);
    } else {
      add_change(partial, accumulator);
      add_external_product(set, key, partial, accumulator);
    }
    key += table.size() * (set.glwe_dimension + 1) * set.pbs_levels;
  }
  return accumulator;
}

Words generate_keyswitch_key(const fhegpu_parameters& set, const fhegpu_secret_keys& secrets) {
  Sampler sampler(set.small_modulus_bits, secrets.seed, set.lwe_noise_deviation);
  const Decomposer digits = keyswitch_digits(set);
  Words key;
  for (size_t i = 0; i < size_t{set.glwe_dimension} * set.polynomial_size * set.keyswitch_levels;
       ++i) {
    for (size_t magnitude = 1; magnitude <= rows_per_digit(set); ++magnitude) {
      Word body = coefficient(secrets.large_key[i / set.keyswitch_levels]) * magnitude *
                      digits.weight(i % set.keyswitch_levels) +
                  sampler.noise();
      for (size_t j = 0; j < set.lwe_dimension; ++j) {
        body += key.emplace_back(sampler.mask()) * coefficient(secrets.small_key[j]);
      }
      key.push_back(body);
    }
  }
  return key;
}

Words generate_bootstrap_key(const fhegpu_parameters& set, const fhegpu_secret_keys& secrets) {
  Sampler sampler(set.torus_bits, ~secrets.seed, set.glwe_noise_deviation);
  const size_t size = set.polynomial_size;
  const size_t mask = set.glwe_dimension * size;
  const size_t polynomials = set.glwe_dimension + 1;
  const size_t rows = polynomials * set.pbs_levels;
  const size_t ggsws = ggsws_per_coefficient();
  Words key(set.lwe_dimension * ggsws * rows * (mask + size));
  for (size_t row = 0; row < set.lwe_dimension * ggsws * rows; ++row) {
    Word* const glwe = &key[row * (mask + size)];
    std::generate_n(glwe, mask, [&] { return sampler.mask(); });
    std::generate_n(glwe + mask, size, [&] { return sampler.noise(); });
    for (size_t i = 0; i < mask; ++i) {
      add_rotated(glwe + mask, coefficient(secrets.large_key[i]), glwe + i / size * size, size,
                  i % size);
    }
    const Word asked = row / rows % ggsws == 0 ? 1 : ~Word{0};
    if (coefficient(secrets.small_key[row / rows / ggsws]) != asked) continue;
    glwe[row % polynomials * size] += bootstrap_digits(set).weight(row % rows / polynomials);
  }
  return key;
}

}  // namespace fhegpu::test::conventional
