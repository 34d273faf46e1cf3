// The entry point that libFuzzer calls for the readers of netlists. scripts/fuzz.sh builds and runs
// this.

#include "kernels/circuit/mapping.hpp"
#include "kernels/core/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace fhegpu::kernels;
  // A few bytes can declare millions of inputs, which would only slow the search down.
  constexpr size_t kMostMappedSignals = 10'000;
  try {
    const circuit::Netlist netlist = circuit::parse_netlist("file", {data, size});
    if (netlist.signals() <= kMostMappedSignals) circuit::build(netlist, {4, 16, 5, true});
  } catch (const InvalidArgument&) {
    // Any other exception escapes, and so counts as a fault.
    return 0;
  }
  return 0;
}
