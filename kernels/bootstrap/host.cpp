// The bootstrap and the keybundles on the host's threads. A thread runs a few whole bootstraps by
// itself, with the same phases and products as the general GPU kernels (general/).

#include "kernels/bootstrap/host.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/bootstrap/bootstrap.hpp"
#include "kernels/bootstrap/general/phases.hpp"
#include "kernels/bootstrap/general/slot_product.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/core/vectorized.hpp"
#include "kernels/fft/host.hpp"
#include "kernels/fft/precision.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

using State = RotationState<fft::LinearOrder>;

/// The most ciphertexts that a thread rotates together. A key is larger than the caches, so it is
/// read from memory once for all of them.
constexpr size_t kMostTogether = 8;

/// The arrays that a thread's blind rotations work in. Each has its own accumulator, and they take
/// turns with the spectra.
struct RotationArrays {
  RotationArrays(const Footprint& sizes, size_t count)
      : accumulators(count, std::vector<State::Cell>(sizes.accumulator)),
        digits(sizes.digits),
        products(sizes.products) {}

  std::vector<std::vector<State::Cell>> accumulators;
  std::vector<Complex> digits;
  std::vector<Complex> products;
};

/// Runs Rotations of one ciphertext each, all through one step before the next. start_step() and
/// finish_step() do the top pass of each FFT, and transform() the rest.
FHEGPU_VECTORIZED void rotate_together(std::span<const Rotation> rotations,
                                       RotationArrays& arrays) {
  const fft::FourierTables& fourier = rotations[0].fourier;
  const int log_below_top = fourier.log_slots() - fft::kTopBits;
  const auto state_of = [&](size_t c) {
    return State{.log_slots = fourier.log_slots(),
                 .first = 0,
                 .count = 1,
                 .accumulators = {arrays.accumulators[c].data()},
                 .digits = {arrays.digits.data()},
                 .products = {arrays.products.data()}};
  };

  for (size_t c = 0; c < rotations.size(); ++c) state_of(c).load(rotations[c], OneThread::share());
  for (u32 step = 0; step < rotations[0].shape.steps(); ++step) {
    for (size_t c = 0; c < rotations.size(); ++c) {
      start_step(rotations[c], state_of(c), step, OneThread{});
      fft::transform(fft::Direction::kForward, arrays.digits, log_below_top, fourier);
      multiply_slots(rotations[c], step, arrays.digits.data(), arrays.products.data());
      fft::transform(fft::Direction::kInverse, arrays.products, log_below_top, fourier);
      finish_step(rotations[c], state_of(c), OneThread{});
    }
  }
  for (size_t c = 0; c < rotations.size(); ++c) state_of(c).store(rotations[c], OneThread::share());
}

void bootstrap_batch(Threads threads, const BootstrapShape& shape, const BootstrapKey& key,
                     const BootstrapInputs& inputs, size_t count, const BootstrapOutputs& outputs) {
  // Every thread gets the same number of runs, and their lengths differ by at most one.
  const auto thread_count = static_cast<size_t>(threads.count);
  const size_t runs = std::min(count, thread_count * ceil_div(count, thread_count * kMostTogether));
  threads.for_each(runs, [&](size_t run) {
    const size_t first = run * count / runs;
    const size_t end = (run + 1) * count / runs;
    std::vector<u32> degrees((end - first) * Degrees::per_ciphertext(shape));
    std::vector<Rotation> rotations;
    rotations.reserve(end - first);
    for (size_t c = first; c < end; ++c) {
      rotations.push_back(
          {.shape = shape,
           .count = 1,
           .degrees = {&degrees[(c - first) * Degrees::per_ciphertext(shape)], shape},
           .tables = inputs.tables.from(c),
           .outputs = outputs.rows.from(c),
           .extract = outputs.extract,
           .key = key.ggsws,
           .ggsws_per_ciphertext = 0,
           .fourier = key.fourier});
      switch_modulus_on_host(shape, inputs.modulus_switch, inputs.ciphertexts.from(c), 1,
                             rotations.back().degrees);
    }
    RotationArrays arrays(Footprint(shape, key.ggsws.limbs), rotations.size());
    rotate_together(rotations, arrays);
  });
}

/// Returns one spectrum of a step's keybundle, summed from the step's `Terms` GGSWs.
template <int Terms>
std::vector<Complex> bundle_spectrum(const BootstrapKey& key, const u32* degrees, u32 step, u32 row,
                                     u32 column) {
  const FourierGgsws& ggsws = key.ggsws;
  std::vector<Complex> spectrum(ggsws.slots);
  for (u32 slot = 0; slot < ggsws.slots; ++slot) {
    Complex terms[Terms];
    for (int term = 0; term < Terms; ++term) {
      terms[term] = ggsws.spectrum(step * Terms + term, row, column)[ggsws.position(slot)];
    }
    spectrum[slot] = Monomials<Terms>(key.fourier, degrees, slot).bundle(terms);
  }
  return spectrum;
}

/// Switches the inputs' modulus, and calls write(the step's degrees, step, polynomial, its words)
/// for every polynomial of every keybundle. The threads divide the steps among them.
template <class Write>
void for_each_polynomial(Threads threads, LweInputs inputs, size_t count,
                         const CoefficientGgsws<u64>& bundles, Write write) {
  const BootstrapShape& shape = bundles.shape;
  std::vector<u32> values(count * Degrees::per_ciphertext(shape));
  const Degrees degrees(values.data(), shape);
  switch_modulus_on_host(shape, {}, inputs, count, degrees);
  threads.for_each(shape.steps(), [&](size_t index) {
    const auto step = static_cast<u32>(index);
    for (u32 polynomial = 0; polynomial < shape.rows() * shape.glwe_size; ++polynomial) {
      for (size_t c = 0; c < count; ++c) {
        write(degrees.of_step(c, step), step, polynomial,
              bundles.at(c * shape.steps() + step, polynomial));
      }
    }
  });
}

/// Writes exact keybundles from a key of coefficients.
void keybundles(Threads threads, const u64* key, LweInputs inputs, size_t count,
                const CoefficientGgsws<u64>& bundles) {
  const CoefficientGgsws<const u64> ggsws{key, bundles.shape};
  const u32 size = bundles.shape.polynomial_size;
  const u32 terms = bundles.shape.terms();
  const auto write = [&](const u32* degrees, u32 step, u32 polynomial, u64* words) {
    std::fill_n(words, size, 0);
    for (u32 term = 0; term < terms; ++term) {
      const u64* const source = ggsws.at(step * terms + term, polynomial);
      const u32 degree = degrees[term];
      for (u32 i = 0; i < size; ++i) words[i] += negacyclic_at(source, size, i - degree);
    }
  };
  for_each_polynomial(threads, inputs, count, bundles, write);
}

/// Forms keybundles from a key of spectra, as a bootstrap does, and transforms them back.
void keybundles(Threads threads, const BootstrapKey& key, LweInputs inputs, size_t count,
                const CoefficientGgsws<u64>& bundles) {
  const BootstrapShape& shape = bundles.shape;
  const auto write = [&](const u32* degrees, u32 step, u32 polynomial, u64* words) {
    std::vector<Complex> values = with_terms(shape.terms(), [&](auto terms) {
      return bundle_spectrum<terms>(key, degrees, step, polynomial / shape.glwe_size,
                                    polynomial % shape.glwe_size);
    });
    fft::transform(fft::Direction::kInverse, values, key.fourier.log_slots(), key.fourier);
    for (u32 i = 0; i < shape.slots(); ++i) {
      words[i] = scaled_to_word(values[i].re);
      words[i + shape.slots()] = scaled_to_word(values[i].im);
    }
  };
  for_each_polynomial(threads, inputs, count, bundles, write);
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
    fft::to_fourier(threads_, source, count, target.ggsws, twiddles);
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
        for (u32 i = 0; i <= shape.large_dimension(); ++i) {
          outputs[row].store(i, extracted_word(accumulators[row % count], shape.polynomial_size,
                                               shape.large_dimension(), coefficient, i));
        }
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
