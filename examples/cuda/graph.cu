// An encrypted counter modulo 5. A kernel of this program adds one to it and a bootstrap reduces
// it. Both are captured from a stream into a CUDA graph, which is then launched many times.

#include <cstdlib>
#include <iostream>

#include <cuda_runtime.h>
#include <fhegpu/fhegpu.hpp>

#include "toy_keys.hpp"

namespace {

constexpr int kModulus = 5;
constexpr int kLaunches = 23;
constexpr int kSkipped = 77;

/// Adding to the body of an LWE adds to its message.
__global__ void add_one(uint64_t* lwe) { lwe[TOY_LARGE_WORDS - 1] += uint64_t{1} << TOY_DELTA_LOG; }

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

uint64_t count(const fhegpu::Context& context) {
  toy_client client{};
  toy_draw_secrets(&client);
  const fhegpu_parameter_set set = toy_parameters();
  const ToyKeys keys(context, client);

  std::vector<uint64_t> zero(TOY_LARGE_WORDS);
  toy_encrypt(&client, 0, zero.data());
  fhegpu::Buffer<uint64_t> counter(context, zero);
  const fhegpu::Buffer<uint64_t> table(
      context, fhegpu::lookup_table(set, [](uint64_t m) { return m % kModulus; }));

  // All allocation comes before the capture, and the scratch may be any device memory.
  const fhegpu::KeyswitchBootstrapPlan plan(context, set, 1);
  std::byte* scratch = nullptr;
  check(cudaMalloc(&scratch, plan.scratch_bytes()));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add_one<<<1, 1, 0, stream>>>(counter.data());
  plan.run(keys.keyswitch, keys.bootstrap, counter, table, counter,
           {std::span(scratch, plan.scratch_bytes()), stream});
  check(cudaStreamEndCapture(stream, &graph));

  cudaGraphExec_t step = nullptr;
  check(cudaGraphInstantiate(&step, graph));
  for (int i = 0; i < kLaunches; ++i) check(cudaGraphLaunch(step, stream));
  const std::vector<uint64_t> result = counter.download(stream);

  check(cudaGraphExecDestroy(step));
  check(cudaGraphDestroy(graph));
  check(cudaStreamDestroy(stream));
  check(cudaFree(scratch));
  return toy_decrypt(&client, result.data());
}

}  // namespace

int main() {
  try {
    const uint64_t result = count(fhegpu::Context::gpu());
    std::cout << kLaunches << " mod " << kModulus << " = " << result << "\n";
    return result == kLaunches % kModulus ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const fhegpu::Error& error) {
    std::cerr << error.what() << "\n";
    return error.code() == FHEGPU_UNSUPPORTED ? kSkipped : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
