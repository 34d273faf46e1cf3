#include "tests/support/built_circuits.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {

TEST_CASE("a GPU runs a circuit in chunks, wherever its outputs lie", "[gpu]") {
  test::gpu_or_skip();
  test::check_chunks_in_place(Context::gpu(), GENERATE("toy", "toy-small-key", "toy-mb3"));
}

}  // namespace fhegpu
