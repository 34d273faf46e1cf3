// The entry points that libFuzzer calls. scripts/fuzz.sh builds and runs this.

#include <filesystem>
#include <fstream>

#include "tests/tfhe_rs/fuzz.hpp"
#include "tests/tfhe_rs/made_up_files.hpp"

using namespace fhegpu::test;

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.

/// Puts valid inputs into the folder `corpus`, for the fuzzer to start from.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  std::filesystem::create_directory("corpus");
  std::ofstream("corpus/server_key") << outline_of(MadeUpKey{.xof_seed = "a seed's bytes"}.file());
  std::ofstream("corpus/integer") << MadeUpInteger{.lwe_size = 5, .pbs_order = 1}.file();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try_server_key({data, size});
  try_integer({data, size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
