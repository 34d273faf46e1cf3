#include "app/backends/combination.hpp"
#include "app/backends/cuda/cuda_device.hpp"
#include "kernels/circuit/device_sums.hpp"

namespace fhegpu {

Device::Enqueue sums_on_gpu(const CombinationStage& stage, std::span<const WireRows> wires,
                            Word* outputs, const Device& gpu) {
  using Target = circuit::Executor::Target;
  const kernels::StreamView stream = dynamic_cast<const CudaDevice&>(gpu).stream();
  const size_t width = stage.outputs.width;
  const Target target = stage.outputs.name == kOutputArray ? Target::kOutputs : Target::kLookups;
  std::vector<kernels::LweInputs> views;
  for (const WireRows& wire : wires) views.push_back({wire.first, wire.stride});

  return translated([&]() -> Device::Enqueue {
    const auto on_gpu = std::make_shared<kernels::DeviceBuffer<kernels::LweInputs>>(views, stream);
    const auto sums = std::make_shared<circuit::DeviceSums>(
        circuit::Combination{
            {stage.sums.begin(), stage.sums.end()},
            {.target = target, .instances = stage.instances, .input_blocks = 0, .lwe_words = width},
            stage.delta},
        stream);
    return [=] { translated([&] { sums->combine(on_gpu->data(), {outputs, width}, stream); }); };
  });
}

}  // namespace fhegpu
