// Tests the parts of a bootstrap as operations: correct kernels pass, on many sets, and each
// planted fault is caught and named.

#include <set>

#include <fmt/format.h>

#include "app/backends/backend.hpp"
#include "app/harness/timing.hpp"
#include "app/reference/keys.hpp"
#include "tests/plugin/conventional/running.hpp"
#include "tests/plugin/faults.hpp"
#include "tests/support/random_sets.hpp"

namespace fhegpu {
namespace {

const std::string kSets = fmt::format("--params toy --params toy-bool --params {} --params {}",
                                      test::kOddShapes, test::kVectorSets);

test::Outcome with_parts(const std::string& fault, const std::string& arguments) {
  return test::fhegpu(fmt::format("{} --backend {} --json -", arguments,
                                  harness::shell_word(test::built("libparts.so"))),
                      fmt::format("{}={}", test::plugin::kFaultVariable, fault));
}

/// Returns the operations of which a case passed.
std::set<std::string> passed_in(const test::Outcome& outcome) {
  INFO(outcome.err);
  REQUIRE(outcome.exit_code == 0);
  const nlohmann::json results = outcome.json();
  std::set<std::string> ops;
  for (const auto& result : results["cases"]) {
    if (result["status"] == "pass") ops.insert(result["op"].get<std::string>());
  }
  return ops;
}

struct Fault {
  std::string name;
  std::string op;
  std::string set;
  std::string stage;
  std::string says{};  ///< Text that the diff must contain.
};

}  // namespace

TEST_CASE("a plugin may have one part and nothing else", "[parts]") {
  for (const std::string command : {"verify", "bench"}) {
    const std::string arguments = command + " --params toy --batch 12";
    CHECK(passed_in(with_parts("poly-product-only", arguments)) ==
          std::set<std::string>{"poly-product"});
    CHECK(passed_in(with_parts("external-product-only", arguments)) ==
          std::set<std::string>{"external-product"});
    CHECK(passed_in(test::fhegpu_with_fault("blind-rotate-only", arguments + " --json -")) ==
          std::set<std::string>{"blind-rotate"});
  }
  const test::Outcome absent = with_parts("poly-product-only", "verify --op external-product");
  CHECK(absent.exit_code == 4);
  CHECK_THAT(absent.err, mentions("the plugin has no external_product"));
}

TEST_CASE("each fault of a product is caught and named", "[parts]") {
  const std::vector<Fault> faults{
      {"44-bit-twiddles", "poly-product", "toy", "polynomial product", "declare precision_bits"},
      {"36-bit-factors", "poly-product", "toy", "polynomial product", "precision_bits as 36"},
      {"float-twiddles", "poly-product", "toy-bool", "polynomial product"},
      {"narrow-digits", "poly-product", "toy", "polynomial product"},
      {"skips-a-zero-constant-term", "poly-product", "toy", "polynomial product of edge inputs",
       "product 5, coefficient 0"},
      {"skips-the-last-item", "poly-product", "toy", "polynomial product", "never written"},
      {"exact-but-for-one-bit", "poly-product", "toy", "polynomial product", "coefficient 255"},
      {"promises-but-depends-on-batch", "poly-product", "toy", "the same words at batch 1"},
      {"44-bit-twiddles", "external-product", "toy", "external product", "declare precision_bits"},
      {"36-bit-factors", "external-product", "toy", "external product", "precision_bits as 36"},
      {"saturating-conversion", "external-product", "toy", "external product"},
      {"truncation", "external-product", "toy", "external product",
       "bootstrap_digits as truncated"},
      {"two-levels-swapped", "external-product", "two-levels-k2", "external product",
       "GGSW rows in another order"},
      {"exact-with-ties-to-even", "external-product", "toy", "external product"},
      {"keeps-keys-of-the-same-shape", "external-product", "toy", "other keys of the same shape"},
  };
  for (const auto& [name, op, set, stage, says] : faults) {
    INFO(name << " in " << op);
    const nlohmann::json diff = test::conventional::first_diff(
        with_parts(name, fmt::format("verify --op {} --batch 13 {} --only {}", op, kSets, set)));
    CHECK(diff["stage"] == stage);
    CHECK_THAT(diff.dump(), mentions(says));
  }
}

TEST_CASE("each fault of a blind rotation is caught and named", "[parts]") {
  const std::vector<Fault> faults{
      {"44-bit-twiddles", "blind-rotate", "toy", "step 0 of the rotation"},
      {"off-by-one", "blind-rotate", "toy", "step 0 of the rotation", "rotated by one"},
      {"step-7-of-the-key", "blind-rotate", "toy", "step 7 of the rotation"},
      {"rotation-clears-its-last-word", "blind-rotate", "toy", "output phase"},
      {"exact-backward-undeclared", "blind-rotate", "multi-bit-2", "exact rotation"},
      {"biased-rounding", "blind-rotate", "multi-bit-2", "output noise"},
      {"keeps-keys-of-the-same-shape", "blind-rotate", "toy", "other keys of the same shape"},
  };
  for (const auto& [name, op, set, stage, says] : faults) {
    INFO(name);
    const nlohmann::json diff = test::conventional::first_diff(test::fhegpu_with_fault(
        name, fmt::format("verify --op {} --batch {} {} --only {} --json -", op,
                          stage == "output noise" ? 1000 : 9, kSets, set)));
    CHECK(diff["stage"] == stage);
    CHECK_THAT(diff.dump(), mentions(says));
  }
}

TEST_CASE("correct parts pass on either torus and under conventions", "[parts]") {
  const std::string sets = " --params toy --params toy-bool --params toy-mb2 --params toy-drift";
  for (const char* behaviour : {"none", "exact", "promises"}) {
    test::conventional::check_all_pass(
        with_parts(behaviour, "verify --op poly-product,external-product --batch 11" + sets));
  }
  test::conventional::check_all_pass(
      test::fhegpu("verify --backend reference --op poly-product,external-product,blind-rotate "
                   "--batch 3 --json -" +
                   sets));
  test::conventional::check_all_pass(
      test::fhegpu("verify --backend cpu --op blind-rotate --variant all --json -" + sets));
  for (const char* habits : {"bootstrap-truncated", "monomial-after plain-tables", "gate-tables"}) {
    INFO(habits);
    test::conventional::check_all_pass(
        test::conventional::run(habits, "verify --op blind-rotate --params toy-bool --json -"));
  }
}

TEST_CASE("correct parts raise no false alarm on random sets", "[parts][random-sets]") {
  const auto products = backends::make_plugin_backend(test::built("libparts.so"), {});
  const auto host = backends::make_cpu_backend();
  size_t passed = 0;
  for (size_t index = 0; index < 60; ++index) {
    const Parameters set = test::random_set(index);
    if (set.ggsw_words() > 1 << 15 || set.bootstrap_key_bytes() > 4 << 20) continue;
    const SharedKeys keys = std::make_shared<reference::Keys>(set, index);
    for (const std::string op : {"poly-product", "external-product", "blind-rotate"}) {
      const harness::CaseResult result = test::verify(op == "blind-rotate" ? *host : *products,
                                                      {.op = op, .batch = 11}, keys, {}, index);
      INFO(op << " of random set " << index << ": " << result.reason);
      CHECK(result.status != harness::Status::kFail);
      passed += result.status == harness::Status::kPass ? 1 : 0;
    }
  }
  CHECK(passed >= 60);
}

TEST_CASE("a part reports its error in bits", "[parts]") {
  const auto error_of = [](const std::string& behaviour) -> nlohmann::json {
    return with_parts(behaviour, "verify --op poly-product --params toy --batch 32")
        .json()["cases"][0]["error_bits"];
  };
  CHECK(error_of("exact") == nlohmann::json{{"rms", 0}, {"largest", 0}, {"bound", 0}});
  const nlohmann::json fft = error_of("none");
  CHECK(fft["rms"] > 0);
  CHECK(fft["rms"] < fft["largest"]);
  CHECK(fft["largest"] < fft["bound"]);
  // Each of N = 256 products has a rounding of the variance 2^56 / 12. Its digit of B bits has the
  // variance 2^2B / 12, except that one in 16 is extreme and has three times as much.
  const double expected =
      std::log2(256 * (1 + 2.0 / 16) / 144) / 2 + 28 + test::set_named("toy").pbs.base_log;
  CHECK_THAT(error_of("36-bit-factors")["rms"].get<double>(), WithinAbs(expected, 0.1));
}

TEST_CASE("the work of the products is as counted by hand", "[parts]") {
  // An FFT has 5120 butterflies, and a product of spectra 1024 complex ones.
  const Parameters set = test::set_named("2_2-mb4");
  CHECK(harness::poly_product_work(set, 3).demands ==
        harness::Demands{{backends::Resource::kFp64, 3 * (3 * 5120 * 6 + 1024 * 4)},
                         {backends::Resource::kMemory, 3 * 3 * 2048 * 8}});
  CHECK(harness::external_product_work(set, 3).demands ==
        harness::Demands{{backends::Resource::kFp64, 3 * (4 * 5120 * 6 + 4096 * 4)},
                         {backends::Resource::kMemory, (3 * 2 * 4096 + 8192) * 8}});
}

}  // namespace fhegpu
