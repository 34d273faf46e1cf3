// The library's operations must put all their work on the caller's stream, and never wait for it.

#include <future>
#include <numeric>

#include "app/checks/inputs.hpp"
#include "app/noise/packing.hpp"
#include "app/reference/bit_reverse.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/rand.hpp"
#include "app/reference/rng.hpp"
#include "kernels/runtime/device.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/library.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu {
namespace {

using kernels::check;
using kernels::copy_async;
using kernels::fill_bytes_async;
using kernels::Stream;
using kernels::u32;

cudaStream_t handle_of(const Stream& stream) { return kernels::StreamView(stream).handle(); }

/// Runs `enqueue` while the stream is held up, then lets it go and waits. Work on any other stream
/// would run too early, and a call that synchronised would outlast the hold.
void run_behind_a_hold(const Stream& stream, const std::function<void()>& enqueue) {
  struct Hold {
    std::promise<void> release;
    bool timed_out = false;
  } hold;
  const auto wait = [](void* data) {
    auto& held = *static_cast<Hold*>(data);
    held.timed_out =
        held.release.get_future().wait_for(std::chrono::seconds(20)) == std::future_status::timeout;
  };
  check(cudaLaunchHostFunc(handle_of(stream), wait, &hold), "hold the stream");
  enqueue();
  hold.release.set_value();
  stream.synchronize();
  CHECK_FALSE(hold.timed_out);
}

/// A capture fails on any call that allocates or synchronises.
void capture_and_launch(const Stream& stream, const std::function<void()>& enqueue,
                        const std::function<void()>& before_launch) {
  cudaStream_t handle = handle_of(stream);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(handle, cudaStreamCaptureModeGlobal), "start a capture");
  enqueue();
  check(cudaStreamEndCapture(handle, &graph), "end the capture");
  check(cudaGraphInstantiate(&executable, graph), "instantiate the graph");
  before_launch();
  check(cudaGraphLaunch(executable, handle), "launch the graph");
  stream.synchronize();
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

void run_as_a_graph(const Stream& stream, const std::function<void()>& enqueue) {
  capture_and_launch(stream, enqueue, [] {});
}

/// Calls `verify` after each way of running, with the buffers cleared before it. Nothing runs
/// beforehand, since the plan must have loaded its kernels.
void check_ordering(const Stream& stream, const std::function<void()>& clear,
                    const std::function<void()>& enqueue, const std::function<void()>& verify) {
  for (const auto run : {run_behind_a_hold, run_as_a_graph}) {
    clear();
    stream.synchronize();
    run(stream, enqueue);
    verify();
  }
}

template <class... Buffers>
auto clearing(const Stream& stream, const Buffers&... buffers) {
  return [&] { (fill_bytes_async(buffers.data(), buffers.size(), 0, stream), ...); };
}

class PinnedWords {
 public:
  explicit PinnedWords(size_t count) : count_(count) {
    void* data = nullptr;
    check(cudaMallocHost(&data, count * sizeof(u32)), "allocate page-locked memory");
    data_.reset(static_cast<u32*>(data));
  }

  [[nodiscard]] std::span<u32> span() const { return {data_.get(), count_}; }

 private:
  std::unique_ptr<u32, cudaError_t (*)(void*)> data_{nullptr, cudaFreeHost};
  size_t count_;
};

}  // namespace

TEST_CASE("random numbers follow a producer and precede a consumer", "[gpu]") {
  test::gpu_or_skip();
  constexpr int kLogSize = 14;
  const Context gpu = Context::gpu();
  const Stream stream;
  const Workspace workspace(std::span<std::byte>(), handle_of(stream));
  Buffer<u32> values(gpu, 1 << kLogSize);
  Buffer<u32> reversed(gpu, values.size());
  const bool philox = GENERATE(true, false);
  const RandomNumbersPlan random(gpu, philox ? FHEGPU_PHILOX : FHEGPU_MRG32K3A, FHEGPU_BITS,
                                 sizeof(u32), values.size() - 1);
  const BitReversalPlan reversal(gpu, kLogSize, sizeof(u32));

  // The generator overwrites all but the last of the producer's words, and the consumer moves them.
  const auto enqueue = [&] {
    fill_bytes_async(values.data(), values.size(), 0xff, stream);
    random.run(5, 8, values, workspace);
    reversal.run(values, reversed, workspace);
  };
  const auto expected = reference::random_numbers(
      {philox ? Engine::kPhilox : Engine::kMrg32k3a, Distribution::kBits, 4, 5, 8, values.size()},
      0, values.size());
  check_ordering(stream, clearing(stream, values, reversed), enqueue, [&] {
    const std::vector<u32> got = reversed.download();
    CHECK(got.back() == ~0U);
    for (size_t i = 0; i + 1 < values.size(); ++i) {
      REQUIRE(got[reference::reversed_index(i, kLogSize)] == expected[i].value);
    }
  });
}

TEST_CASE("rand then keyswitch then bootstrap stay in order on one stream", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  const SharedKeys keys = test::keys_of(GENERATE("tuned", "tuned-mb4"));
  const Parameters& set = keys->parameters();
  const auto integers = RandomIntegers::full(set, 3, 2, 4);
  const size_t count = integers.count * integers.blocks;
  const size_t large_words = set.large_dimension() + 1;
  const auto doubled = [](Word m) { return 2 * m % 16; };

  const Context gpu = Context::gpu();
  const Stream stream;
  const Key switching = test::imported_key(gpu, *keys, FHEGPU_KEYSWITCH_KEY);
  const Buffer<Word> table(gpu, lookup_table(backends::library_set(set), doubled));
  Buffer<Word> random(gpu, count * large_words);
  Buffer<Word> outputs(gpu, count * large_words);

  for (const std::string& variant : backend->variants_for(set)) {
    INFO(set.name << " " << variant);
    const fhegpu_plan_options options = test::options_for(variant.c_str());
    const Key rotating = test::imported_key(gpu, *keys, FHEGPU_BOOTSTRAP_KEY, variant.c_str());
    const EncryptedRandPlan rand(gpu, backends::library_set(set), integers.count, 4, 8, options);
    const KeyswitchBootstrapPlan bootstrap(gpu, backends::library_set(set), count, options);
    Buffer<std::byte> scratch(gpu, std::max(rand.scratch_bytes(), bootstrap.scratch_bytes()));
    const Workspace workspace(scratch, handle_of(stream));
    const auto enqueue = [&] {
      rand.run(rotating, std::as_bytes(std::span(&integers.seed, 1)), random, workspace);
      bootstrap.run(switching, rotating, random, table, outputs, workspace);
    };
    check_ordering(stream, clearing(stream, random, outputs, scratch), enqueue, [&] {
      const LweList got(outputs.download(), large_words);
      const std::vector<Word> values = reference::clear_rand(*keys, integers);
      for (size_t c = 0; c < count; ++c) {
        CHECK(reference::decode(set, reference::phase(got[c], keys->secrets().large)) ==
              doubled(values[c]));
      }
    });
  }
}

TEST_CASE("values survive compression and squashing on one stream", "[gpu]") {
  test::gpu_or_skip();
  test::Pipeline pipeline(Context::gpu(), test::keys_of(GENERATE("with-companions-mb4", "2_2")),
                          300);
  const Stream stream;
  check_ordering(
      stream, clearing(stream, pipeline.result()), [&] { pipeline.enqueue(handle_of(stream)); },
      [&] {
        for (const double error : pipeline.errors())
          CHECK(error < std::ldexp(1.0, noise::kLog2LargestSquashedNoise));
      });
}

TEST_CASE("a circuit's rounds stay in order on one stream", "[gpu]") {
  test::gpu_or_skip();
  const SharedKeys keys = test::keys_of("toy");
  const Parameters& set = keys->parameters();
  const Context gpu = Context::gpu();
  const Stream stream;
  const Key switching = test::imported_key(gpu, *keys, FHEGPU_KEYSWITCH_KEY);
  const Key rotating = test::imported_key(gpu, *keys, FHEGPU_BOOTSTRAP_KEY);
  const CircuitPlan plan(gpu, backends::library_set(set), 1, {0, FHEGPU_ADD, 6, 0});

  // From the lowest block up, these are 7 and 13, whose sum is 20.
  const std::vector<Word> blocks{3, 1, 0, 1, 3, 0};
  const std::vector<Word> expected{0, 1, 1};
  checks::Inputs random(1, {"circuit"});
  LweList operands = random.uniform_ciphertexts(set, KeyChoice::kLarge, blocks.size());
  for (size_t i = 0; i < blocks.size(); ++i)
    random.encrypt(*keys, KeyChoice::kLarge, blocks[i] * set.delta(), operands[i]);
  const Buffer<Word> inputs(gpu, operands.values());
  Buffer<Word> outputs(gpu, inputs.size() / 2);
  Buffer<std::byte> scratch(gpu, plan.scratch_bytes());
  const auto enqueue = [&] {
    plan.run(switching, rotating, inputs, outputs, {scratch, handle_of(stream)});
  };
  const auto check_sum = [&] {
    const LweList sum(outputs.download(), set.large_dimension() + 1);
    for (size_t i = 0; i < expected.size(); ++i)
      CHECK(reference::decode(set, reference::phase(sum[i], keys->secrets().large)) == expected[i]);
  };
  check_ordering(stream, clearing(stream, outputs, scratch), enqueue, check_sum);

  // A graph must keep the tables of a plan that is gone. Otherwise the next plan would get their
  // memory, and the graph would subtract.
  clearing(stream, outputs, scratch)();
  std::optional<CircuitPlan> replaced(std::in_place, gpu, backends::library_set(set), 1,
                                      fhegpu_circuit{0, FHEGPU_ADD, 6, 0});
  capture_and_launch(
      stream,
      [&] { replaced->run(switching, rotating, inputs, outputs, {scratch, handle_of(stream)}); },
      [&] {
        replaced.emplace(gpu, backends::library_set(set), 1, fhegpu_circuit{0, FHEGPU_SUB, 6, 0});
      });
  check_sum();
}

TEST_CASE("bit reversal takes host and device memory on either side", "[gpu]") {
  test::gpu_or_skip();
  constexpr int kLogSize = 13;
  constexpr size_t kCount = size_t{2} << kLogSize;
  const Context gpu = Context::gpu();
  const Stream stream;
  std::vector<u32> source(kCount);
  std::iota(source.begin(), source.end(), 0);
  const Buffer<u32> device(gpu, 2 * kCount);
  const PinnedWords pinned(2 * kCount);
  std::vector<u32> pageable(2 * kCount);
  const std::array memories{device.data(), pinned.span().data(), pageable.data()};

  const size_t from = GENERATE(0, 1, 2);
  const size_t to = GENERATE(0, 1, 2);
  const size_t apart = GENERATE(0, 1);
  const std::span input(memories[from], kCount);
  const std::span output(memories[to] + apart * kCount, kCount);
  const BitReversalPlan plan(gpu, kLogSize, sizeof(u32), 2);
  Buffer<u32> scratch(gpu, to == 0 ? 0 : kCount);
  if (to != 0) CHECK_THROWS_WITH(plan.run(input, output), mentions("scratch has 0 bytes"));
  const auto enqueue = [&] { plan.run(input, output, {scratch, handle_of(stream)}); };
  copy_async(input.data(), source.data(), kCount, stream);
  stream.synchronize();
  if (from == 2 || to == 2) {
    enqueue();
  } else {
    run_behind_a_hold(stream, enqueue);
  }
  stream.synchronize();

  std::vector<u32> got(kCount);
  copy_async(got.data(), output.data(), kCount, stream);
  stream.synchronize();
  for (size_t i = 0; i < kCount; ++i) REQUIRE(got[i] == reference::reversed_position(i, kLogSize));
}

TEST_CASE("empty work launches nothing", "[gpu]") {
  test::gpu_or_skip();
  const Context gpu = Context::gpu();
  const SharedKeys keys = test::keys_of("tuned-mb4");
  const fhegpu_parameter_set set = backends::library_set(keys->parameters());
  const Key switching = test::imported_key(gpu, *keys, FHEGPU_KEYSWITCH_KEY);
  const Key rotating = test::imported_key(gpu, *keys, FHEGPU_BOOTSTRAP_KEY);
  const Key bundling = test::imported_key(gpu, *keys, FHEGPU_KEYBUNDLE_KEY);
  const KeyswitchBootstrapPlan bootstrap(gpu, set, 0);
  const EncryptedRandPlan rand(gpu, set, 0, 4, 8);
  Buffer<std::byte> scratch(gpu, std::max(bootstrap.scratch_bytes(), rand.scratch_bytes()));
  std::vector<Word> none;
  CHECK_NOTHROW(bootstrap.run(switching, rotating, none, none, none, scratch));
  CHECK_NOTHROW(rand.run(rotating, std::array<std::byte, 16>{}, none, scratch));
  CHECK_NOTHROW(KeybundlePlan(gpu, set, 0).run(bundling, none, none, {}));
  CHECK_NOTHROW(BitReversalPlan(gpu, 3, 4, 0).run(none, none));
  CHECK_NOTHROW(RandomNumbersPlan(gpu, FHEGPU_PHILOX, FHEGPU_BITS, 4, 0).run(0, 0, none));
  CHECK_NOTHROW(test::Pipeline(gpu, test::keys_of("toy"), 0).enqueue());
  CHECK_NOTHROW(gpu.synchronize());
}

}  // namespace fhegpu
