#include "kernels/fft/precision.hpp"
#include "kernels/packing/plan.hpp"
#include "kernels/squash/plan.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"

namespace fhegpu::kernels {
namespace {

SquashShape squashing_of(u32 polynomial_size, Gadget gadget, u32 grouping) {
  const BootstrapShape shape{920, 3, polynomial_size, gadget, grouping};
  return {shape, fft::limbs_128(shape), {}, 5};
}

}  // namespace

TEST_CASE("a squash's teams fit the GPU at every batch size", "[plan]") {
  const DeviceLimits device =
      GENERATE(test::card("h100"), test::card("a100"), test::card("rtx4090"));
  const SquashShape shape = GENERATE(squashing_of(2048, {24, 3}, 1), squashing_of(2048, {18, 4}, 4),
                                     squashing_of(256, {8, 9}, 1));
  for (size_t count = 0; count < 400; ++count) {
    const auto plan = squash::Plan::of(shape, count, device);
    REQUIRE(plan.launch_ciphertexts() > 0);
    REQUIRE(plan.team_ciphertexts * shape.bootstrap.glwe_size <= plan.team_blocks);
    REQUIRE(plan.team_blocks <= device.multiprocessors);
    REQUIRE(plan.teams * plan.shared_bytes <= device.shared_bytes_per_block);
  }
}

TEST_CASE("the built-in squashing shapes are tuned where shared memory allows", "[plan]") {
  const SquashShape shape =
      GENERATE(squashing_of(2048, {24, 3}, 1), squashing_of(2048, {18, 4}, 4));
  CHECK(squash::Plan::of(shape, 1, test::card("h100")).is_tuned);
  CHECK(squash::Plan::of(shape, 1, test::card("a100")).is_tuned);
  CHECK_FALSE(squash::Plan::of(shape, 1, test::card("rtx4090")).is_tuned);
  CHECK_FALSE(squash::Plan::of(squashing_of(2048, {23, 3}, 1), 1, test::card("h100")).is_tuned);
}

TEST_CASE("a squash that no block can hold is refused with the bytes that it needs", "[plan]") {
  CHECK_THROWS_WITH(squash::Plan::of(squashing_of(8192, {24, 3}, 1), 1, test::card("h100")),
                    mentions("N = 8192 needs 313472 bytes"));
  CHECK_THROWS_WITH(squash::Plan::of(squashing_of(4096, {24, 3}, 1), 1, test::card("rtx4090")),
                    mentions("N = 4096"));
}

TEST_CASE("a GLWE that is too large to pack is refused with the bytes needed and free", "[plan]") {
  const PackingShape huge{4096, 2, 16384, {61, 1}, 16384, 128, 1};
  CHECK_THROWS_AS(packing::Plan::of(huge, 16384, test::card("h100")), OutOfMemory);
  CHECK_NOTHROW(packing::Plan::of(huge, 100, test::card("h100")));
}

TEST_CASE("a long list is packed whole GLWEs at a time, in bounded scratch", "[plan]") {
  const PackingShape wide{4096, 7, 1024, {41, 2}, 128, 128, 1};
  const PackingShape narrow{2048, 5, 256, {4, 3}, 256, 12, 4};
  for (const PackingShape& shape : {wide, narrow}) {
    const auto plan = packing::Plan::of(shape, 1'000'003, test::card("h100"));
    CHECK(plan.chunk % shape.lwes_per_glwe == 0);
    CHECK(plan.of_rest.batch == 1'000'003 % plan.chunk * packing::pieces(shape));
    CHECK(plan.scratch_bytes() < size_t{512} << 20);
  }
}

}  // namespace fhegpu::kernels
