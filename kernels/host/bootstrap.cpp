#include <vector>

#include "kernels/bootstrap/any_shape/phases.hpp"
#include "kernels/core/extraction.hpp"
#include "kernels/host/external_product.hpp"
#include "kernels/host/operations.hpp"
#include "kernels/host/transform.hpp"
#include "kernels/host/vectorized.hpp"

namespace fhegpu::kernels::host {

namespace {

using State = RotationState<LinearOrder>;

/// The arrays that one blind rotation works in.
struct RotationArrays {
  explicit RotationArrays(const Footprint& sizes)
      : accumulator(sizes.accumulator), digits(sizes.digits), products(sizes.products) {}

  std::vector<State::Cell> accumulator;
  std::vector<Complex> digits;
  std::vector<Complex> products;
};

FHEGPU_VECTORIZED void rotate_one(const Rotation& rotation, RotationArrays& arrays) {
  auto& [accumulator, digits, products] = arrays;
  const State state{.log_slots = rotation.fourier.log_slots(),
                    .first = 0,
                    .count = 1,
                    .accumulators = {accumulator.data()},
                    .digits = {digits.data()},
                    .products = {products.data()}};
  const int log_below_top = rotation.fourier.log_slots() - kTopBits;

  state.load(rotation, OneThread::share());
  for (u32 step = 0; step < rotation.shape.steps(); ++step) {
    start_step(rotation, state, step, OneThread{});
    transform(Direction::kForward, digits, log_below_top, rotation.fourier);
    multiply_slots(rotation, step, digits.data(), products.data());
    transform(Direction::kInverse, products, log_below_top, rotation.fourier);
    finish_step(rotation, state, OneThread{});
  }
  state.store(rotation, OneThread::share());
}

}  // namespace

void switch_modulus(const BootstrapShape& shape, ModulusSwitch kind, LweInputs inputs, size_t count,
                    const Degrees& degrees) {
  const int bits = shape.degree_bits();
  for (size_t c = 0; c < count; ++c) {
    const InputWords input = inputs[c];
    for (u32 step = 0; step < shape.steps(); ++step) {
      for (u32 term = 0; term < shape.terms(); ++term) {
        degrees.of_step(c, step)[term] =
            term_degree(input + step * shape.grouping, shape.grouping, term, bits);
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

void bootstrap(Threads threads, const BootstrapShape& shape, const BootstrapKey& key,
               const BootstrapInputs& inputs, size_t count, const BootstrapOutputs& outputs) {
  threads.for_each(count, [&](size_t c) {
    std::vector<u32> degrees(Degrees::per_ciphertext(shape));
    const Rotation rotation{.shape = shape,
                            .count = 1,
                            .degrees = {degrees.data(), shape},
                            .tables = inputs.tables.from(c),
                            .outputs = outputs.rows.from(c),
                            .extract = outputs.extract,
                            .key = key.ggsws,
                            .ggsws_per_ciphertext = 0,
                            .fourier = key.fourier};
    switch_modulus(shape, inputs.modulus_switch, inputs.ciphertexts.from(c), 1, rotation.degrees);
    RotationArrays arrays(Footprint(shape, key.ggsws.limbs));
    rotate_one(rotation, arrays);
  });
}

void many_lut(Threads threads, const BootstrapShape& shape, const BootstrapKey& key,
              const BootstrapInputs& inputs, size_t count, u32 functions, u32 stride,
              LweOutputs outputs) {
  threads.for_each(count, [&](size_t c) {
    std::vector<u64> glwe(shape.glwe_words());
    bootstrap({1}, shape, key,
              {inputs.ciphertexts.from(c), inputs.tables.from(c), inputs.modulus_switch}, 1,
              GlweOutputs{glwe.data(), glwe.size()});
    for (u32 function = 0; function < functions; ++function) {
      for (u32 i = 0; i <= shape.large_dimension(); ++i) {
        outputs[function * count + c].store(
            i, extracted_word(glwe.data(), shape.polynomial_size, shape.large_dimension(),
                              function * stride, i));
      }
    }
  });
}

}  // namespace fhegpu::kernels::host
