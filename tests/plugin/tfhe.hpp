#pragma once

// A plain TFHE, as a plugin's author might write it from fhegpu/plugin.h, with faults to switch on.

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "fhegpu/plugin.h"

namespace fhegpu::test::plugin {

using Word = std::uint64_t;
using Words = std::vector<Word>;
using Spectrum = std::vector<std::complex<double>>;

/// Products modulo X^N + 1 by a radix-2 FFT of N/2 points in doubles.
class Fft {
 public:
  explicit Fft(size_t polynomial_size);

  /// Of the words as signed integers.
  [[nodiscard]] Spectrum forward(std::span<const Word> polynomial) const;
  /// polynomial += the spectrum's words.
  void add_backward(Spectrum spectrum, std::span<Word> polynomial) const;

 private:
  void transform(Spectrum& values) const;

  Spectrum twists_;
  Spectrum roots_;
};

void keyswitch(const fhegpu_parameters& set, const Words& key, const Word* input, Word* output);

/// A degree for each GGSW of `steps` steps, then the body's.
std::vector<std::uint32_t> switch_modulus(const fhegpu_parameters& set, size_t steps,
                                          const Word* input);

class BootstrapKey {
 public:
  BootstrapKey(const fhegpu_parameters& parameters, Words words);

  /// `degrees` are those of the step's terms.
  [[nodiscard]] Words keybundle(size_t step, const std::uint32_t* degrees) const;
  [[nodiscard]] Words rotate(const Word* table, std::span<const std::uint32_t> degrees,
                             size_t first_step) const;

  const fhegpu_parameters set;
  const size_t terms;
  const size_t glwe_words;
  const size_t ggsw_words;

 private:
  [[nodiscard]] Words external_product(std::span<const Word> ggsw, const Words& glwe) const;

  Words words_;
  Fft fft_;
};

void extract(const fhegpu_parameters& set, const Words& glwe, Word* lwe);

}  // namespace fhegpu::test::plugin
