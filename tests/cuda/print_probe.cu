// Prints one value of every type, on the GPU if its argument is "gpu" and else on the host.

#include <string_view>

#include "kernels/runtime/print.hpp"

namespace fhegpu::kernels {
namespace {

FHEGPU_HOST_DEVICE void print_all(bool chosen) {
  const u32 small[] = {1, 2, 0xffffffff, 4, 5, 6};
  const u64 wide = ~u64{0};
  const i32 negative = INT32_MIN;
  const i64 very_negative = INT64_MIN;
  const float third = 1.0F / 3;
  const double tiny = 0x1p-60;
  const Complex complex{0.5, -2};
  print_range("u32", small, {2, 5, 2}, chosen);
  print_range("u64", &wide, {0, 1}, chosen);
  print_range("i32", &negative, {0, 1}, chosen);
  print_range("i64", &very_negative, {0, 1}, chosen);
  print_range("float", &third, {0, 1}, chosen);
  print_range("double", &tiny, {0, 1}, chosen);
  print_range("complex", &complex, {0, 1}, chosen);
}

__global__ void probe() { print_all(threadIdx.x == 3); }

}  // namespace
}  // namespace fhegpu::kernels

int main(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "gpu") {
    fhegpu::kernels::probe<<<1, 32>>>();
    return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
  }
  fhegpu::kernels::print_all(false);
  fhegpu::kernels::print_all(true);
}
