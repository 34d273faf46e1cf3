// The library's side of the plan options `reproducible` and `streams`, as far as it needs no GPU:
// the butterflies, the planner and the interface.

#include <bit>
#include <cstring>
#include <random>
#include <set>

#include "app/backends/library_terms.hpp"
#include "kernels/bootstrap/planner.hpp"
#include "kernels/fft/fourier_tables.hpp"
#include "kernels/fft/reproducible_butterflies.hpp"
#include "kernels/keyswitch/plan.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/sets.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fhegpu::kernels::bootstrap {
namespace {

using test::card;

constexpr int kStages = 7;
using Spectrum = std::array<Complex, 1 << kStages>;

/// Runs a pass of radix 2^Bits on all nodes at `depth`, in either direction and either rounding.
template <int Bits>
void run_pass(Spectrum& values, int depth, fft::Direction way, bool reproducibly) {
  constexpr int kRadix = 1 << Bits;
  const size_t part = values.size() >> (depth + Bits);
  for (size_t item = 0; item < values.size() / kRadix; ++item) {
    const auto node = static_cast<u32>((size_t{1} << depth) + item / part);
    fft::Twiddle twiddles[kRadix / 2];
    for (u32 i = 0; i < kRadix / 2; ++i) twiddles[i] = fft::subtree_twiddle(node, i);
    if (reproducibly && node > 1) {
      twiddles[0] = fft::reproducible_twiddle(node, fft::subtree_twiddle(node & ~1U, 0));
    }
    Complex* const first = &values[item / part * part * kRadix + item % part];
    Complex x[kRadix];
    for (size_t r = 0; r < kRadix; ++r) x[r] = first[r * part];
    if (way == fft::Direction::kForward) {
      reproducibly ? fft::split_reproducibly(x, twiddles) : fft::split(x, twiddles);
    } else {
      reproducibly ? fft::merge_reproducibly(x, twiddles) : fft::merge(x, twiddles);
    }
    for (size_t r = 0; r < kRadix; ++r) first[r * part] = x[r];
  }
}

/// Transforms fixed random values in passes of those numbers of stages, in the order of `way`.
Spectrum transformed(const std::vector<int>& passes, fft::Direction way, bool reproducibly) {
  std::mt19937_64 random(1);
  Spectrum values;
  for (Complex& value : values) {
    value = {std::generate_canonical<double, 53>(random),
             std::generate_canonical<double, 53>(random)};
  }
  constexpr std::array kPasses{run_pass<1>, run_pass<2>, run_pass<3>, run_pass<4>, run_pass<5>};
  int done = 0;
  for (const int bits : passes) {
    const int depth = way == fft::Direction::kForward ? done : kStages - done - bits;
    kPasses.at(bits - 1)(values, depth, way, reproducibly);
    done += bits;
  }
  return values;
}

bool have_equal_bits(const Spectrum& a, const Spectrum& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

BootstrapShape shape_of(const Parameters& set) { return backends::kernel_set(set).bootstrap; }
BootstrapShape shape_of(const char* name) { return shape_of(test::set_named(name)); }

Variant asking(bool reproducible, u32 streams = 1, const char* text = "") {
  Variant variant = Variant::parse(text);
  variant.reproducible = reproducible;
  variant.streams = streams;
  return variant;
}

/// Returns the names of the families of a planner's candidates. A configuration that rounds in a
/// way of its own is named by its text.
std::set<std::string> families_of(const Planner& planner) {
  std::set<std::string> families;
  for (const Candidate& candidate : planner.ranked(100)) {
    const auto& [arithmetic, kernel, settings] = candidate.configuration;
    if (arithmetic != Arithmetic::kFft) {
      families.insert(candidate.configuration.name());
    } else if (kernel == Kernel::kFixedShape) {
      families.insert(settings.reproducible != 0 ? "fixed-shape" : candidate.configuration.text());
    } else if (kernel == Kernel::kThroughput) {
      families.insert(planner.key_form().interleaved || settings.reproducible != 0 ? "latency"
                                                                                   : "throughput");
    } else {
      families.insert(kernel == Kernel::kLatency ? "latency" : "general");
    }
  }
  return families;
}

}  // namespace

TEST_CASE("reproducible butterflies give the same bits in any passes", "[reproducible]") {
  const auto way = GENERATE(fft::Direction::kForward, fft::Direction::kInverse);
  const Spectrum expected = transformed({4, 3}, way, true);
  for (const std::vector<int>& passes : std::vector<std::vector<int>>{
           {3, 4}, {5, 2}, {2, 5}, {2, 2, 3}, {3, 3, 1}, {1, 1, 1, 1, 1, 1, 1}}) {
    CHECK(have_equal_bits(transformed(passes, way, true), expected));
  }
  // The plain butterflies compute the same transform, but not the same bits.
  const Spectrum plain = transformed({4, 3}, way, false);
  CHECK_FALSE(have_equal_bits(transformed({3, 4}, way, false), plain));
  for (size_t i = 0; i < plain.size(); ++i) {
    REQUIRE(std::hypot(plain[i].re - expected[i].re, plain[i].im - expected[i].im) < 1e-12);
  }
}

// Stored keybundles take a monomial from monomial(), and the fixed-shape kernel forms the same
// product from root(). One plan may use either, by its batch.
TEST_CASE("a monomial has the bits of the product of its coarse and fine roots", "[reproducible]") {
  const u32 size = GENERATE(256, 2048, 16384);
  const std::vector<Complex> array = fft::FourierTables::compute(size);
  const fft::FourierTables tables(array.data(), size);
  const u32 fine_roots = 2 * size / 32;
  for (u32 degree = 0; degree < 2 * size; ++degree) {
    const u32 slot = degree % (size / 2) / 3;
    const u32 exponent = tables.exponent(slot, tables.log_slots()) * degree;
    const u32 fine = exponent % fine_roots;
    using Bits = std::array<u64, 2>;
    REQUIRE(std::bit_cast<Bits>(tables.monomial(slot, degree)) ==
            std::bit_cast<Bits>(tables.root(exponent - fine) * tables.root(fine)));
  }
}

TEST_CASE("a reproducible planner lists one family, and reads the usual key", "[reproducible]") {
  for (const Parameters& set : test::sets_in("all")) {
    for (const char* name : {"h100", "a100", "rtx4090"}) {
      INFO(set.name << " on " << name);
      const Planner usual(shape_of(set), card(name));
      const Planner asked(shape_of(set), card(name), asking(true));
      REQUIRE(families_of(asked).size() == 1);
      CHECK(asked.plan(1).is_reproducible);
      CHECK(asked.key_form() == usual.key_form());
      CHECK(families_of(Planner(shape_of(set), card(name), asking(true, 16))) ==
            families_of(asked));
      // A default plan may claim the promise only if it gives the words of one that is asked to.
      CHECK(usual.plan(1).is_reproducible == (families_of(usual) == families_of(asked)));
    }
  }
}

TEST_CASE("plans are reproducible by default where that costs nothing", "[reproducible]") {
  const Planner all(shape_of("2_2-mb4"), card("h100"), {}, {}, Planner::Scope::kAll);
  CHECK(families_of(all) == std::set<std::string>{"latency"});
  CHECK(all.plan(7).is_reproducible);
  CHECK_FALSE(Planner(shape_of("2_2-mb4"), card("a100")).plan(7).is_reproducible);
  CHECK_FALSE(Planner(shape_of("2_2"), card("h100")).plan(7).is_reproducible);
  CHECK(Planner(shape_of("4_4"), card("h100")).plan(7).is_reproducible);
  for (const char* variant : {"exact", "integer"}) {
    CHECK(Planner(shape_of("1_1"), card("a100"), Variant::parse(variant)).plan(7).is_reproducible);
  }
}

TEST_CASE("by the model, a reproducible plan keeps three quarters of the speed", "[reproducible]") {
  for (const std::string& sets : {std::string("all"), test::kSampleShapes}) {
    for (const Parameters& set : test::sets_in(sets)) {
      const Planner usual(shape_of(set), card("h100"));
      const Planner asked(shape_of(set), card("h100"), asking(true));
      for (const size_t batch : {1, 32, 132, 2112}) {
        INFO(set.name << ", batch " << batch);
        CHECK(usual.plan(batch).chosen.microseconds >=
              0.75 * asked.plan(batch).chosen.microseconds);
      }
    }
  }
}

TEST_CASE("without NVRTC a reproducible plan is refused, and never gives other words",
          "[reproducible]") {
  const PlanningResources without{.why_no_compiler = [] { return "there is no compiler"; }};
  const BootstrapShape own = shape_of(test::sets_in(test::kSampleShapes).at(0));
  for (const char* name : {"h100", "rtx4090"}) {
    CHECK_THROWS_WITH(Planner(own, card(name), asking(true), without),
                      mentions("reproducible") && mentions("there is no compiler"));
    CHECK_FALSE(Planner(own, card(name), {}, without).plan(1).is_reproducible);
    CHECK(Planner(own, card(name), asking(true, 1, "exact"), without).plan(1).is_reproducible);
  }
  CHECK(Planner(shape_of("2_2"), card("h100"), asking(true), without).plan(1).is_reproducible);
}

TEST_CASE("tuning keeps the rows of reproducible plans apart", "[reproducible]") {
  const test::TemporaryDirectory cache;
  setenv("FHEGPU_CACHE_DIR", cache.path().c_str(), 1);
  const BootstrapShape shape = shape_of(test::sets_in(test::kSampleShapes).at(0));
  const UserRows rows(card("h100"));
  const auto planner = [&](bool reproducible) {
    return Planner(shape, card("h100"), asking(reproducible), {.user_rows = rows});
  };
  const Configuration usual = planner(false).ranked(2112).at(30).configuration;
  const Configuration reproducible = planner(true).ranked(2112).at(50).configuration;

  rows.keep({StepShape::of(shape, {}), 2112, 50'000, usual});
  Configuration twin = usual;
  twin.settings.reproducible = 1;
  CHECK(planner(true).plan(2112).chosen.configuration == twin);

  rows.keep({StepShape::of(shape, {}), 2112, 54'000, reproducible, /*is_restricted=*/true});
  CHECK(planner(true).plan(2112).chosen.configuration == reproducible);
  CHECK(planner(false).plan(2112).chosen.configuration == usual);
}

TEST_CASE("what won among reproducible configurations does not win other plans", "[reproducible]") {
  const test::TemporaryDirectory cache;
  setenv("FHEGPU_CACHE_DIR", cache.path().c_str(), 1);
  const Parameters set = test::set_named("2_2");
  const backends::Planning usual = backends::Planning::for_card("h100");
  const backends::Planning asked = usual.asking_for(true);
  const auto choice = [&](const backends::Planning& planning) {
    return planning.rank(set, "", 2112).candidates.front();
  };
  const backends::Candidate fastest = choice(usual);
  const std::string slower = choice(asked).configuration;
  REQUIRE(slower != fastest.configuration);

  asked.keep(asked.row(set, slower, 2112, 1.14 * fastest.predicted_ms));
  CHECK(choice(asked).configuration == slower);
  CHECK(choice(asked).predicted_by == "tuning");
  CHECK(choice(usual).configuration == fastest.configuration);
  CHECK(choice(usual).predicted_ms == fastest.predicted_ms);

  // An ordinary tuning that finds the same configuration has compared it with all others.
  usual.keep(usual.row(set, slower, 2112, 1.14 * fastest.predicted_ms));
  CHECK(choice(usual).configuration == slower);
  // Where all plans are reproducible, the option restricts nothing.
  const Parameters multi_bit = test::set_named("2_2-mb4");
  CHECK(asked.row(multi_bit, "latency", 1, 1) == usual.row(multi_bit, "latency", 1, 1));
}

TEST_CASE("sixteen streams of 32 get the throughput kernel", "[streams]") {
  for (const char* set : {"2_2", "2_2-mb4"}) {
    const auto plan = [&](u32 streams) {
      return Planner(shape_of(set), card("h100"), asking(false, streams)).plan(32);
    };
    CHECK(plan(1).chosen.configuration.kernel == Kernel::kLatency);
    CHECK(plan(16).chosen.configuration.kernel == Kernel::kThroughput);
    CHECK(plan(16).schedule().chunk == 32);
  }
}

TEST_CASE("sixteen plans of 32 need under 1 GB of scratch together", "[streams]") {
  for (const Parameters& set : test::sets_in("all")) {
    const ParameterSet checked = backends::kernel_set(set);
    for (const char* name : {"h100", "a100", "rtx4090"}) {
      INFO(set.name << " on " << name);
      const BootstrapPlan plan = Planner(checked.bootstrap, card(name), asking(false, 16)).plan(32);
      // A keyswitch and the rotation after it use the same scratch, beside the LWEs between them.
      const size_t keyswitch =
          keyswitch::plan_keyswitch(checked.keyswitch, 32, card(name)).scratch_bytes;
      const size_t between = 32 * checked.small_words() * sizeof(u64);
      CHECK(16 * (between + std::max(plan.scratch_bytes(), keyswitch)) < 1'000'000'000);
      // A cooperative grid that took the whole GPU would make the streams take turns.
      if (const auto* const staged = std::get_if<StagedPlan>(&plan.kernel)) {
        CHECK(16 * staged->blocks <= 2 * card(name).multiprocessors);
      }
    }
  }
}

TEST_CASE("any number of streams has a plan", "[streams]") {
  for (const char* set : {"2_2", "2_2-mb4", "3_3-mb4", "4_4", "bool"}) {
    for (const u32 streams : {2, 3, 100, 1024}) {
      const Planner planner(shape_of(set), card("h100"), asking(false, streams));
      for (const size_t batch : {0, 1, 33, 5000}) {
        INFO(set << ", " << streams << " streams of " << batch);
        const BootstrapPlan plan = planner.plan(batch);
        CHECK(std::isfinite(plan.chosen.microseconds));
        CHECK(plan.schedule().tail.count == 0);
      }
    }
  }
}

TEST_CASE("the library takes both options, and the struct of its first release", "[reproducible]") {
  const auto host = fhegpu::Context::host();
  const fhegpu_parameter_set set = builtin_set("toy");
  using fhegpu::BootstrapPlan;
  CHECK(BootstrapPlan(host, set, 3, {0, nullptr, 1, 16, 0, 0, 0}).is_reproducible());
  CHECK_THROWS_WITH(BootstrapPlan(host, set, 3, {0, nullptr, 2, 0, 0, 0, 0}),
                    mentions("options.reproducible"));
  CHECK_THROWS_WITH(BootstrapPlan(host, set, 3, {0, nullptr, 0, 1025, 0, 0, 0}),
                    mentions("options.streams"));
  CHECK(fhegpu_plan_is_reproducible(nullptr) == 0);

  // What lies past a caller's shorter struct is not read.
  const fhegpu_plan_options older{
      offsetof(fhegpu_plan_options, reproducible), "exact", 7, 7777, 1, 7, 7};
  fhegpu_plan* plan = nullptr;
  CHECK(fhegpu_plan_bootstrap(host.get(), &set, 3, &older, &plan).code == FHEGPU_OK);
  fhegpu_plan_destroy(plan);
}

}  // namespace fhegpu::kernels::bootstrap
