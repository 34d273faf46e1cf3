// Adds two integers that TFHE-rs has encrypted and serialized, and writes a sum that it decrypts:
//
//     add_files server_key.bin a.bin b.bin sum.bin
//
// The first file is a CompressedServerKey, and the others are FheUints or FheInts of one width.

#include <bit>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>

#include <fhegpu/tfhe_rs.hpp>

#include "open_context.hpp"

namespace {

namespace tfhe_rs = fhegpu::tfhe_rs;

tfhe_rs::Integer load(const fhegpu_parameter_set& set, const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw std::runtime_error(path + ": cannot be read");
  try {
    return tfhe_rs::read_integer(set, std::string(std::istreambuf_iterator<char>(stream), {}));
  } catch (const std::exception& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
}

void save(const fhegpu_parameter_set& set, const tfhe_rs::Integer& integer,
          const std::string& path) {
  const std::vector<char> bytes = tfhe_rs::write_integer(set, integer);
  std::ofstream stream(path, std::ios::binary);
  if (!stream.write(bytes.data(), std::ssize(bytes)).flush())
    throw std::runtime_error(path + ": cannot be written");
}

tfhe_rs::Integer add(const tfhe_rs::ServerKey& server_key, const tfhe_rs::Integer& a,
                     const tfhe_rs::Integer& b) {
  // Two's complement makes the sum of signed integers the same circuit as that of unsigned ones.
  if (a.type == FHEGPU_TFHE_RS_BOOL || a.type != b.type || a.blocks != b.blocks)
    throw std::runtime_error("expected two integers of the same type and width");

  const fhegpu_parameter_set set = server_key.set();
  const fhegpu::Context context = open_context();
  const fhegpu::Key keyswitch_key = server_key.import_key(context, FHEGPU_KEYSWITCH_KEY);
  const fhegpu::Key bootstrap_key = server_key.import_key(context, FHEGPU_BOOTSTRAP_KEY);

  std::vector<uint64_t> operands = a.words;
  operands.insert(operands.end(), b.words.begin(), b.words.end());
  const fhegpu::Buffer<uint64_t> inputs(context, operands);
  fhegpu::Buffer<uint64_t> sum(context, a.words.size());

  const auto bits = static_cast<uint32_t>(a.blocks * std::countr_zero(set.message_modulus));
  const fhegpu_circuit addition{.struct_size = 0, .kind = FHEGPU_ADD, .bits = bits, .bound = 0};
  const fhegpu::CircuitPlan plan(context, set, 1, addition);
  fhegpu::Buffer<std::byte> scratch(context, plan.scratch_bytes());
  plan.run(keyswitch_key, bootstrap_key, inputs, sum, scratch);
  return {.type = a.type, .blocks = a.blocks, .words = sum.download(), .tag = a.tag};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: add_files SERVER_KEY A B SUM\n";
    return EXIT_FAILURE;
  }
  try {
    const tfhe_rs::ServerKey server_key(argv[1]);
    const fhegpu_parameter_set set = server_key.set();
    save(set, add(server_key, load(set, argv[2]), load(set, argv[3])), argv[4]);
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
