#pragma once

// The negacyclic FFT on the host's vector instructions, from the same butterflies as on a GPU, and
// the order in which the host keeps polynomials and spectra for it. transform.hpp is the
// counterpart for a GPU's memory.

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/core/ggsws.hpp"
#include "kernels/fft/fourier_tables.hpp"
#include "kernels/fft/precise_fft.hpp"
#include "kernels/runtime/vectorized.hpp"

namespace fhegpu::kernels::fft {

/// 64 consecutive cells of a polynomial or slots of a spectrum, as a matrix of 8 x 8. The real and
/// the imaginary parts lie apart, so that a vector holds the same part of neighbouring values and
/// complex arithmetic needs no shuffles. The order is the same for every width of vector.
///
/// Cell j lies at position j, so parts[0] and parts[1] are each 64 consecutive coefficients. The
/// FFT transposes the matrix, so slot s lies at position transposed(s).
struct alignas(64) Square {
  static constexpr u32 kSide = 8;
  static constexpr u32 kSize = kSide * kSide;

  double parts[2][kSize];

  /// Returns the values from `position` on, which is a multiple of their number. `Real` is a double
  /// or a vector.
  template <class Real>
  [[nodiscard]] FHEGPU_INLINE ComplexOf<Real> load(u32 position) const {
    return {*reinterpret_cast<const Real*>(&parts[0][position]),
            *reinterpret_cast<const Real*>(&parts[1][position])};
  }

  template <class Real>
  FHEGPU_INLINE void store(u32 position, ComplexOf<Real> values) {
    *reinterpret_cast<Real*>(&parts[0][position]) = values.re;
    *reinterpret_cast<Real*>(&parts[1][position]) = values.im;
  }
};

/// Returns the address of coefficient `index` of a polynomial of squares. The coefficients up to
/// the next multiple of 64 follow it.
FHEGPU_INLINE double* coefficient(std::span<Square> polynomial, u32 index) {
  const auto cells = static_cast<u32>(polynomial.size() * Square::kSize);
  return &polynomial[(index & (cells - 1)) / Square::kSize]
              .parts[index < cells ? 0 : 1][index % Square::kSize];
}

/// A view of evenly spaced polynomials, which the FFT turns into spectra and back in place.
struct Polynomials {
  Square* first;
  size_t size;    ///< The squares of one polynomial.
  size_t stride;  ///< The squares from one polynomial to the next.

  FHEGPU_INLINE std::span<Square> operator[](size_t index) const {
    return {first + index * stride, size};
  }
};

/// A view of a bootstrap key in the host's order, [step][square][column][limb][row][term], in which
/// a blind rotation reads it from its start to its end. `key` must start at a step's first GGSW.
struct SquareGgsws {
  FourierGgsws key;
  u32 terms;  ///< The GGSWs of a step.

  [[nodiscard]] FHEGPU_INLINE u32 squares() const { return key.slots / Square::kSize; }

  /// Returns one square of every spectrum of a step, as [column][limb][row][term].
  [[nodiscard]] FHEGPU_INLINE Square* at(size_t step, u32 square) const {
    return reinterpret_cast<Square*>(key.values) +
           (step * squares() + square) * key.spectra() * terms;
  }

  /// Writes spectrum `number`, counted as [ggsw][row][column][limb]. That is the order in which the
  /// spectra come out when a CoefficientGgsws is transformed.
  void store(size_t number, std::span<const Square> spectrum) const;
};

/// Asks the caches for a range of memory, a few lines at a time. A step of a blind rotation reads
/// its part of the key once, and reading it from memory takes about as long as the step's FFTs. So
/// the FFTs fetch it as they go, and the two times overlap.
class Prefetcher {
 public:
  /// Fetches nothing.
  Prefetcher() = default;

  /// Spreads the start of `squares`, as much as a cache can keep, evenly over `calls` calls of
  /// advance(). The processor's own prefetcher finds the rest when it is read.
  Prefetcher(std::span<const Square> squares, size_t calls)
      : next_(reinterpret_cast<const char*>(squares.data())),
        end_(next_ + std::min(squares.size_bytes(), kMostBytes)),
        bytes_per_call_(ceil_div((end_ - next_) / kLineBytes, calls) * kLineBytes) {}

  FHEGPU_INLINE void advance() {
    const char* const stop = next_ + std::min<size_t>(bytes_per_call_, end_ - next_);
    for (; next_ < stop; next_ += kLineBytes) __builtin_prefetch(next_);
  }

 private:
  static constexpr size_t kLineBytes = 64;
  /// This is half of a small L2 cache.
  static constexpr size_t kMostBytes = size_t{256} << 10;

  const char* next_ = nullptr;
  const char* end_ = nullptr;
  size_t bytes_per_call_ = 0;
};

/// The FFT of one polynomial size, on the calling thread.
class HostFft {
 public:
  HostFft(const FourierTables& tables, InstructionSet instructions)
      : tables_(tables), instructions_(instructions) {}

  /// Turns a polynomial into its spectrum or back, in place. The inverse leaves a factor of N/2.
  void transform(Direction way, std::span<Square> values, Prefetcher& prefetcher) const;
  void transform(Direction way, std::span<Square> values) const;

  /// Returns how often one transform() advances its prefetcher.
  [[nodiscard]] size_t advances() const;

 private:
  FourierTables tables_;
  InstructionSet instructions_;
};

/// Transforms `count` GGSWs of a key, which are whole steps, to spectra in the order of
/// SquareGgsws, with an FFT in doubles. That is precise enough for a key that is cut into limbs,
/// since their bounds (precision.hpp) allow for it. limb_of(index, limb) returns one limb of the
/// key's word number `index`.
template <class LimbOf>
void limbs_to_fourier(Threads threads, size_t count, const SquareGgsws& target,
                      const FourierTables& tables, const LimbOf& limb_of) {
  const HostFft fft(tables, threads.instructions);
  const u32 size = 2 * target.key.slots;
  const u32 limbs = target.key.limbs.count;
  // Scaling the key cancels the factor of N / 2 that the inverse FFT leaves in each product.
  const double scale = 2.0 / size;
  threads.for_each(count * target.key.spectra(), [&](size_t number) {
    std::vector<Square> values(target.squares());
    const auto limb = static_cast<u32>(number % limbs);
    for (u32 first = 0; first < size; first += Square::kSize) {
      double* const run = coefficient(values, first);
      const size_t index = number / limbs * size + first;
      for (u32 i = 0; i < Square::kSize; ++i) run[i] = scale * limb_of(index + i, limb);
    }
    fft.transform(Direction::kForward, values);
    target.store(number, values);
  });
}

/// Does what limbs_to_fourier() does for a key whose words are a single, inexact limb. The error of
/// its transform would be noise in every bootstrap, so it works in the fixed point of
/// precise_fft.hpp. `twiddles` is FixedTwiddle::table().
void to_fourier(Threads threads, const CoefficientGgsws<const u64>& source, size_t count,
                const FourierGgsws& target, const FixedTwiddle* twiddles);

}  // namespace fhegpu::kernels::fft
