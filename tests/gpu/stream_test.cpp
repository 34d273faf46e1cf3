// Launchers must put all their work on the caller's stream, and never wait for it.

#include <future>
#include <numeric>

#include "app/backends/cuda/device_keys.hpp"
#include "app/reference/bit_reverse.hpp"
#include "app/reference/bootstrap.hpp"
#include "app/reference/lwe.hpp"
#include "app/reference/rand.hpp"
#include "app/reference/rng.hpp"
#include "kernels/bit_reverse/bit_reverse.hpp"
#include "kernels/keybundle/keybundle.hpp"
#include "kernels/rand/rand.hpp"
#include "kernels/rng/rng.hpp"
#include "kernels/runtime/device.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sets.hpp"

namespace fhegpu::kernels {
namespace {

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
  check(cudaLaunchHostFunc(StreamView(stream).handle(), wait, &hold), "hold the stream");
  enqueue();
  hold.release.set_value();
  stream.synchronize();
  CHECK_FALSE(hold.timed_out);
}

/// A capture fails on any call that allocates or synchronises.
void run_as_a_graph(const Stream& stream, const std::function<void()>& enqueue) {
  cudaStream_t handle = StreamView(stream).handle();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(handle, cudaStreamCaptureModeGlobal), "start a capture");
  enqueue();
  check(cudaStreamEndCapture(handle, &graph), "end the capture");
  check(cudaGraphInstantiate(&executable, graph), "instantiate the graph");
  check(cudaGraphLaunch(executable, handle), "launch the graph");
  stream.synchronize();
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

/// Calls `verify` after each way of running, with the buffers cleared before it.
void check_ordering(const Stream& stream, const std::function<void()>& clear,
                    const std::function<void()>& enqueue, const std::function<void()>& verify) {
  enqueue();  // Loading a kernel for the first time may wait for the device.
  for (const auto run : {run_behind_a_hold, run_as_a_graph}) {
    clear();
    stream.synchronize();
    run(stream, enqueue);
    verify();
  }
}

template <class T>
std::vector<T> download(const DeviceBuffer<T>& buffer, const Stream& stream) {
  std::vector<T> values(buffer.size());
  copy_async(values.data(), buffer.data(), values.size(), stream);
  stream.synchronize();
  return values;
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
  const Stream stream;
  const DeviceBuffer<u32> values(1 << kLogSize);
  const DeviceBuffer<u32> reversed(values.size());
  const bool philox = GENERATE(true, false);
  const RngRequest request{philox ? RngEngine::kPhilox : RngEngine::kMrg32k3a,
                           RngDistribution::kBits,
                           false,
                           5,
                           8,
                           values.size() - 1};

  // The generator overwrites all but the last of the producer's words, and the consumer moves them.
  const auto enqueue = [&] {
    fill_bytes_async(values.data(), values.size(), 0xff, stream);
    generate_random(request, values.data(), stream);
    bit_reverse({values.data(), reversed.data(), values.size(), sizeof(u32)}, {}, stream);
  };
  const auto expected = reference::random_numbers(
      {philox ? Engine::kPhilox : Engine::kMrg32k3a, Distribution::kBits, 4, 5, 8, values.size()},
      0, values.size());
  check_ordering(stream, clearing(stream, values, reversed), enqueue, [&] {
    const std::vector<u32> got = download(reversed, stream);
    CHECK(got.back() == ~0U);
    for (size_t i = 0; i < request.count; ++i) {
      REQUIRE(got[reference::reversed_index(i, kLogSize)] == expected[i].value);
    }
  });
}

TEST_CASE("rand then keyswitch then bootstrap stay in order on one stream", "[gpu]") {
  const auto backend = test::gpu_or_skip();
  const SharedKeys keys = test::keys_of(GENERATE("tuned", "tuned-mb4"));
  const Parameters& set = keys->parameters();
  const DeviceLimits limits = list_devices().devices.at(0).limits;
  const auto integers = fhegpu::RandomIntegers::full(set, 3, 2, 4);
  const size_t count = integers.count * integers.blocks;
  const size_t large_words = set.large_dimension() + 1;
  const auto doubled = [](Word m) { return 2 * m % 16; };

  const Stream stream;
  const cuda::KeyswitchKey keyswitch_key(keys, stream);
  const DeviceBuffer<u64> table(reference::lookup_table(set, doubled), stream);
  const DeviceBuffer<u64> random(count * large_words);
  const DeviceBuffer<u64> small(count * (set.lwe_dimension + 1));
  const DeviceBuffer<u64> outputs(count * large_words);
  const KeyswitchPlan keyswitch_plan = plan_keyswitch(keyswitch_shape(set), count, limits);

  for (const std::string& variant : backend->variants_for(set)) {
    INFO(set.name << " " << variant);
    const RandPlan plan =
        plan_rand(bootstrap_shape(set), random_integers_of(set, integers), limits, variant);
    const cuda::FourierKey key(keys, plan.bootstrap.key, stream);
    const DeviceBuffer<std::byte> memory(
        std::max(plan.scratch_bytes, keyswitch_plan.scratch_bytes));
    const Scratch scratch(memory.span());
    const LweOutputs switched{small.data(), set.lwe_dimension + 1};
    const auto enqueue = [&] {
      encrypted_rand(plan, key.view(), rand_mask_stream(set, integers), random.data(), scratch,
                     stream);
      keyswitch(keyswitch_plan, keyswitch_key.view(), {random.data(), large_words}, switched,
                scratch, stream);
      bootstrap(plan.bootstrap, key.view(),
                {switched.as_inputs(), {table.data(), 0}, modulus_switch_of(set)},
                {outputs.data(), large_words}, scratch, stream);
    };
    check_ordering(stream, clearing(stream, random, small, outputs, memory), enqueue, [&] {
      const LweList got(download(outputs, stream), large_words);
      const std::vector<Word> values = reference::clear_rand(*keys, integers);
      for (size_t c = 0; c < count; ++c) {
        CHECK(reference::decode(set, reference::phase(got[c], keys->secrets().large)) ==
              doubled(values[c]));
      }
    });
  }
}

TEST_CASE("bit reversal takes host and device memory on either side", "[gpu]") {
  test::gpu_or_skip();
  constexpr int kLogSize = 13;
  constexpr size_t kCount = size_t{2} << kLogSize;
  const Stream stream;
  std::vector<u32> source(kCount);
  std::iota(source.begin(), source.end(), 0);
  const DeviceBuffer<u32> device(2 * kCount);
  const PinnedWords pinned(2 * kCount);
  std::vector<u32> pageable(2 * kCount);
  const std::array places{device.data(), pinned.span().data(), pageable.data()};

  const size_t from = GENERATE(0, 1, 2);
  const size_t to = GENERATE(0, 1, 2);
  const size_t apart = GENERATE(0, 1);
  u32* const output = places[to] + apart * kCount;
  const BitReversal reversal{places[from], output, size_t{1} << kLogSize, sizeof(u32), 2};
  const DeviceBuffer<std::byte> scratch(bit_reverse_scratch_bytes(reversal));
  const auto enqueue = [&] { bit_reverse(reversal, Scratch(scratch.span()), stream); };
  enqueue();
  stream.synchronize();
  copy_async(places[from], source.data(), kCount, stream);
  stream.synchronize();
  if (from == 2 || to == 2) {
    enqueue();
  } else {
    run_behind_a_hold(stream, enqueue);
  }
  stream.synchronize();

  std::vector<u32> got(kCount);
  copy_async(got.data(), output, kCount, stream);
  stream.synchronize();
  for (size_t i = 0; i < kCount; ++i) REQUIRE(got[i] == reference::reversed_position(i, kLogSize));
}

TEST_CASE("empty work launches nothing", "[gpu]") {
  test::gpu_or_skip();
  const Parameters set = test::set_named("2_2");
  const DeviceLimits limits = list_devices().devices.at(0).limits;
  const Stream stream;
  const KeyswitchPlan keyswitch_plan = plan_keyswitch(keyswitch_shape(set), 0, limits);
  CHECK_NOTHROW(keyswitch(keyswitch_plan, {}, {}, {}, {}, stream));
  CHECK_NOTHROW(bootstrap(plan_bootstrap(bootstrap_shape(set), 0, limits), {}, {}, {}, {}, stream));
  CHECK_NOTHROW(bit_reverse({nullptr, nullptr, 8, 4, 0}, {}, stream));
  const BootstrapShape grouped = bootstrap_shape(test::set_named("2_2-mb4"));
  const FourierGgsws key = FourierGgsws::key(nullptr, grouped, {});
  CHECK_NOTHROW(keybundles({nullptr, grouped}, {}, 0, {nullptr, grouped}, limits, stream));
  CHECK_NOTHROW(fourier_keybundles({key, {}, {}, 0, 1, key.bundles(nullptr)}, stream));
  CHECK_NOTHROW(encrypted_rand(plan_rand(grouped, {0, 8, 4, 2, 5}, limits), {}, AesStream(0),
                               nullptr, {}, stream));
  CHECK_NOTHROW(generate_random({}, nullptr, stream));
  CHECK_NOTHROW(stream.synchronize());
}

}  // namespace fhegpu::kernels
