// The kernels that form the sums of a circuit's wires and a round's index arrays, and the GPU's
// circuit::Implementation. A sum needs only that LWE ciphertexts are linear, so it follows no
// paper.

#include "kernels/api/gpu_context.hpp"
#include "kernels/circuit/device_sums.hpp"
#include "kernels/runtime/launch.cuh"

namespace fhegpu::kernels::circuit {
namespace {

/// Finds the ciphertext of a wire in an instance, as the library lays them out.
struct WiresInTwoArrays {
  LweInputs inputs;
  LweInputs wires;

  FHEGPU_DEVICE InputWords operator()(const CombinationShape& shape, u32 wire,
                                      size_t instance) const {
    return shape.wire_of(inputs, wires, wire, instance);
  }
};

/// Finds the ciphertext of a wire in an instance through a table with an entry for each wire. The
/// executable needs this when it runs a plugin, because it then keeps an array for each round.
struct WiresAnywhere {
  const LweInputs* wires;

  FHEGPU_DEVICE InputWords operator()(const CombinationShape& /*shape*/, u32 wire,
                                      size_t instance) const {
    return wires[wire][instance];
  }
};

/// Computes, modulo 2^64 and for every sum and instance,
///
///     output = (0, ..., 0, constant) + sum over its terms of coefficient * wire
///
/// A thread forms one word of one sum of one instance, and consecutive threads take consecutive
/// words. `Wires` is WiresInTwoArrays or WiresAnywhere.
template <class Wires>
__global__ void form_sums(CombinationShape shape, const DeviceSums::Entry* entries,
                          const Term* terms, Wires wires, LweOutputs outputs) {
  const size_t word = grid_thread() % shape.lwe_words;
  const size_t instance = grid_thread() / shape.lwe_words % shape.instances;
  const size_t sum = grid_thread() / shape.lwe_words / shape.instances;
  if (sum >= shape.sums) return;
  const DeviceSums::Entry entry = entries[shape.first_sum + sum];
  u64 total = word + 1 == shape.lwe_words ? entry.constant : 0;
  for (u32 i = entry.first_term; i < entry.first_term + entry.terms; ++i)
    total += terms[i].coefficient * wires(shape, terms[i].wire, instance)[word];
  outputs[shape.item_of(sum, instance)].store(word, total);
}

__global__ void write_indices(RoundIndices indices) {
  if (grid_thread() < indices.items()) indices.write(grid_thread());
}

}  // namespace

DeviceSums::DeviceSums(const Combination& combination, StreamView stream) {
  std::vector<Entry> entries;
  std::vector<Term> terms;
  for (const Sum& sum : combination.sums) {
    entries.push_back({static_cast<u32>(terms.size()), static_cast<u32>(sum.terms.size()),
                       sum.constant * combination.delta});
    terms.insert(terms.end(), sum.terms.begin(), sum.terms.end());
  }
  entries_ = {entries, stream};
  terms_ = {terms, stream};
}

template <class Wires>
void DeviceSums::launch_for(const CombinationShape& shape, const Wires& wires, LweOutputs outputs,
                            StreamView stream) const {
  launch(form_sums<Wires>, thread_per_item(shape.sums * shape.instances * shape.lwe_words), stream,
         shape, entries_.data(), terms_.data(), wires, outputs);
}

void DeviceSums::combine(const CombinationShape& shape, LweInputs inputs, LweInputs wires,
                         LweOutputs outputs, StreamView stream) const {
  launch_for(shape, WiresInTwoArrays{inputs, wires}, outputs, stream);
}

void DeviceSums::combine(const CombinationShape& shape, const LweInputs* wires, LweOutputs outputs,
                         StreamView stream) const {
  launch_for(shape, WiresAnywhere{wires}, outputs, stream);
}

namespace {

class OnGpu final : public Implementation {
 public:
  explicit OnGpu(const GpuContext& gpu) : gpu_(gpu) {}

  [[nodiscard]] PlannedCombination plan(const Combination& sums) const override {
    const auto on_device = gpu_.on_import_stream(
        [&](StreamView stream) { return std::make_shared<DeviceSums>(sums, stream); });
    const auto run = [on_device](const CombinationShape& shape, LweInputs inputs, LweInputs wires,
                                 LweOutputs outputs, Scratch, StreamView stream) {
      on_device->combine(shape, inputs, wires, outputs, stream);
    };
    const CombinationShape one_word{Executor::Target::kLookups, 0, 1, 1, 0, 1};
    return gpu_.loaded("direct", 0, run, one_word, LweInputs{}, LweInputs{}, LweOutputs{});
  }

  [[nodiscard]] PlannedIndices plan_indices() const override {
    const auto run = [](const RoundIndices& indices, Scratch, StreamView stream) {
      launch(write_indices, thread_per_item(indices.items()), stream, indices);
    };
    const RoundIndices one_item{nullptr, nullptr, 1, 1, 1, nullptr, nullptr};
    return gpu_.loaded("direct", 0, run, one_item);
  }

 private:
  const GpuContext& gpu_;
};

}  // namespace

std::unique_ptr<Implementation> Implementation::on_gpu(const GpuContext& gpu) {
  return std::make_unique<OnGpu>(gpu);
}

}  // namespace fhegpu::kernels::circuit
