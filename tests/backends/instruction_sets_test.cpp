// The host's loops are compiled for several instruction sets, and a context runs only one of them.
// These tests run each one that the processor has.

#include <cstdlib>
#include <optional>
#include <random>

#include "app/ops/operations.hpp"
#include "kernels/fft/host.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

using kernels::InstructionSet;
using kernels::Threads;

/// Sets FHEGPU_MAX_ISA for as long as it exists.
class InstructionLimit {
 public:
  explicit InstructionLimit(const std::string& name) {
    if (const char* const value = std::getenv(kVariable)) earlier_ = value;
    setenv(kVariable, name.c_str(), 1);
  }
  ~InstructionLimit() { earlier_ ? setenv(kVariable, earlier_->c_str(), 1) : unsetenv(kVariable); }
  InstructionLimit(const InstructionLimit&) = delete;
  InstructionLimit& operator=(const InstructionLimit&) = delete;

 private:
  static constexpr const char* kVariable = "FHEGPU_MAX_ISA";

  std::optional<std::string> earlier_;
};

InstructionSet chosen_instructions() { return Threads::of_this_machine(1).instructions; }

/// Returns the names of the sets that this processor has, in the order of InstructionSet.
std::vector<std::string> supported_sets() {
  const InstructionLimit none("");
  std::vector<std::string> names{"baseline", "avx2", "avx512"};
  names.resize(static_cast<size_t>(chosen_instructions()) + 1);
  return names;
}

}  // namespace

TEST_CASE("FHEGPU_MAX_ISA chooses the host's instructions", "[backends]") {
  const std::vector<std::string> names = supported_sets();
  for (size_t index = 0; index < names.size(); ++index) {
    const InstructionLimit limit(names[index]);
    CHECK(static_cast<size_t>(chosen_instructions()) == index);
  }
  {
    // A limit above what the processor has is no error, so one setting can serve many machines.
    const InstructionLimit limit("avx512");
    CHECK(static_cast<size_t>(chosen_instructions()) == names.size() - 1);
  }
  const InstructionLimit limit("avx3");
  CHECK_THROWS_WITH(Context::host(),
                    mentions("FHEGPU_MAX_ISA: is 'avx3'; expected baseline, avx2 or avx512"));
}

TEST_CASE("the host's FFT multiplies at every size with every instruction set", "[backends]") {
  using namespace kernels;
  const std::string name = GENERATE(from_range(supported_sets()));
  const InstructionLimit limit(name);
  std::mt19937 random(1);
  for (u32 size = 256; size <= 65536; size *= 2) {
    INFO(name << ", N = " << size);
    const std::vector<Complex> constants = fft::FourierTables::compute(size);
    const fft::FourierTables tables(constants.data(), size);
    const fft::HostFft transforms(tables, chosen_instructions());
    std::vector<int> integers(size);
    std::vector<fft::Square> values(size / 2 / fft::Square::kSize);
    for (u32 i = 0; i < size; ++i) {
      *fft::coefficient(values, i) = integers[i] = static_cast<int>(random() % 2001) - 1000;
    }

    // A product with the monomial of each slot rotates the polynomial only if every slot lies where
    // it should.
    const u32 degree = static_cast<u32>(random()) % (2 * size) | 1;
    transforms.transform(fft::Direction::kForward, values);
    for (u32 slot = 0; slot < size / 2; ++slot) {
      fft::Square& square = values[slot / fft::Square::kSize];
      const u32 position = transposed(slot) % fft::Square::kSize;
      square.store(position, square.load<double>(position) * tables.monomial(slot, degree));
    }
    transforms.transform(fft::Direction::kInverse, values);

    u32 wrong = 0;
    for (u32 i = 0; i < size; ++i) {
      const double expected = negacyclic_at(integers.data(), size, i - degree);
      wrong += std::rint(*fft::coefficient(values, i) * 2 / size) != expected ? 1 : 0;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("the cpu backend passes at every odd shape with every instruction set", "[backends]") {
  const std::string name = GENERATE(from_range(supported_sets()));
  INFO(name);
  const InstructionLimit limit(name);
  const auto backend = backends::make_cpu_backend();
  for (const std::string& file : {test::kOddShapes, test::kTunedShapes}) {
    for (const Parameters& set : test::sets_in(file)) {
      CHECK_THAT(test::failures_of(*backend, set, 3), Catch::Matchers::Equals(""));
    }
  }
  // These two have a classic and a multi-bit squash, and packing in both sizes of word.
  for (const char* set : {"toy", "toy-mb2"}) {
    CHECK_THAT(test::failures_of(*backend, test::set_named(set), 3), Catch::Matchers::Equals(""));
  }
}

TEST_CASE("the cpu backend draws every kind of random number from every offset", "[backends]") {
  const std::string name = GENERATE(from_range(supported_sets()));
  const InstructionLimit limit(name);
  const auto backend = backends::make_cpu_backend();
  const harness::Selection selection{
      .on_gpu = true, .batches = {1, 40001, 40002, 40003}, .log_sizes = {0}};
  const std::vector<harness::CaseId> ids = ops::kRng.cases(selection, nullptr);
  CHECK(ids.size() == 4 * 14);
  for (const harness::CaseId& id : ids) {
    const harness::CaseResult result = test::verify(*backend, id, nullptr);
    INFO(name << ", " << id.label() << ": " << result.reason);
    CHECK(result.status == harness::Status::kPass);
  }
}

TEST_CASE("the host's words do not depend on how threads divide a batch", "[backends]") {
  const std::string name = GENERATE(from_range(supported_sets()));
  const InstructionLimit limit(name);
  const SharedKeys keys = test::keys_of(GENERATE("toy", "with-companions-mb4"));
  // One thread takes these in several groups, and as many threads take one ciphertext each.
  constexpr size_t kCount = 19;
  const auto result = [&](uint32_t threads) {
    test::Pipeline pipeline(Context::host(threads), keys, kCount);
    pipeline.enqueue();
    return pipeline.result().download();
  };
  const std::vector<Word> expected = result(1);
  CHECK((result(3) == expected));
  CHECK((result(kCount) == expected));
}

}  // namespace fhegpu
