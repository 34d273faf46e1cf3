#include "kernels/rand/plan.hpp"

#include "kernels/runtime/scratch.hpp"

namespace fhegpu::kernels {

RandPlan plan_rand(const BootstrapShape& shape, const RandomIntegers& integers,
                   const DeviceLimits& device, std::string_view variant) {
  const size_t batch = integers.bootstraps();
  RandPlan plan{integers, plan_bootstrap(shape, batch, device, variant), 0};
  plan.scratch_bytes = Scratch::bytes_for<u64>(batch * (shape.lwe_dimension + 1)) +
                       Scratch::bytes_for<u64>(size_t{kRandTables} * shape.glwe_words()) +
                       2 * Scratch::bytes_for<u32>(batch) + plan.bootstrap.rotation.scratch_bytes;
  return plan;
}

}  // namespace fhegpu::kernels
