#include <atomic>

#include "app/backends/cpu/operations.hpp"
#include "app/backends/cpu/vectorized.hpp"
#include "app/model/host.hpp"
#include "app/model/parallel.hpp"
#include "kernels/math/dispatch.hpp"
#include "kernels/math/random_block.hpp"
#include "kernels/rotation/phases.hpp"
#include "kernels/rotation/slot_product.hpp"

namespace fhegpu::cpu {

using namespace kernels;

namespace {

using State = RotationState<LinearOrder>;

FHEGPU_VECTORIZED void multiply_slots(const Rotation& rotation, const State& state, u32 step) {
  const FourierGgsws& key = rotation.key;
  const SpectraPart<OrderedArray<Complex, LinearOrder>> part{
      state.digits, state.products, 0, state.log_slots, 0, state.log_slots};
  if (rotation.shape.multi_bit()) {
    return with_terms(rotation.terms(), [&](auto terms) {
      for (u32 slot = 0; slot < key.slots; ++slot) {
        multiply_by_bundle<terms>(rotation, state.first, step, part, slot);
      }
    });
  }
  for (u32 column = 0; column < key.columns; ++column) {
    for (u32 slot = 0; slot < key.slots; slot += kSlotsPerRun) {
      multiply_column(key, step, column, part, slot);
    }
  }
}

/// The arrays that one blind rotation works in.
struct Workspace {
  explicit Workspace(const Footprint& sizes)
      : accumulator(sizes.accumulator), digits(sizes.digits), products(sizes.products) {}

  std::vector<State::Cell> accumulator;
  std::vector<Complex> digits;
  std::vector<Complex> products;
};

FHEGPU_VECTORIZED void rotate_one(const Rotation& rotation, u32 ciphertext, Workspace& workspace) {
  auto& [accumulator, digits, products] = workspace;
  const State state{rotation.fourier.log_slots(), ciphertext,      1,
                    {accumulator.data()},         {digits.data()}, {products.data()}};
  const int log_below_top = rotation.fourier.log_slots() - kTopBits;

  state.load(rotation, OneThread::share());
  for (u32 step = 0; step < rotation.shape.steps(); ++step) {
    start_step(rotation, state, step, OneThread{});
    transform(Direction::kForward, digits, log_below_top, rotation.fourier);
    multiply_slots(rotation, state, step);
    transform(Direction::kInverse, products, log_below_top, rotation.fourier);
    finish_step(rotation, state, OneThread{});
  }
  state.store(rotation, OneThread::share());
}

void rotate(const FourierKey& key, const RotationBatch& batch, GlweOutputs outputs, bool extract) {
  std::vector<Degree> degrees =
      switch_modulus(batch.shape, batch.modulus_switch, batch.inputs, batch.count);
  const Rotation rotation{.shape = batch.shape,
                          .count = static_cast<u32>(batch.count),
                          .degrees = {degrees.data(), batch.shape},
                          .tables = batch.tables,
                          .outputs = outputs,
                          .extract = extract,
                          .key = key.ggsws().from(batch.first_step * batch.shape.terms()),
                          .ggsws_per_ciphertext = 0,
                          .fourier = key.tables()};
  // Each thread takes the next ciphertext when it is free, since cores may differ in speed.
  std::atomic<u32> next = 0;
  parallel_for(host_threads(), [&](size_t /*thread*/) {
    for (u32 ciphertext = next++; ciphertext < rotation.count; ciphertext = next++) {
      Workspace workspace(Footprint(rotation.shape, rotation.key.limbs));
      rotate_one(rotation, ciphertext, workspace);
    }
  });
}

}  // namespace

std::vector<Degree> switch_modulus(const BootstrapShape& shape, kernels::ModulusSwitch kind,
                                   LweInputs inputs, size_t count) {
  std::vector<Degree> values(count * Degrees::per_ciphertext(shape));
  const Degrees degrees(values.data(), shape);
  const int bits = shape.degree_bits();
  for (size_t c = 0; c < count; ++c) {
    const Word* const input = inputs[c];
    for (u32 step = 0; step < shape.steps(); ++step) {
      for (u32 term = 0; term < shape.terms(); ++term) {
        degrees.of_step(c, step)[term] =
            term_degree(input + step * shape.grouping, shape.grouping, term, bits);
      }
    }
    Word body = input[shape.lwe_dimension];
    if (kind.centered) {
      Centering sum;
      for (u32 i = 0; i < shape.lwe_dimension; ++i) {
        sum = sum + Centering::of(input[i], bits, kind.word_bits);
      }
      body += sum.correction(bits, kind.word_bits);
    }
    degrees.of_body(c) = static_cast<Degree>(round_to_bits(body, bits));
  }
  return values;
}

void blind_rotate(const FourierKey& key, const RotationBatch& batch, GlweOutputs outputs) {
  rotate(key, batch, outputs, false);
}

void bootstrap(const FourierKey& key, const RotationBatch& batch, LweOutputs outputs) {
  rotate(key, batch, {outputs.words, outputs.stride, outputs.indices}, true);
}

void encrypted_rand(const FourierKey& key, const Parameters& set,
                    const fhegpu::RandomIntegers& request, std::span<Word> outputs) {
  const BootstrapShape shape = bootstrap_shape(set);
  const kernels::RandomIntegers integers = random_integers_of(set, request);
  const AesStream masks = rand_mask_stream(set, request);
  const size_t count = integers.bootstraps();

  GlweList tables(integers.random_blocks(), shape.glwe_words());
  for (u32 block = 0; block < tables.count(); ++block) {
    for (u32 i = 0; i < shape.glwe_words(); ++i) {
      tables[block][i] =
          random_table_word(shape, integers.plaintext_bits, integers.bits_of(block), i);
    }
  }
  LweList inputs(count, shape.lwe_dimension + 1);
  std::vector<u32> blocks(count);
  std::vector<u32> output_indices(count);
  for (size_t c = 0; c < count; ++c) {
    for (u32 i = 0; i <= shape.lwe_dimension; ++i) {
      inputs[c][i] =
          random_input_word(masks, kAesTable, shape.lwe_dimension, shape.degree_bits(), c, i);
    }
    blocks[c] = static_cast<u32>(c % integers.random_blocks());
    output_indices[c] = integers.output_of(c);
  }

  std::ranges::fill(outputs, 0);
  const LweOutputs random{outputs.data(), shape.large_dimension() + 1, output_indices.data()};
  bootstrap(key,
            {.shape = shape,
             .modulus_switch = {},
             .count = count,
             .inputs = {inputs.values().data(), inputs.width()},
             .tables = {tables.values().data(), tables.width(), blocks.data()}},
            random);
  for (size_t c = 0; c < count; ++c) {
    random[c][shape.large_dimension()] +=
        random_body_offset(integers.plaintext_bits, integers.bits_of(blocks[c]));
  }
}

}  // namespace fhegpu::cpu
