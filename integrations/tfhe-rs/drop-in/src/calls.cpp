#include "integrations/tfhe-rs/drop-in/src/calls.hpp"

#include <cstdio>
#include <cstdlib>

#include <device.h>

#include "integrations/tfhe-rs/drop-in/src/function_rows.hpp"
#include "integrations/tfhe-rs/drop-in/src/gpu.hpp"
#include "integrations/tfhe-rs/drop-in/src/report.hpp"

namespace fhegpu::drop_in {
namespace {

/// Memory from TFHE-rs's pool for the work that is queued on a call's stream while this lives. It
/// is freed in the order of the stream, so nothing waits.
class StreamMemory {
 public:
  StreamMemory(const Call& call, size_t bytes)
      : call_(call),
        data_(bytes == 0 ? nullptr : cuda_malloc_async(bytes, call.stream, call.gpu)) {}
  StreamMemory(const StreamMemory&) = delete;
  StreamMemory& operator=(const StreamMemory&) = delete;
  ~StreamMemory() { cuda_drop_async(data_, static_cast<cudaStream_t>(call_.stream), call_.gpu); }

  [[nodiscard]] void* data() const { return data_; }

 private:
  const Call& call_;
  void* data_;
};

/// Returns the bytes of a word in a call's tables and outputs.
size_t word_bytes(const Shape& shape) {
  const bool is_wide =
      shape.operation == Operation::kSquash || shape.operation == Operation::kSquashedCompression;
  return is_wide ? 16 : 8;
}

// TFHE-rs does not say how large an array is, so the next three functions tell the library the
// least that it can be. Items may read one row, but each writes its own.

fhegpu_input inputs_of(const Call& call) {
  const size_t input_word_bytes =
      call.shape.operation == Operation::kSquash ? 8 : word_bytes(call.shape);
  const size_t row_bytes = (size_t{call.shape.input_dimension} + 1) * input_word_bytes;
  if (call.inputs.indices == nullptr)
    return {call.inputs.words, call.count * row_bytes, nullptr, 0};
  return {call.inputs.words, row_bytes, static_cast<const std::uint32_t*>(call.inputs.indices),
          call.count};
}

fhegpu_input tables_of(const Call& call) {
  const Shape& shape = call.shape;
  return {call.tables.words,
          (size_t{shape.glwe_dimension} + 1) * shape.polynomial_size * word_bytes(shape),
          static_cast<const std::uint32_t*>(call.tables.indices),
          call.tables.indices == nullptr ? 0 : call.count};
}

fhegpu_output outputs_of(const Call& call, const void* indices) {
  const Shape& shape = call.shape;
  const size_t dimension = shape.operation == Operation::kKeyswitch
                               ? shape.output_dimension
                               : size_t{shape.glwe_dimension} * shape.polynomial_size;
  const size_t rows = size_t{call.count} * shape.functions;
  return {call.outputs.words, rows * (dimension + 1) * word_bytes(shape),
          static_cast<const std::uint32_t*>(indices), indices == nullptr ? 0 : rows};
}

/// Returns the packed list of a compression. TFHE-rs's GPU backend stores a last GLWE that is part
/// full as if it were full, while fhegpu ends it after its last value, so this zeroes the rest.
fhegpu_output zeroed_list_of(const Call& call) {
  const fhegpu_packing packing = call.shape.packing();
  const size_t glwes = (size_t{call.count} + packing.lwes_per_glwe - 1) / packing.lwes_per_glwe;
  const size_t bytes = fhegpu_packed_bytes(&packing, glwes * packing.lwes_per_glwe);
  cuda_memset_async(call.outputs.words, 0, bytes, call.stream, call.gpu);
  return {call.outputs.words, bytes, nullptr, 0};
}

fhegpu_status queue(const Call& call, const fhegpu_plan* plan, const fhegpu_key* key) {
  const size_t scratch_bytes = fhegpu_plan_scratch_bytes(plan);
  const StreamMemory scratch(call, scratch_bytes);
  const fhegpu_workspace workspace{scratch.data(), scratch_bytes, call.stream};
  const fhegpu_input inputs = inputs_of(call);
  switch (call.shape.operation) {
    case Operation::kKeyswitch:
      return fhegpu_keyswitch(plan, key, inputs, outputs_of(call, call.outputs.indices), workspace);
    case Operation::kBootstrap:
      return fhegpu_bootstrap(plan, key, inputs, tables_of(call),
                              outputs_of(call, call.outputs.indices), workspace);
    case Operation::kManyLut: {
      // The library would take a stride of 0 for its default.
      if (call.shape.function_stride == 0) throw std::invalid_argument("its lut_stride is 0");
      const StreamMemory rows(call, sizeof(std::uint64_t) * call.count * call.shape.functions);
      write_function_rows(static_cast<const std::uint64_t*>(call.outputs.indices), call.count,
                          call.shape.functions, static_cast<std::uint64_t*>(rows.data()),
                          static_cast<cudaStream_t>(call.stream));
      return fhegpu_many_lut(plan, key, inputs, tables_of(call), outputs_of(call, rows.data()),
                             workspace);
    }
    case Operation::kSquash:
      return fhegpu_squash_with_tables(plan, key, inputs, tables_of(call),
                                       outputs_of(call, call.outputs.indices), workspace);
    case Operation::kCompression:
      return fhegpu_compress(plan, key, inputs, zeroed_list_of(call), workspace);
    case Operation::kSquashedCompression:
      break;
  }
  return fhegpu_compress_squashed(plan, key, inputs, zeroed_list_of(call), workspace);
}

}  // namespace

void run(const Call& call, const std::function<void()>& run_own,
         const std::function<void()>& prepare_own_key) noexcept {
  const Operation operation = call.shape.operation;
  try {
    // TFHE-rs's functions leave their GPU as the thread's current device, and callers rely on that.
    cuda_set_device(call.gpu);
    Gpu& gpu = Gpu::at(call.gpu);
    const Key* const key = gpu.key(call.key, call.shape, call.stream, prepare_own_key);
    count_call(operation, key != nullptr ? Side::kFhegpu : Side::kTfheRs);
    if (key == nullptr) return run_own();
    if (call.count > 0) check(queue(call, gpu.plan(call.shape, call.count), key->get()));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fhegpu: a %s of %u ciphertexts failed on GPU %u: %s\n",
                 kOperationNames[static_cast<size_t>(operation)], call.count, call.gpu,
                 error.what());
    std::abort();
  }
}

}  // namespace fhegpu::drop_in
