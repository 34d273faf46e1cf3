// Adds two encrypted 64-bit integers, on a GPU if there is one.

#include <cstdlib>
#include <iostream>

#include <fhegpu/fhegpu.hpp>

#include "open_context.hpp"
#include "toy_integers.hpp"
#include "toy_keys.hpp"

namespace {

uint64_t add_encrypted(uint64_t a, uint64_t b) {
  toy_client client{};
  toy_draw_secrets(&client);
  const fhegpu::Context context = open_context();
  const ToyKeys keys(context, client);

  std::vector<uint64_t> operands;
  encrypt_integer(client, a, operands);
  encrypt_integer(client, b, operands);
  const fhegpu::Buffer<uint64_t> inputs(context, operands);

  const fhegpu_circuit addition{.struct_size = 0, .kind = FHEGPU_ADD, .bits = 64, .bound = 0};
  const fhegpu::CircuitPlan plan(context, toy_parameters(), 1, addition);
  std::cout << plan.size().bootstraps << " bootstraps in " << plan.size().rounds << " rounds\n";

  fhegpu::Buffer<uint64_t> sum(context, plan.size().output_blocks * TOY_LARGE_WORDS);
  fhegpu::Buffer<std::byte> scratch(context, plan.scratch_bytes());
  plan.run(keys.keyswitch, keys.bootstrap, inputs, sum, scratch);
  return decrypt_integer(client, sum.download());
}

}  // namespace

int main() {
  try {
    const uint64_t a = 999'999'999'999'999'999;
    const uint64_t b = 123'456'789;
    const uint64_t sum = add_encrypted(a, b);
    std::cout << a << " + " << b << " = " << sum << "\n";
    return sum == a + b ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
