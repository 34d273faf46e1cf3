// The bootstrap and the keybundles on the host's threads. host_rotation.hpp has the blind rotation,
// and this file its two kinds of arithmetic on the 64-bit torus, `fft` and `exact`.

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/bootstrap/bootstrap.hpp"
#include "kernels/bootstrap/host_rotation.hpp"
#include "kernels/fft/precision.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

/// The arithmetic of the `fft` variant, in which a key's word is a single, inexact limb.
/// `AccumulatorWord` is u64, or u32 for an accumulator that keeps only the top half of each word.
template <class AccumulatorWord>
class FftArithmetic {
 public:
  using Word = AccumulatorWord;

  explicit FftArithmetic(Gadget gadget) : digits_(gadget, 0), levels_(gadget.levels) {}

  /// Decomposes each word's magnitude, and gives the digits its sign. Ties then have no bias, and
  /// the digits no mean. A mean would gather their spectrum, and so the FFT's error, at the lowest
  /// frequencies, which a binary secret key amplifies most.
  FHEGPU_INLINE void decompose(const Word (&words)[kRun], Runs digits) const {
    for (int level = 0; level < levels_; ++level) {
      double* const run = digits[level];
      for (size_t i = 0; i < kRun; ++i) {
        const Word sign = -(words[i] >> (kWordBits - 1));
        const i32 digit = digits_.digit(digits_.pack((words[i] ^ sign) - sign), level);
        run[i] = (digit ^ static_cast<i32>(sign)) - static_cast<i32>(sign);
      }
    }
  }

  FHEGPU_INLINE static void add_products(Runs products, Word* words) {
    // A 64-bit word gets 51 bits of a product's fraction of a turn. That is all that a product of
    // two turns or more has, and the FFT's error is larger than the rest of any other.
    constexpr int kBits = std::min(kWordBits, 51);
    constexpr auto kScale = static_cast<double>(u64{1} << kBits);
    const double* const run = products[0];
    for (size_t i = 0; i < kRun; ++i) {
      const double fraction = signed_fraction(run[i] / kTorusScale);
      words[i] += static_cast<Word>(nearest_small_integer(fraction * kScale))
                  << (kWordBits - kBits);
    }
  }

 private:
  static constexpr int kWordBits = 8 * sizeof(Word);

  PackedDigits<Word, Word> digits_;
  int levels_;
};

/// The arithmetic of the `exact` variant, whose digits break ties as the reference does, and whose
/// products with each limb round to the right integers. fft::key_limbs() keeps the FFT's error far
/// below 1, which puts the digits and those products below 2^51.
struct ExactArithmetic {
  using Word = u64;

  Gadget gadget;
  Limbs limbs;

  FHEGPU_INLINE void decompose(const u64 (&words)[kRun], Runs digits) const {
    BalancedDigits rests[kRun];
    for (size_t i = 0; i < kRun; ++i) rests[i] = {words[i], gadget};
    for (int level = 0; level < gadget.levels; ++level) {
      double* const run = digits[level];
      for (size_t i = 0; i < kRun; ++i) {
        run[i] = small_integer_to_double(rests[i].next(gadget.base_log));
      }
    }
  }

  FHEGPU_INLINE void add_products(Runs products, u64* words) const {
    for (u32 limb = 0; limb < limbs.count; ++limb) {
      const double* const run = products[limb];
      for (size_t i = 0; i < kRun; ++i) {
        words[i] += static_cast<u64>(nearest_small_integer(run[i])) << (limbs.bits * limb);
      }
    }
  }
};

/// Writes the LWE of one coefficient of a GLWE.
void extract_sample(const BootstrapShape& shape, InputWords glwe, u32 coefficient,
                    OutputWords lwe) {
  for (u32 i = 0; i <= shape.large_dimension(); ++i) {
    lwe.store(i,
              extracted_word(glwe, shape.polynomial_size, shape.large_dimension(), coefficient, i));
  }
}

void copy_words(InputWords source, u32 count, OutputWords target) {
  for (u32 i = 0; i < count; ++i) target.store(i, source[i]);
}

void bootstrap_batch(Threads threads, const BootstrapShape& shape, const BootstrapKey& key,
                     const BootstrapInputs& inputs, size_t count, const BootstrapOutputs& outputs) {
  const auto rotate_with = [&]<class Arithmetic>(const Arithmetic& arithmetic) {
    using Word = typename Arithmetic::Word;
    constexpr auto kWidth = static_cast<WordWidth>(sizeof(Word));
    const auto read_table = [&](size_t c, Word* glwe) {
      copy_words(inputs.tables[c], shape.glwe_words(), {glwe, kWidth});
    };
    const auto write_output = [&](size_t c, const Word* glwe) {
      if (outputs.extract) return extract_sample(shape, {glwe, kWidth}, 0, outputs.rows[c]);
      copy_words({glwe, kWidth}, shape.glwe_words(), outputs.rows[c]);
    };
    HostRotations<Arithmetic>{arithmetic,         shape,      key,         inputs.modulus_switch,
                              inputs.ciphertexts, read_table, write_output}
        .run(threads, count);
  };
  if (key.ggsws.limbs.exact()) return rotate_with(ExactArithmetic{shape.pbs, key.ggsws.limbs});
  // On the 32-bit torus, the top half is the whole word. PackedDigits needs a bit to round by.
  const bool half_words = shape.word_width() == WordWidth::k32 ? shape.pbs.bits() < 32
                                                               : fft::has_one_narrow_digit(shape);
  if (half_words) return rotate_with(FftArithmetic<u32>(shape.pbs));
  rotate_with(FftArithmetic<u64>(shape.pbs));
}

/// Switches the inputs' modulus, and calls write(step, the degrees of its terms, its GGSW's index
/// in the output) for every keybundle. The threads divide the steps among them.
template <class Write>
void for_each_keybundle(Threads threads, const BootstrapShape& shape, LweInputs inputs,
                        size_t count, Write write) {
  std::vector<u32> values(count * Degrees::per_ciphertext(shape));
  const Degrees degrees(values.data(), shape);
  switch_modulus_on_host(shape, {}, inputs, count, degrees);
  threads.for_each(shape.steps(), [&](size_t index) {
    const auto step = static_cast<u32>(index);
    for (size_t c = 0; c < count; ++c) {
      write(step, degrees.of_step(c, step), c * shape.steps() + step);
    }
  });
}

/// Writes exact keybundles from a key of coefficients.
void keybundles(Threads threads, const u64* key, LweInputs inputs, size_t count,
                const CoefficientGgsws<u64>& bundles) {
  const BootstrapShape& shape = bundles.shape;
  const CoefficientGgsws<const u64> ggsws{key, shape};
  const auto write = [&](u32 step, const u32* degrees, size_t bundle) {
    vectorized(threads.instructions, [&](auto) {
      for (u32 polynomial = 0; polynomial < shape.rows() * shape.glwe_size; ++polynomial) {
        u64* const words = bundles.at(bundle, polynomial);
        std::fill_n(words, shape.polynomial_size, 0);
        for (u32 term = 0; term < shape.terms(); ++term) {
          add_rotated(words, ggsws.at(step * shape.terms() + term, polynomial),
                      shape.polynomial_size, degrees[term]);
        }
      }
    });
  };
  for_each_keybundle(threads, shape, inputs, count, write);
}

/// Forms keybundles from a key of spectra with the bootstrap's own external product: a row of a
/// keybundle is its product with digits that are 1 in that row and 0 in the others.
void keybundles(Threads threads, const BootstrapKey& key, LweInputs inputs, size_t count,
                const CoefficientGgsws<u64>& bundles) {
  const BootstrapShape& shape = bundles.shape;
  const HostProduct product(shape, key, threads.instructions);
  const fft::HostFft fft(key.fourier, threads.instructions);
  const auto write = [&](u32 step, const u32* degrees, size_t bundle) {
    for (u32 row = 0; row < shape.rows(); ++row) {
      ProductSpectra spectra(key.ggsws);
      spectra.degrees = degrees;
      const std::span<fft::Square> one = spectra.digits()[row];
      for (fft::Square& square : one) std::ranges::fill(square.parts[0], 1);
      product.multiply(step, {&spectra, 1});
      for (u32 column = 0; column < shape.glwe_size; ++column) {
        fft.transform(fft::Direction::kInverse, spectra.products()[column]);
        u64* const words = bundles.at(bundle, row * shape.glwe_size + column);
        for (u32 i = 0; i < shape.polynomial_size; ++i) {
          words[i] = scaled_to_word(*fft::coefficient(spectra.products()[column], i));
        }
      }
    }
  };
  for_each_keybundle(threads, shape, inputs, count, write);
}

/// The bootstrap's Implementation for a host context.
class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] std::vector<const char*> variants() const override { return {"fft", "exact"}; }

  [[nodiscard]] KeyForm key_form(const BootstrapShape& shape,
                                 const Variant& variant) const override {
    return {fft::key_limbs(shape, variant.arithmetic == Arithmetic::kExact)};
  }

  [[nodiscard]] KeyForm fft_key_form(const BootstrapShape& /*shape*/) const override { return {}; }

  [[nodiscard]] size_t transform_scratch_bytes(const FourierGgsws& /*key*/,
                                               size_t /*count*/) const override {
    return 0;
  }

  void transform_key(const CoefficientGgsws<const u64>& source, size_t count,
                     const BootstrapKey& target, const fft::FixedTwiddle* twiddles,
                     Scratch /*scratch*/) const override {
    const Limbs limbs = target.ggsws.limbs;
    if (!limbs.exact()) return fft::to_fourier(threads_, source, count, target.ggsws, twiddles);
    fft::limbs_to_fourier(threads_, count, {target.ggsws, source.shape.terms()}, target.fourier,
                          [&](size_t index, u32 limb) {
                            return static_cast<double>(limbs.limb(source.words[index], limb));
                          });
  }

  [[nodiscard]] PlannedBootstrap plan(const BootstrapShape& shape, size_t count,
                                      const Variant& variant) const override {
    const auto run = [=, threads = threads_](const BootstrapKey& key, const BootstrapInputs& inputs,
                                             const BootstrapOutputs& outputs, Scratch, void*) {
      bootstrap_batch(threads, shape, key, inputs, count, outputs);
    };
    return {variant.arithmetic == Arithmetic::kExact ? "exact" : "fft", 0, run};
  }

  [[nodiscard]] PlannedExtraction plan_extraction(const BootstrapShape& shape, size_t count,
                                                  Extraction extraction) const override {
    const auto run = [=, threads = threads_](GlweInputs accumulators, LweOutputs outputs, Scratch,
                                             void*) {
      threads.for_each(extraction.functions * count, [&](size_t row) {
        const auto coefficient = static_cast<u32>(row / count * extraction.stride);
        extract_sample(shape, accumulators[row % count], coefficient, outputs[row]);
      });
    };
    return {kHostVariant, 0, run};
  }

  [[nodiscard]] PlannedKeybundle plan_keybundle(const BootstrapShape& shape,
                                                size_t count) const override {
    return keybundle_from<const u64*>(shape, count);
  }

  [[nodiscard]] PlannedModulusSwitch plan_modulus_switch(const BootstrapShape& shape,
                                                         ModulusSwitch kind,
                                                         size_t count) const override {
    return {kHostVariant, 0, [=](LweInputs inputs, const Degrees& degrees, Scratch, void*) {
              switch_modulus_on_host(shape, kind, inputs, count, degrees);
            }};
  }

  [[nodiscard]] PlannedFourierKeybundle plan_fourier_keybundle(const BootstrapShape& shape,
                                                               size_t count) const override {
    return keybundle_from<BootstrapKey>(shape, count);
  }

 private:
  /// Plans the overload of keybundles() whose key has the type `KeyView`.
  template <class KeyView>
  [[nodiscard]] Planned<KeyView, LweInputs, u64*> keybundle_from(const BootstrapShape& shape,
                                                                 size_t count) const {
    return {kHostVariant, 0,
            [=, threads = threads_](const KeyView& key, LweInputs inputs, u64* bundles, Scratch,
                                    void*) {
              keybundles(threads, key, inputs, count, {bundles, shape});
            }};
  }

  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

void switch_modulus_on_host(const BootstrapShape& shape, ModulusSwitch kind, LweInputs inputs,
                            size_t count, const Degrees& degrees) {
  const int bits = shape.degree_bits();
  for (size_t c = 0; c < count; ++c) {
    const InputWords input = inputs[c];
    for (u32 step = 0; step < shape.steps(); ++step) {
      for (u32 term = 0; term < shape.terms(); ++term) {
        degrees.of_step(c, step)[term] =
            term_degree(input + step * shape.grouping_factor, shape.grouping_factor, term, bits);
      }
    }
    u64 body = input[shape.lwe_dimension];
    if (kind.centered) {
      Centering sum;
      for (u32 i = 0; i < shape.lwe_dimension; ++i) {
        sum = sum + Centering::of(input[i], bits, kind.word_bits);
      }
      body += sum.correction(bits, kind.word_bits);
    }
    degrees.of_body(c) = static_cast<u32>(round_to_bits(body, bits));
  }
}

}  // namespace fhegpu::kernels::bootstrap
