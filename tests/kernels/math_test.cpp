#include <complex>
#include <numbers>
#include <random>

#include "app/backends/library_terms.hpp"
#include "app/checks/inputs.hpp"
#include "app/reference/decomposition.hpp"
#include "kernels/api/key.hpp"
#include "kernels/bootstrap/host_product.hpp"
#include "kernels/core/decomposition.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/fft/host.hpp"
#include "kernels/fft/precision.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/library.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu::kernels {

TEST_CASE("balanced digits equal the reference at every edge", "[kernels]") {
  for (const Decomposition d : {Decomposition{23, 1}, {22, 2}, {17, 3}, {1, 63}, {63, 1}, {4, 4}}) {
    std::vector<Word> expected(d.levels);
    for (const Word word : checks::decomposition_edges(Parameters{}, d)) {
      reference::decompose(word, d, expected);
      BalancedDigits digits(word, {d.base_log, d.levels});
      for (const Word digit : expected) {
        REQUIRE(static_cast<Word>(digits.next(d.base_log)) == digit);
      }
    }
  }
}

TEST_CASE("symmetric digits sum to the nearest multiple and have no bias", "[kernels]") {
  for (const Gadget gadget : {Gadget{23, 1}, {14, 2}, {2, 20}, {31, 2}}) {
    const SymmetricDigits digit(gadget);
    for (const Word word :
         checks::decomposition_edges(Parameters{}, {gadget.base_log, gadget.levels})) {
      Word error = word;
      for (int level = 0; level < gadget.levels; ++level) {
        error -= static_cast<Word>(i64{digit(word, level)}) << gadget.shift(level);
        REQUIRE(std::abs(digit(word, level)) <= 1 << (gadget.base_log - 1));
        if (word != -word) REQUIRE(digit(-word, level) == -digit(word, level));
      }
      REQUIRE(std::min(error, -error) <= Word{1} << (gadget.shift(0) - 1));
    }
  }
}

TEST_CASE("a size that no template has is an error", "[kernels]") {
  const auto value_of = [](auto constant) { return decltype(constant)::value; };
  CHECK(with_constant<7, 9>(9, value_of) == 9);
  CHECK_THROWS_AS((with_constant<7, 9>(10, value_of)), NoKernel);
  CHECK_THROWS_AS(with_terms(32, value_of), NoKernel);
}

TEST_CASE("ties of a half word go both ways", "[kernels]") {
  CHECK(HalfWordDigit(23, 0)(256) == 1);
  CHECK(HalfWordDigit(23, 1)(256) == 0);
  CHECK(HalfWordDigit(23, 1)(257) == 1);
  CHECK(HalfWordDigit(23, 0)(255) == 0);
}

TEST_CASE("doubles reach the torus at its ends", "[kernels]") {
  CHECK(scaled_to_word(0.5 * kTorusScale) == Word{1} << 63);
  CHECK(scaled_to_word(-0.5 * kTorusScale) == Word{1} << 63);
  CHECK(scaled_to_word(-0x1p-60 * kTorusScale) == -Word{16});
  CHECK(scaled_to_word((0x1p40 + 0.25) * kTorusScale) == Word{1} << 62);
}

TEST_CASE("the AES stream equals that of OpenSSL at every alignment", "[kernels]") {
  const Seed key = Seed{0x0123456789abcdef} << 64 | 0x1122334455667788;
  const Seed counter = ~Word{0} - 1;  // It carries into the high half.
  const AesStream stream(key, counter);
  reference::RandomStream expected(key, counter);
  for (u64 position = 0; position < 64; ++position) {
    for (const int bits : {1, 13, 21, 47, 64}) {
      expected.seek(position);
      REQUIRE(stream.read(kAesTable, position, bits) == expected.bits(bits));
    }
  }
}

TEST_CASE("a Fourier key is right to the last bit", "[kernels]") {
  const SharedKeys keys = test::keys_of("toy");
  const auto imported = test::imported_key(fhegpu::Context::host(), *keys, FHEGPU_BOOTSTRAP_KEY);
  const BootstrapKey key = imported.get()->key.bootstrap_key();
  const Ggsw ggsw = keys->ggsw(0);
  const u32 slots = key.ggsws.slots;
  double error = 0;
  double signal = 0;
  for (u32 slot = 0; slot < slots; ++slot) {
    std::complex<long double> sum;
    for (u32 j = 0; j < 2 * slots; ++j) {
      const u32 exponent = key.fourier.exponent(slot, key.fourier.log_slots()) * j % (4 * slots);
      sum += std::polar(1.0L, std::numbers::pi_v<long double> * exponent / (2 * slots)) *
             static_cast<long double>(static_cast<i64>(ggsw[0][j]));
    }
    sum *= Limbs{}.scale(slots);
    const Complex got = fft::SquareGgsws{key.ggsws, 1}
                            .at(0, slot / fft::Square::kSize)
                            ->load<double>(transposed(slot) % fft::Square::kSize);
    error += static_cast<double>(std::norm(sum - std::complex<long double>(got.re, got.im)));
    signal += static_cast<double>(std::norm(sum));
  }
  CHECK(error / signal < 0x1p-106 / 3);  // One rounding.
}

TEST_CASE("limb products stay within their bound at the largest digits", "[kernels]") {
  const SharedKeys keys = test::keys_of(GENERATE("tuned", "n4096", "wide-digits"));
  const BootstrapShape shape = backends::kernel_set(keys->parameters()).bootstrap;
  const Limbs limbs = fft::key_limbs(shape, true);
  const auto imported =
      test::imported_key(fhegpu::Context::host(), *keys, FHEGPU_BOOTSTRAP_KEY, "exact");
  const BootstrapKey key = imported.get()->key.bootstrap_key();
  const InstructionSet instructions = Threads::of_this_machine(1).instructions;
  const fft::HostFft fft(key.fourier, instructions);

  std::mt19937_64 random(1);
  const auto extreme = [&] {
    return std::ldexp(random() % 2 == 0 ? 1.0 : -1.0, shape.pbs.base_log - 1);
  };
  bootstrap::ProductSpectra spectra(key.ggsws);
  for (u32 row = 0; row < shape.rows(); ++row) {
    for (u32 i = 0; i < shape.polynomial_size; ++i) {
      *fft::coefficient(spectra.digits()[row], i) = extreme();
    }
    fft.transform(fft::Direction::kForward, spectra.digits()[row]);
  }
  bootstrap::HostProduct(shape, key, instructions).multiply(0, {&spectra, 1});
  fft.transform(fft::Direction::kInverse, spectra.products()[0]);

  double squares = 0;
  for (u32 i = 0; i < shape.polynomial_size; ++i) {
    squares += std::pow(signed_fraction(*fft::coefficient(spectra.products()[0], i)), 2);
  }
  const double deviation = std::sqrt(squares / shape.polynomial_size);
  CHECK(deviation > 0);
  CHECK(deviation < fft::limb_product_error(shape, limbs));
  CHECK(16 * fft::limb_product_error(shape, limbs) <= 0.5);
}

}  // namespace fhegpu::kernels
