// cuRAND's two engines and its distributions, written out for the host so that a program can run
// without a GPU, and the C interface's functions for random numbers. In the templates, `Engine` is
// Philox or Mrg.

#include "kernels/rng/rng.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/api/plan.hpp"
#include "kernels/runtime/vectorized.hpp"

namespace fhegpu::kernels::rng {
namespace {

/// The values that one thread makes each time it has skipped ahead. The number is even, because
/// normal values come in pairs.
constexpr size_t kRun = 1 << 14;

/// The counter-based engine Philox4x32-10. Draws 4 c to 4 c + 3 are a block cipher of the counter
/// c, with the seed as its key, so skipping ahead costs nothing.
class Philox {
 public:
  /// Starts at value `first` of the request.
  Philox(const RngRequest& request, size_t first, InstructionSet instructions)
      : seed_(request.seed),
        doubles_(request.doubles),
        instructions_(instructions),
        position_(request.skipped_draws + first * (doubles_ ? 2 : 1)) {
    refill();
  }

  u32 bits() {
    const u32 draw = draws_[position_ % kDraws];
    if (++position_ % kDraws == 0) refill();
    return draw;
  }

  /// Returns the midpoint of one of 2^32 equal parts of the unit interval, or of 2^53 for doubles.
  double uniform() {
    const u64 low = bits();
    if (!doubles_) return (static_cast<double>(low) + 0.5) * 0x1p-32;
    // cuRAND makes 53 bits from two draws, which overlap in 11 bits.
    return static_cast<double>(low ^ u64{bits()} << 21) * 0x1p-53 + 0x1p-54;
  }

 private:
  /// The draws that are made at once, so that the cipher runs on vectors of counters.
  static constexpr u32 kDraws = 256;

  /// Makes the kDraws draws among which `position_` lies.
  void refill() {
    const u64 first_counter = position_ / kDraws * (kDraws / 4);
    vectorized(instructions_, [this, first_counter](auto) {
      for (u32 i = 0; i < kDraws / 4; ++i) {
        const std::array<u32, 4> block = cipher(first_counter + i);
        for (u32 j = 0; j < 4; ++j) draws_[4 * i + j] = block[j];
      }
    });
  }

  /// Returns the four draws of one counter. The constants are the algorithm's own: two by which the
  /// key's halves grow in each of the cipher's ten rounds, and two multipliers.
  [[nodiscard]] FHEGPU_INLINE std::array<u32, 4> cipher(u64 counter) const {
    std::array<u32, 4> x{static_cast<u32>(counter), static_cast<u32>(counter >> 32), 0, 0};
    FHEGPU_UNROLL
    for (u32 round = 0; round < 10; ++round) {
      const u32 low_key = static_cast<u32>(seed_) + round * 0x9e3779b9;
      const u32 high_key = static_cast<u32>(seed_ >> 32) + round * 0xbb67ae85;
      const u64 a = x[0] * u64{0xd2511f53};
      const u64 b = x[2] * u64{0xcd9e8d57};
      x = {static_cast<u32>(b >> 32) ^ x[1] ^ low_key, static_cast<u32>(b),
           static_cast<u32>(a >> 32) ^ x[3] ^ high_key, static_cast<u32>(a)};
    }
    return x;
  }

  u64 seed_;
  bool doubles_;
  InstructionSet instructions_;
  u64 position_;
  std::array<u32, kDraws> draws_{};
};

/// The sequence s[n + 3] = C0 s[n] + C1 s[n + 1] + C2 s[n + 2] modulo `Modulus`, a prime below
/// 2^32. A Triple is three consecutive terms, or a polynomial's coefficients from the constant up.
template <u64 Modulus, u64 C0, u64 C1, u64 C2>
class Recurrence {
 public:
  using Triple = std::array<u64, 3>;

  /// Starts `skipped` terms after the three in `start`. Term s[n + d] is the combination of s[n],
  /// s[n + 1] and s[n + 2] whose factors are the coefficients of X^d modulo the characteristic
  /// polynomial, X^3 - C2 X^2 - C1 X - C0. So skipping is a power of X, by repeated squaring.
  Recurrence(Triple start, u64 skipped) {
    for (u64& term : start) term %= Modulus;
    Triple power{1, 0, 0};
    for (int bit = 63; bit >= 0; --bit) {
      power = squared(power);
      if ((skipped >> bit & 1) != 0) power = times_x(power);
    }
    for (u64& term : terms_) {
      term = dot(power, start);
      power = times_x(power);
    }
  }

  u64 next() {
    terms_ = {terms_[1], terms_[2], dot({C0, C1, C2}, terms_)};
    return terms_[2];
  }

 private:
  static u64 dot(const Triple& a, const Triple& b) {
    return (a[0] * b[0] % Modulus + a[1] * b[1] % Modulus + a[2] * b[2] % Modulus) % Modulus;
  }

  /// Returns p * X modulo the characteristic polynomial.
  static Triple times_x(const Triple& p) {
    return {p[2] * C0 % Modulus, (p[0] + p[2] * C1) % Modulus, (p[1] + p[2] * C2) % Modulus};
  }

  /// Returns p * p modulo the characteristic polynomial, by Horner's rule.
  static Triple squared(const Triple& p) {
    Triple square{};
    for (int degree = 2; degree >= 0; --degree) {
      square = times_x(square);
      for (int i = 0; i < 3; ++i) square[i] = (square[i] + p[degree] * p[i]) % Modulus;
    }
    return square;
  }

  Triple terms_{};
};

/// The combined multiple recursive generator MRG32k3a, whose draw is the difference of two
/// recurrences. Their moduli and factors are the algorithm's own. Each value takes one draw.
class Mrg {
 public:
  /// Starts at value `first` of the request.
  Mrg(const RngRequest& request, size_t first)
      : Mrg(state_word(request.seed, 0, 0x55555555), state_word(request.seed, 32, 0xaaaaaaaa),
            request.skipped_draws + first) {}

  u32 bits() {
    // cuRAND stretches a draw to 32 bits by this factor, which is about 2^32 / kFirstModulus. A
    // GPU's conversion saturates the largest result, and the minimum does that here.
    return static_cast<u32>(std::min(draw() * 1.000000048662, 4294967295.0));
  }

  double uniform() { return draw() / kFirstModulus; }

 private:
  static constexpr u64 kFirstModulus = 4294967087;   ///< 2^32 - 209
  static constexpr u64 kSecondModulus = 4294944443;  ///< 2^32 - 22853

  Mrg(u64 low, u64 high, u64 skipped)
      : first_({low, high, low}, skipped), second_({high, low, high}, skipped) {}

  /// Returns a word of the first state. cuRAND starts each at 12345 and, unless the seed is zero,
  /// multiplies it by one half of the seed XORed with a mask.
  static u64 state_word(u64 seed, int shift, u32 mask) {
    return u64{12345} * (seed == 0 ? 1 : static_cast<u32>(seed >> shift) ^ mask);
  }

  /// Returns the next draw, an integer from 1 to kFirstModulus.
  double draw() {
    return static_cast<double>(
        (first_.next() + kFirstModulus - 1 - second_.next()) % kFirstModulus + 1);
  }

  Recurrence<kFirstModulus, kFirstModulus - 810728, 1403580, 0> first_;
  Recurrence<kSecondModulus, kSecondModulus - 1370589, 0, 527612> second_;
};

/// Fills `values` from a distribution other than kBits. `Real` is float or double.
template <class Engine, class Real>
void draw_reals(Engine& engine, RngDistribution distribution, std::span<Real> values) {
  if (distribution == RngDistribution::kUniform) {
    for (Real& value : values) value = static_cast<Real>(engine.uniform());
    return;
  }
  // The Box-Muller transform makes two normal values from two uniform ones.
  for (size_t i = 0; i < values.size(); i += 2) {
    const double radius = std::sqrt(-2 * std::log(engine.uniform()));
    const double angle = 2 * std::numbers::pi * engine.uniform();
    const std::array pair{radius * std::sin(angle), radius * std::cos(angle)};
    for (size_t j = 0; j < 2 && i + j < values.size(); ++j) {
      const bool is_normal = distribution == RngDistribution::kNormal;
      values[i + j] = static_cast<Real>(is_normal ? pair[j] : std::exp(pair[j]));
    }
  }
}

/// Writes `count` values of the request from value `first` on, where `engine` starts.
template <class Engine>
void draw_run(Engine engine, const RngRequest& request, void* values, size_t first, size_t count) {
  if (request.distribution == RngDistribution::kBits) {
    std::generate_n(static_cast<u32*>(values) + first, count, [&] { return engine.bits(); });
  } else if (request.doubles) {
    draw_reals(engine, request.distribution,
               std::span(static_cast<double*>(values) + first, count));
  } else {
    draw_reals(engine, request.distribution, std::span(static_cast<float*>(values) + first, count));
  }
}

void generate_random(Threads threads, const RngRequest& request, void* values) {
  threads.for_each_run(request.count, kRun, [&](size_t first, size_t end) {
    if (request.engine == RngEngine::kPhilox) {
      draw_run(Philox(request, first, threads.instructions), request, values, first, end - first);
    } else {
      draw_run(Mrg(request, first), request, values, first, end - first);
    }
  });
}

class OnHost final : public Implementation {
 public:
  explicit OnHost(Threads threads) : threads_(threads) {}

  [[nodiscard]] PlannedRandomNumbers plan(const RngRequest& request) const override {
    return {kHostVariant, 0,
            [=, threads = threads_](u64 seed, u64 skipped, void* values, Scratch, void*) {
              generate_random(threads, request.starting_at(seed, skipped), values);
            }};
  }

 private:
  Threads threads_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_host(Threads threads) {
  return std::make_unique<OnHost>(threads);
}

}  // namespace fhegpu::kernels::rng

using namespace fhegpu::kernels;

namespace {

struct RandomNumbersCall final : PlanOf<fhegpu_plan, rng::PlannedRandomNumbers> {
  size_t output_bytes = 0;
};

// The C interface's enumerators are converted by casts.
static_assert(static_cast<int>(rng::RngEngine::kPhilox) == FHEGPU_PHILOX &&
              static_cast<int>(rng::RngEngine::kMrg32k3a) == FHEGPU_MRG32K3A);
static_assert(static_cast<int>(rng::RngDistribution::kBits) == FHEGPU_BITS &&
              static_cast<int>(rng::RngDistribution::kUniform) == FHEGPU_UNIFORM &&
              static_cast<int>(rng::RngDistribution::kNormal) == FHEGPU_NORMAL &&
              static_cast<int>(rng::RngDistribution::kLognormal) == FHEGPU_LOGNORMAL);

}  // namespace

fhegpu_status fhegpu_plan_random_numbers(const fhegpu_context* context, fhegpu_engine engine,
                                         fhegpu_distribution distribution, size_t value_bytes,
                                         size_t count, fhegpu_plan** plan) {
  return create(plan, "plan", [&] {
    require_range("engine", engine, FHEGPU_PHILOX, FHEGPU_MRG32K3A);
    require_range("distribution", distribution, FHEGPU_BITS, FHEGPU_LOGNORMAL);
    require_power_of_two("value_bytes", value_bytes, 4, distribution == FHEGPU_BITS ? 4 : 8,
                         "values are floats, doubles, or bits in words of 4 bytes");
    require_range("count", count, 0, size_t{1} << 40);
    auto made = std::make_unique<RandomNumbersCall>();
    made->context = context_of(context);
    made->output_bytes = count * value_bytes;
    made->planned = rng::Implementation::on(*made->context)
                        ->plan({.engine = static_cast<rng::RngEngine>(engine),
                                .distribution = static_cast<rng::RngDistribution>(distribution),
                                .doubles = value_bytes == sizeof(double),
                                .seed = 0,
                                .skipped_draws = 0,
                                .count = count});
    return made.release();
  });
}

fhegpu_status fhegpu_random_numbers(const fhegpu_plan* plan, uint64_t seed, uint64_t skipped_draws,
                                    fhegpu_output output, fhegpu_workspace workspace) {
  return status_of([&] {
    const auto& own = plan_from<RandomNumbersCall>("fhegpu_plan_random_numbers", plan);
    ArrayChecks arrays(*own.context);
    void* const values = arrays.whole("output", output, own.output_bytes, /*alignment=*/16);
    own.planned.run(seed, skipped_draws, values, {}, workspace.stream);
  });
}
