// Squares every encrypted value from 0 to 15 in one batch, on a GPU if there is one.

#include <cstdlib>
#include <iostream>

#include <fhegpu/fhegpu.hpp>

#include "open_context.hpp"
#include "toy_keys.hpp"

namespace {

uint64_t square(uint64_t message) { return message * message % TOY_MESSAGES; }

/// Returns whether every result is right.
bool square_all() {
  toy_client client{};
  toy_draw_secrets(&client);
  const fhegpu_parameter_set set = toy_parameters();
  const fhegpu::Context context = open_context();
  const ToyKeys keys(context, client);

  std::vector<uint64_t> encrypted(TOY_MESSAGES * TOY_LARGE_WORDS);
  for (uint64_t m = 0; m < TOY_MESSAGES; ++m) {
    toy_encrypt(&client, m, &encrypted[m * TOY_LARGE_WORDS]);
  }
  const fhegpu::Buffer<uint64_t> inputs(context, encrypted);
  const fhegpu::Buffer<uint64_t> table(context, fhegpu::lookup_table(set, square));
  fhegpu::Buffer<uint64_t> outputs(context, inputs.size());

  const fhegpu::KeyswitchBootstrapPlan plan(context, set, TOY_MESSAGES);
  fhegpu::Buffer<std::byte> scratch(context, plan.scratch_bytes());
  plan.run(keys.keyswitch, keys.bootstrap, inputs, table, outputs, scratch);

  const std::vector<uint64_t> results = outputs.download();
  bool all_right = true;
  for (uint64_t m = 0; m < TOY_MESSAGES; ++m) {
    const uint64_t result = toy_decrypt(&client, &results[m * TOY_LARGE_WORDS]);
    std::cout << m << "^2 mod 16 = " << result << "\n";
    all_right = all_right && result == square(m);
  }
  return all_right;
}

}  // namespace

int main() {
  try {
    return square_all() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
