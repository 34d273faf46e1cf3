#pragma once

// The blind rotation on the host's threads, for the bootstrap (host.cpp) and the squash
// (squash/host.cpp). A thread takes a few whole ciphertexts, and runs each step on all of them:
//
//     digits    = FFT(gadget decomposition of ACC * X^d - ACC)       or of ACC, if multi-bit
//     products  = digits x the step's GGSW or keybundle               host_product.hpp
//     ACC      += inverse FFT(products), rounded to words             or ACC = that, if multi-bit
//
// Every ciphertext goes through the same instructions, so its words do not depend on the batch, on
// its place in it, or on the number of threads.
//
// The template parameter `Arithmetic` says how words become doubles and back. It works on a "run",
// which is kRun consecutive coefficients of a polynomial, in plain loops that the compiler
// vectorizes. It has these members:
//
//     Word                                              the type of the accumulator's words
//     decompose(const Word (&)[kRun], Runs digits)      writes the digits of level l to digits[l]
//     add_products(Runs products, Word* words)          adds products[m], for each limb m

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "kernels/bootstrap/host_product.hpp"

namespace fhegpu::kernels::bootstrap {

/// Runs the modulus switch: it writes the degrees of `count` small LWEs.
void switch_modulus_on_host(const BootstrapShape& shape, ModulusSwitch kind, LweInputs inputs,
                            size_t count, const Degrees& degrees);

inline constexpr u32 kRun = fft::Square::kSize;

/// The same run of several evenly spaced polynomials of doubles.
class Runs {
 public:
  /// Views the run from coefficient `index` on, in polynomials `first`, `first + stride` and so on.
  FHEGPU_INLINE Runs(fft::Polynomials polynomials, u32 first, u32 stride, u32 index)
      : first_(reinterpret_cast<std::byte*>(fft::coefficient(polynomials[first], index))),
        stride_(stride * polynomials.stride * sizeof(fft::Square)) {}

  FHEGPU_INLINE double* operator[](size_t i) const {
    return reinterpret_cast<double*>(first_ + i * stride_);
  }

 private:
  std::byte* first_;
  size_t stride_;  ///< In bytes.
};

/// One ciphertext's accumulator ACC. Each polynomial is followed by its first run, negated, as the
/// negacyclic coefficients N and up. Any run of a rotated polynomial thus lies in one piece.
template <class Arithmetic>
class HostAccumulator {
 public:
  using Word = typename Arithmetic::Word;

  /// Starts as table * X^-degree.
  HostAccumulator(const BootstrapShape& shape, const Word* table, u32 degree)
      : shape_(shape), runs_(shape.glwe_size * (shape.polynomial_size / kRun + 1)) {
    const u32 size = shape.polynomial_size;
    for (u32 p = 0; p < shape.glwe_size; ++p) {
      for (u32 i = 0; i < size + kRun; ++i) {
        polynomial(p)[i] = negacyclic_at(table + p * size, size, i + degree);
      }
    }
  }

  /// Writes the digits of polynomial p of the GLWE that a step multiplies. A multi-bit step ignores
  /// `degree`.
  FHEGPU_INLINE void decompose(const Arithmetic arithmetic, u32 p, u32 degree,
                               fft::Polynomials digits) {
    const u32 size = shape_.polynomial_size;
    for (u32 first = 0; first < size; first += kRun) {
      const Word* const own = polynomial(p) + first;
      const Word* const rotated = polynomial(p) + ((first - degree) & (size - 1));
      Word words[kRun];
      if (shape_.multi_bit()) {
        for (u32 i = 0; i < kRun; ++i) words[i] = own[i];
      } else if (((first - degree) & size) == 0) {
        for (u32 i = 0; i < kRun; ++i) words[i] = rotated[i] - own[i];
      } else {
        for (u32 i = 0; i < kRun; ++i) words[i] = -rotated[i] - own[i];
      }
      arithmetic.decompose(words, Runs(digits, p, shape_.glwe_size, first));
    }
  }

  /// Ends a step for polynomial p, from its products with each of `limbs` limbs of the key.
  FHEGPU_INLINE void update(const Arithmetic arithmetic, u32 p, u32 limbs,
                            fft::Polynomials products) {
    const u32 size = shape_.polynomial_size;
    Word* const words = polynomial(p);
    if (shape_.multi_bit()) std::fill_n(words, size, Word{});
    for (u32 first = 0; first < size; first += kRun) {
      arithmetic.add_products(Runs(products, p * limbs, 1, first), words + first);
    }
    Word* const beyond = words + size;
    for (u32 i = 0; i < kRun; ++i) beyond[i] = -words[i];
  }

  void copy_to(Word* glwe) {
    for (u32 p = 0; p < shape_.glwe_size; ++p) {
      glwe = std::copy_n(polynomial(p), shape_.polynomial_size, glwe);
    }
  }

 private:
  /// A run starts at a cache line, so that no vector of it straddles two.
  struct alignas(64) Run {
    Word words[kRun];
  };

  FHEGPU_INLINE Word* polynomial(u32 p) {
    return reinterpret_cast<Word*>(runs_.data()) + p * (shape_.polynomial_size + kRun);
  }

  BootstrapShape shape_;
  std::vector<Run> runs_;
};

/// A batch of blind rotations, with all that they read and write.
template <class Arithmetic>
struct HostRotations {
  using Word = typename Arithmetic::Word;

  Arithmetic arithmetic;
  BootstrapShape shape;
  BootstrapKey key;
  ModulusSwitch modulus_switch;
  LweInputs inputs;
  /// Writes the GLWE that a ciphertext rotates.
  std::function<void(size_t ciphertext, Word* glwe)> read_table;
  /// Takes a ciphertext's last accumulator.
  std::function<void(size_t ciphertext, const Word* glwe)> write_output;

  void run(Threads threads, size_t count) const {
    // A key is larger than the caches, so a thread reads it from memory once for this many.
    constexpr size_t kMostTogether = 8;
    const HostProduct product(shape, key, threads.instructions);
    for_each_group(threads, count, kMostTogether, [&](size_t first, size_t size) {
      rotate_together(product, threads.instructions, first, size);
    });
  }

 private:
  using Accumulator = HostAccumulator<Arithmetic>;

  void rotate_together(const HostProduct& product, InstructionSet instructions, size_t first,
                       size_t count) const {
    std::vector<u32> degree_values(count * Degrees::per_ciphertext(shape));
    const Degrees degrees(degree_values.data(), shape);
    switch_modulus_on_host(shape, modulus_switch, inputs.from(first), count, degrees);
    std::vector<Word> glwe(shape.glwe_words());
    std::vector<Accumulator> accumulators;
    for (size_t c = 0; c < count; ++c) {
      read_table(first + c, glwe.data());
      accumulators.emplace_back(shape, glwe.data(), degrees.of_body(c));
    }

    // In a classic step, the ciphertexts take turns with one set of spectra, which stays in the
    // cache beside the GGSW. The terms of a multi-bit step are too large for that, so there each
    // ciphertext has spectra of its own, and all are multiplied at once.
    std::vector<ProductSpectra> spectra(shape.multi_bit() ? count : 1, ProductSpectra(key.ggsws));
    const fft::HostFft fft(key.fourier, instructions);
    const size_t advances = count * (key.ggsws.rows + key.ggsws.columns) * fft.advances();
    fft::Prefetcher next_step;
    for (u32 step = 0; step < shape.steps(); ++step) {
      for (size_t c = 0; c < count; c += spectra.size()) {
        for (size_t i = 0; i < spectra.size(); ++i) {
          spectra[i].degrees = degrees.of_step(c + i, step);
          start_step(accumulators[c + i], spectra[i], fft, instructions, next_step);
        }
        product.multiply(step, spectra);
        // The first product has brought this step's key into the cache. The FFTs from here to the
        // next step's first product fetch the key for that.
        if (c == 0 && step + 1 < shape.steps()) next_step = {product.key_of(step + 1), advances};
        for (size_t i = 0; i < spectra.size(); ++i) {
          finish_step(accumulators[c + i], spectra[i], fft, instructions, next_step);
        }
      }
    }

    for (size_t c = 0; c < count; ++c) {
      accumulators[c].copy_to(glwe.data());
      write_output(first + c, glwe.data());
    }
  }

  /// Turns an accumulator into the spectra of its digits. Here and in finish_step(), each
  /// polynomial is finished before the next, while it lies in the cache.
  void start_step(Accumulator& accumulator, ProductSpectra& spectra, const fft::HostFft& fft,
                  InstructionSet instructions, fft::Prefetcher& prefetcher) const {
    for (u32 p = 0; p < shape.glwe_size; ++p) {
      vectorized(instructions, [&](auto) {
        accumulator.decompose(arithmetic, p, spectra.degrees[0], spectra.digits());
      });
      for (u32 row = p; row < shape.rows(); row += shape.glwe_size) {
        fft.transform(fft::Direction::kForward, spectra.digits()[row], prefetcher);
      }
    }
  }

  /// Transforms the products back, and updates an accumulator from them.
  void finish_step(Accumulator& accumulator, ProductSpectra& spectra, const fft::HostFft& fft,
                   InstructionSet instructions, fft::Prefetcher& prefetcher) const {
    const u32 limbs = key.ggsws.limbs.count;
    for (u32 p = 0; p < shape.glwe_size; ++p) {
      for (u32 limb = 0; limb < limbs; ++limb) {
        fft.transform(fft::Direction::kInverse, spectra.products()[p * limbs + limb], prefetcher);
      }
      vectorized(instructions,
                 [&](auto) { accumulator.update(arithmetic, p, limbs, spectra.products()); });
    }
  }
};

/// Adds polynomial * X^degree to `sum`, modulo X^size + 1, for a degree below 2 * size. `Word` is
/// an unsigned integer.
template <class Word>
FHEGPU_INLINE void add_rotated(Word* sum, const Word* polynomial, u32 size, u32 degree) {
  // A word is negated by flipping its bits and adding 1, which `sign` does if it is all ones.
  const Word sign = degree < size ? 0 : ~Word{0};
  const size_t shift = degree & (size - 1);
  for (size_t i = 0; i < shift; ++i) sum[i] -= (polynomial[size - shift + i] ^ sign) - sign;
  for (size_t i = shift; i < size; ++i) sum[i] += (polynomial[i - shift] ^ sign) - sign;
}

}  // namespace fhegpu::kernels::bootstrap
