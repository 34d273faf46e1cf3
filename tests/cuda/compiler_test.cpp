// NVRTC compiles instances of the fixed-shape kernel. That takes no GPU.

#include "kernels/jit/compiler.hpp"

#include <atomic>

#include <fmt/format.h>

#include "app/backends/library_terms.hpp"
#include "app/model/host.hpp"
#include "kernels/bootstrap/fixed_shape/instance.hpp"
#include "kernels/bootstrap/planner.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/instances.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu::kernels {
namespace {

jit::Program random_program(const char* card, size_t index) {
  const test::Instance instance = test::random_instance(backends::Planning::for_card(card), index);
  bootstrap::Variant variant = bootstrap::Variant::parse(instance.configuration);
  variant.reproducible = index % 3 == 2;
  const bootstrap::Planner planner(backends::kernel_set(instance.set).bootstrap, test::card(card),
                                   variant);
  return bootstrap::fixed_shape::program_of(
      std::get<bootstrap::FixedPlan>(planner.plan(1).kernel).config);
}

/// Gives the test an empty cache, and counts its compilations.
struct FreshCache {
  test::TemporaryDirectory directory;
  std::atomic<int> compilations = 0;

  FreshCache() {
    setenv("FHEGPU_CACHE_DIR", directory.path().c_str(), 1);
    if (const std::string why = jit::why_no_compiler(90); !why.empty()) test::skip(why);
    std::filesystem::remove_all(directory.path() / "kernels");
    jit::report_compilations([this](std::string_view) { ++compilations; });
  }
  ~FreshCache() { jit::report_compilations({}); }
};

}  // namespace

TEST_CASE("a sample of instances compiles for every supported architecture", "[compiler]") {
  const FreshCache cache;
  // Each architecture is paired with a known card that has its limits.
  const std::vector<std::pair<int, const char*>> targets{
      {75, "t4"},    {80, "a100"},     {86, "rtx3090"}, {87, "orin"},
      {89, "l4"},    {90, "h100"},     {100, "b200"},   {103, "b200"},
      {110, "b200"}, {120, "rtx5090"}, {121, "rtx5090"}};
  // Of three consecutive instances, one has an NTT, one an FFT, and one a reproducible FFT.
  constexpr size_t kEach = 3;
  std::atomic<int> expected = 0;
  parallel_for(kEach * targets.size(), [&](size_t index) {
    const auto [architecture, card] = targets[index / kEach];
    // CUDA 12 does not know the newest ones.
    if (!jit::why_no_compiler(architecture).empty()) return;
    expected += jit::machine_code(random_program(card, index), architecture).starts_with("\177ELF");
  });
  CHECK(cache.compilations == expected);
  CHECK(expected >= static_cast<int>(kEach * 8));
}

TEST_CASE("a kernel is compiled again only if something about it differs", "[compiler]") {
  const FreshCache cache;
  const auto program = [](const char* body) -> jit::Program {
    return {fmt::format("__global__ void kernel(int* x) {{ {} }}", body), "kernel", "a probe"};
  };
  const std::string code = jit::machine_code(program("*x = 1;"), 90);
  CHECK(jit::machine_code(program("*x = 1;"), 90) == code);
  CHECK(cache.compilations == 1);

  std::filesystem::resize_file(
      *std::filesystem::directory_iterator(cache.directory.path() / "kernels"), 500);
  CHECK(jit::machine_code(program("*x = 1;"), 90) == code);
  CHECK(cache.compilations == 2);

  CHECK(jit::machine_code(program("*x = 2;"), 90) != code);
  CHECK(jit::machine_code(program("*x = 1;"), 80) != code);
  CHECK_THROWS_WITH(jit::machine_code(program("*y = 1;"), 90),
                    mentions("a probe") && mentions("\"y\" is undefined"));

  setenv("FHEGPU_CACHE_DIR", "/proc/read-only", 1);
  CHECK(jit::machine_code(program("*x = 1;"), 90) == code);
}

TEST_CASE("plan shows a compiled kernel for a set of the user's", "[compiler]") {
  const FreshCache cache;
  const test::Outcome outcome =
      test::fhegpu("plan --plan-for h100 --batch 1,1056 --json - --params " + test::kSampleShapes);
  REQUIRE(outcome.exit_code == 0);
  const nlohmann::json cases = outcome.json()["cases"];
  REQUIRE(cases.size() == 16);
  for (const nlohmann::json& plan : cases) {
    INFO(plan.dump());
    CHECK_FALSE(plan.contains("note"));
    if (plan["batch"] == 1) continue;
    CHECK(plan["kernel"] == "fixed-shape");
    CHECK(plan["needs_nvrtc"] == true);
  }
  CHECK_THAT(outcome.err, mentions("its time goes to") && !mentions("compiling"));
}

}  // namespace fhegpu::kernels
