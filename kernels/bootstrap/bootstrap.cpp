#include "kernels/bootstrap/bootstrap.hpp"

#include <algorithm>

#include "kernels/bootstrap/chunk.hpp"

namespace fhegpu::kernels {

void bootstrap(const BootstrapPlan& plan, const BootstrapKey& key, const BootstrapInputs& inputs,
               const BootstrapOutputs& outputs, Scratch scratch, StreamView stream) {
  const auto run_chunk = [&](size_t first, size_t count, const SplitTail& tail) {
    Scratch rest = scratch;
    const ChunkArrays arrays(plan.shape, count, tail.count > 0, rest);
    const Chunk chunk{.rotation = {.shape = plan.shape,
                                   .count = static_cast<u32>(count),
                                   .degrees = arrays.degrees,
                                   .tables = inputs.tables.from(first),
                                   .outputs = outputs.rows.from(first),
                                   .extract = outputs.extract,
                                   .key = key.ggsws,
                                   .ggsws_per_ciphertext = 0,
                                   .fourier = key.fourier,
                                   .ntt_key = key.ntt_ggsws,
                                   .ntt_tables = key.ntt_tables},
                      .inputs = inputs.ciphertexts.from(first),
                      .modulus_switch = inputs.modulus_switch,
                      .tail = tail,
                      .saved_accumulators = arrays.saved_accumulators};
    std::visit([&](const auto& kernel) { rotate(kernel, chunk, rest, stream); }, plan.kernel);
  };

  const Schedule& schedule = plan.schedule();
  const size_t before_tail = plan.count - schedule.tail.count;
  for (size_t first = 0; first < before_tail; first += schedule.chunk) {
    run_chunk(first, std::min<size_t>(schedule.chunk, before_tail - first), {});
  }
  if (schedule.tail.count > 0) run_chunk(before_tail, schedule.tail.count, schedule.tail);
}

}  // namespace fhegpu::kernels
