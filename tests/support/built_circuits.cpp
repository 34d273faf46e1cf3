#include "tests/support/built_circuits.hpp"

#include <numeric>

#include "app/backends/task.hpp"
#include "app/checks/inputs.hpp"
#include "app/reference/lwe.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/library.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu::test {

CircuitRunner::CircuitRunner(const Context& context, const std::string& set_name)
    : context_(context),
      keys_(keys_of(set_name)),
      switching_(imported_key(context, *keys_, FHEGPU_KEYSWITCH_KEY)),
      rotating_(imported_key(context, *keys_, FHEGPU_BOOTSTRAP_KEY)) {}

Builder CircuitRunner::builder() const {
  return Builder(backends::library_set(keys_->parameters()));
}

size_t CircuitRunner::row_words() const {
  return backends::lwe_words(keys_->parameters(), keys_->parameters().key_choice);
}

std::vector<Word> CircuitRunner::encrypt(std::span<const std::int64_t> values) const {
  const Parameters& set = keys_->parameters();
  checks::Inputs random(1, {"circuit"});
  LweList lwes = random.uniform_ciphertexts(set, set.key_choice, values.size());
  for (size_t i = 0; i < values.size(); ++i)
    random.encrypt(*keys_, set.key_choice, values[i] * set.delta(), lwes[i]);
  return {lwes.values().begin(), lwes.values().end()};
}

std::vector<std::int64_t> CircuitRunner::decrypt(std::span<const Word> lwes) const {
  const Parameters& set = keys_->parameters();
  std::vector<std::int64_t> values;
  for (; !lwes.empty(); lwes = lwes.subspan(row_words())) {
    const Word phase =
        reference::phase(lwes.first(row_words()), keys_->secrets().of(set.key_choice));
    values.push_back(static_cast<std::int64_t>(reference::decode(set, phase)));
  }
  return values;
}

void CircuitRunner::run(const BuiltCircuitPlan& plan, Input inputs, Output outputs,
                        size_t extra_bytes) const {
  Buffer<std::byte> scratch(context_, plan.scratch_bytes() + extra_bytes);
  plan.run(switching_, rotating_, inputs, outputs, scratch);
  context_.synchronize();
}

std::vector<std::int64_t> CircuitRunner::outputs_of(const Builder& builder,
                                                    const std::vector<std::int64_t>& inputs,
                                                    size_t instances) const {
  const BuiltCircuitPlan plan(context_, builder, instances);
  if (keys_->parameters().torus_bits < kWordBits) {
    Buffer<HalfWord> outputs(context_, instances * plan.size().output_blocks * row_words());
    run(plan, Buffer<HalfWord>(context_, top_halves(encrypt(inputs))), outputs);
    return decrypt(widened(outputs.download()));
  }
  Buffer<Word> outputs(context_, instances * plan.size().output_blocks * row_words());
  run(plan, Buffer<Word>(context_, encrypt(inputs)), outputs);
  return decrypt(outputs.download());
}

void check_chunks_in_place(const Context& context, const std::string& set_name) {
  constexpr size_t kInstances = 11;
  constexpr size_t kInputs = 3;
  // The inputs start at this row of one array, in which the outputs start at each of several.
  constexpr size_t kFirstInput = 30;
  constexpr size_t kRows = 130;
  const CircuitRunner runner(context, set_name);
  const size_t row = runner.row_words();
  std::vector<std::int64_t> values(kRows);
  for (size_t i = 0; i < kRows; ++i) values[i] = static_cast<std::int64_t>(i * i / 7 % 4);
  const std::vector<Word> encrypted = runner.encrypt(values);

  // An instance has fewer outputs than inputs, as many, or more.
  for (const size_t outputs : {2, 3, 5}) {
    Builder builder = runner.builder();
    const Wires x{builder.input("x", 0, 3), builder.input("y", 0, 3), builder.input("z", 0, 3)};
    const Wire low = (x[0] + x[1]).lookup([](std::int64_t sum) { return sum % 4; });
    const Wire high = (x[0] + x[1]).lookup([](std::int64_t sum) { return sum / 4; });
    const Wire last = (low + high + x[2]).lookup([](std::int64_t sum) { return sum * 3 % 7; });
    const Wires all{last, x[2], x[0], low, high};
    builder.output(Wires(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(outputs)));
    std::vector<std::int64_t> expected;
    for (size_t instance = 0; instance < kInstances; ++instance) {
      const std::int64_t* const in = &values[kFirstInput + instance * kInputs];
      const std::int64_t sum = in[0] + in[1];
      const std::array results{(sum % 4 + sum / 4 + in[2]) * 3 % 7, in[2], in[0], sum % 4, sum / 4};
      expected.insert(expected.end(), results.begin(), results.begin() + outputs);
    }

    const BuiltCircuitPlan plan(context, builder, kInstances, {}, 16 * row * sizeof(Word));
    const size_t output_words = kInstances * outputs * row;
    for (const size_t first_output : {0, 11, 19, 26, 29, 30, 31, 35, 41, 50}) {
      INFO(outputs << " outputs, from row " << first_output);
      Buffer<Word> array(context, encrypted);
      runner.run(plan, std::span(array).subspan(kFirstInput * row, kInstances * kInputs * row),
                 std::span(array).subspan(first_output * row, output_words));
      const std::vector<Word> after = array.download();
      CHECK(runner.decrypt(std::span(after).subspan(first_output * row, output_words)) == expected);
    }

    // Through indices, the first outputs overwrite the inputs of the last instance.
    std::vector<std::uint32_t> rows(kInstances * outputs);
    std::iota(rows.rbegin(), rows.rend(), kFirstInput + kInstances * kInputs - rows.size());
    const Buffer<std::uint32_t> indices(context, rows);
    Buffer<Word> array(context, encrypted);
    const Input inputs = std::span(array).subspan(kFirstInput * row, kInstances * kInputs * row);
    CHECK_THROWS_WITH(runner.run(plan, inputs, {array, indices}),
                      mentions("through an index array"));
    runner.run(plan, inputs, {array, indices}, (output_words * sizeof(Word) + 255) / 256 * 256);
    const std::vector<std::int64_t> after = runner.decrypt(array.download());
    for (size_t i = 0; i < rows.size(); ++i) CHECK(after[rows[i]] == expected[i]);
  }
}

}  // namespace fhegpu::test
