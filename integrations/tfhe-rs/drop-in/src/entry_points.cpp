// The functions of TFHE-rs's CUDA backend that the drop-in replaces. Each turns its arguments into
// a Call, and names the original for what fhegpu cannot run. TFHE-rs's headers declare them, so the
// compiler checks every signature.
//
// TFHE-rs runs a bootstrap or a compression in three steps. scratch_<name> makes a buffer, <name>
// queues work with it any number of times, and cleanup_<name> frees it and waits for the stream.

#include <vector>

#include <device.h>
#include <integer/compression/compression.h>
#include <keyswitch/keyswitch.h>
#include <pbs/pbs_utilities.h>
#include <pbs/programmable_bootstrap.h>
#include <pbs/programmable_bootstrap_multibit.h>

#include "integrations/tfhe-rs/drop-in/src/calls.hpp"
#include "integrations/tfhe-rs/drop-in/src/gpu.hpp"
#include "integrations/tfhe-rs/drop-in/src/report.hpp"

/// Declares the original of a replaced function, under the name that ../CMakeLists.txt gives it.
#define FHEGPU_DECLARE_OWN(name) extern "C" decltype(name) tfhe_rs_own_##name
#define FHEGPU_DECLARE_OWN_STEPS(name)        \
  FHEGPU_DECLARE_OWN(scratch_##name##_async); \
  FHEGPU_DECLARE_OWN(name##_async);           \
  FHEGPU_DECLARE_OWN(cleanup_##name)

FHEGPU_DECLARE_OWN(cuda_keyswitch_gemm_64_64_async);
FHEGPU_DECLARE_OWN(cuda_keyswitch_lwe_ciphertext_vector_64_64_async);
FHEGPU_DECLARE_OWN(cuda_convert_lwe_programmable_bootstrap_key_64_async);
FHEGPU_DECLARE_OWN(cuda_convert_lwe_programmable_bootstrap_key_128_async);
FHEGPU_DECLARE_OWN_STEPS(cuda_programmable_bootstrap_64);
FHEGPU_DECLARE_OWN_STEPS(cuda_programmable_bootstrap_128);
FHEGPU_DECLARE_OWN_STEPS(cuda_multi_bit_programmable_bootstrap_64);
FHEGPU_DECLARE_OWN_STEPS(cuda_multi_bit_programmable_bootstrap_128);
FHEGPU_DECLARE_OWN_STEPS(cuda_integer_compress_radix_ciphertext_64);
FHEGPU_DECLARE_OWN_STEPS(cuda_integer_compress_radix_ciphertext_128);

using namespace fhegpu::drop_in;

namespace {

/// The buffer of a bootstrap or a compression. It takes no GPU memory unless a call goes to
/// TFHE-rs's own kernel, and only then makes that kernel's buffer. The integer layer frees a
/// bootstrap's buffer through the base class.
class Buffer final : public pbs_buffer_base {
 public:
  /// The original scratch_ function, with all but these arguments bound.
  using MakeOwn = std::function<uint64_t(void* stream, int8_t** buffer)>;
  using CleanUpOwn = std::function<void(void* stream, uint32_t gpu, int8_t** buffer)>;

  /// The body of a scratch_ function. `known` is what that function is told of the calls' shape.
  /// Without `allocates`, TFHE-rs only asks for the buffer's size, and gets that of its own.
  static uint64_t create(void* stream, uint32_t gpu, int8_t** handle, bool allocates,
                         const Shape& known, MakeOwn make_own, CleanUpOwn clean_up_own) {
    cuda_set_device(gpu);
    auto* const buffer = new Buffer;
    *handle = reinterpret_cast<int8_t*>(static_cast<pbs_buffer_base*>(buffer));
    buffer->known_ = known;
    buffer->make_own_ = std::move(make_own);
    buffer->clean_up_own_ = std::move(clean_up_own);
    if (!allocates) return buffer->make_own_(stream, &buffer->own_);
    buffer->operation_ = Gpu::at(gpu).begin_operation();
    return 0;
  }

  static Buffer& of(int8_t* handle) {
    return static_cast<Buffer&>(*reinterpret_cast<pbs_buffer_base*>(handle));
  }

  /// The body of a cleanup_ function.
  static void destroy(void* stream, uint32_t gpu, int8_t** handle) {
    of(*handle).release(static_cast<cudaStream_t>(stream), gpu);
    delete &of(*handle);
    *handle = nullptr;
  }

  void release(cudaStream_t stream, uint32_t gpu) override {
    if (own_ != nullptr) clean_up_own_(stream, gpu, &own_);
    cuda_synchronize_stream(stream, gpu);
    operation_.reset();
  }

  [[nodiscard]] const Shape& known() const { return known_; }

  /// Returns the buffer for TFHE-rs's own kernel.
  int8_t* own(void* stream) {
    if (own_ == nullptr) make_own_(stream, &own_);
    return own_;
  }

 private:
  Shape known_;
  MakeOwn make_own_;
  CleanUpOwn clean_up_own_;
  int8_t* own_ = nullptr;
  std::shared_ptr<void> operation_;
};

Call keyswitch_call(void* stream, uint32_t gpu, Rows<void> outputs, Rows<const void> inputs,
                    const void* key, uint32_t input_dimension, uint32_t output_dimension,
                    uint32_t base_log, uint32_t levels, uint32_t count) {
  const Shape shape{.operation = Operation::kKeyswitch,
                    .input_dimension = input_dimension,
                    .output_dimension = output_dimension,
                    .base_log = base_log,
                    .levels = levels};
  return {stream, gpu, shape, count, key, inputs, {}, outputs};
}

/// Completes the shape that a bootstrap's buffer knows. TFHE-rs passes 0 or 1 as the `functions` of
/// a plain bootstrap.
Shape bootstrap_shape(int8_t* buffer, uint32_t lwe_dimension, uint32_t glwe_dimension,
                      uint32_t polynomial_size, uint32_t base_log, uint32_t levels,
                      uint32_t grouping_factor, uint32_t functions = 1, uint32_t stride = 0) {
  Shape shape = Buffer::of(buffer).known();
  shape.input_dimension = lwe_dimension;
  shape.glwe_dimension = glwe_dimension;
  shape.polynomial_size = polynomial_size;
  shape.base_log = base_log;
  shape.levels = levels;
  shape.grouping_factor = grouping_factor;
  if (functions > 1) {
    shape.operation = Operation::kManyLut;
    shape.functions = functions;
    shape.function_stride = stride;
  }
  return shape;
}

// TFHE-rs keeps every key on the GPU as coefficients, except for a classic bootstrap key, which it
// transforms at once. fhegpu imports coefficients, so the drop-in puts that off: the array, which
// has the same size either way, gets the coefficients, and is transformed in place only if the key
// is left to TFHE-rs.

size_t classic_key_words(uint32_t lwe_dimension, uint32_t glwe_dimension, uint32_t levels,
                         uint32_t polynomial_size) {
  const size_t glwe_size = glwe_dimension + 1;
  return lwe_dimension * glwe_size * glwe_size * levels * polynomial_size;
}

template <class Word>
void upload_classic_key(void* stream, uint32_t gpu, void* target, const void* source,
                        size_t words) {
  Gpu::at(gpu).forget_key(target);
  cuda_memcpy_async_to_gpu(target, source, words * sizeof(Word), stream, gpu);
}

/// Transforms a call's classic key with `convert`, TFHE-rs's own function, which reads the host's
/// memory.
template <class Word>
void transform_classic_key(const Call& call, auto convert) {
  const Shape& shape = call.shape;
  std::vector<Word> words(classic_key_words(shape.input_dimension, shape.glwe_dimension,
                                            shape.levels, shape.polynomial_size));
  cuda_memcpy_async_to_cpu(words.data(), call.key, words.size() * sizeof(Word), call.stream,
                           call.gpu);
  cuda_synchronize_stream(call.stream, call.gpu);
  convert(call.stream, call.gpu, const_cast<void*>(call.key), words.data(), shape.input_dimension,
          shape.glwe_dimension, shape.levels, shape.polynomial_size);
  cuda_synchronize_stream(call.stream, call.gpu);
}

// The next four templates are the bodies of functions that exist for words of 64 and of 128 bits.
// `own` is the original of the function, and `own_cleanup` that of its cleanup_ function.

uint64_t classic_scratch(Operation operation, auto own, auto own_cleanup, void* stream,
                         uint32_t gpu, int8_t** buffer, uint32_t lwe_dimension,
                         uint32_t glwe_dimension, uint32_t polynomial_size, uint32_t levels,
                         uint32_t count, bool allocates, PBS_MS_REDUCTION_T modulus_switch) {
  const auto make_own = [=](void* on_stream, int8_t** made) {
    return own(on_stream, gpu, made, lwe_dimension, glwe_dimension, polynomial_size, levels, count,
               allocates, modulus_switch);
  };
  return Buffer::create(
      stream, gpu, buffer, allocates,
      {.operation = operation, .centered_modulus_switch = modulus_switch == CENTERED}, make_own,
      own_cleanup);
}

uint64_t multi_bit_scratch(Operation operation, auto own, auto own_cleanup, void* stream,
                           uint32_t gpu, int8_t** buffer, uint32_t glwe_dimension,
                           uint32_t polynomial_size, uint32_t levels, uint32_t count,
                           bool allocates) {
  const auto make_own = [=](void* on_stream, int8_t** made) {
    return own(on_stream, gpu, made, glwe_dimension, polynomial_size, levels, count, allocates);
  };
  return Buffer::create(stream, gpu, buffer, allocates, {.operation = operation}, make_own,
                        own_cleanup);
}

/// A compression uses only the first of its streams.
uint64_t compression_scratch(Operation operation, auto own, auto own_cleanup,
                             CudaStreamsFFI streams, int8_t** buffer, uint32_t glwe_dimension,
                             uint32_t polynomial_size, uint32_t lwe_dimension, uint32_t levels,
                             uint32_t base_log, uint32_t count, uint32_t message_modulus,
                             uint32_t carry_modulus, PBS_TYPE type, uint32_t lwes_per_glwe,
                             bool allocates) {
  const uint32_t gpu = streams.gpu_indexes[0];
  const Shape known{.operation = operation,
                    .input_dimension = lwe_dimension,
                    .glwe_dimension = glwe_dimension,
                    .polynomial_size = polynomial_size,
                    .base_log = base_log,
                    .levels = levels,
                    .message_modulus = message_modulus,
                    .lwes_per_glwe = lwes_per_glwe};
  const auto make_own = [=](void* stream, int8_t** made) {
    return own({&stream, &gpu, 1}, made, glwe_dimension, polynomial_size, lwe_dimension, levels,
               base_log, count, message_modulus, carry_modulus, type, lwes_per_glwe, allocates);
  };
  const auto clean_up_own = [=](void* stream, uint32_t /*gpu*/, int8_t** made) {
    own_cleanup({&stream, &gpu, 1}, made);
  };
  return Buffer::create(streams.streams[0], gpu, buffer, allocates, known, make_own, clean_up_own);
}

void compress(auto own, CudaStreamsFFI streams, CudaPackedGlweCiphertextListFFI* list,
              const CudaLweCiphertextListFFI* inputs, void* const* keys, int8_t* buffer) {
  void* const stream = streams.streams[0];
  Shape shape = Buffer::of(buffer).known();
  shape.storage_bits = list->storage_log_modulus;
  run({stream,
       streams.gpu_indexes[0],
       shape,
       list->total_lwe_bodies_count,
       keys[0],
       {inputs->ptr},
       {},
       {list->ptr}},
      [&] { own(streams, list, inputs, keys, Buffer::of(buffer).own(stream)); });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names here are fhegpu's.

/// Rust calls this in place of cuda_drop(), for every array that it frees.
extern "C" void fhegpu_tfhe_rs_drop(void* array, uint32_t gpu) {
  Gpu::at(gpu).forget_key(array);
  cuda_drop(array, gpu);
}

// Keyswitches

void cuda_keyswitch_gemm_64_64_async(void* stream, uint32_t gpu, void* outputs,
                                     const void* output_indices, const void* inputs,
                                     const void* input_indices, const void* key,
                                     uint32_t input_dimension, uint32_t output_dimension,
                                     uint32_t base_log, uint32_t levels, uint32_t count,
                                     bool are_in_order) {
  run(keyswitch_call(stream, gpu, {outputs, are_in_order ? nullptr : output_indices},
                     {inputs, are_in_order ? nullptr : input_indices}, key, input_dimension,
                     output_dimension, base_log, levels, count),
      [&] {
        tfhe_rs_own_cuda_keyswitch_gemm_64_64_async(
            stream, gpu, outputs, output_indices, inputs, input_indices, key, input_dimension,
            output_dimension, base_log, levels, count, are_in_order);
      });
}

void cuda_keyswitch_lwe_ciphertext_vector_64_64_async(void* stream, uint32_t gpu, void* outputs,
                                                      const void* output_indices,
                                                      const void* inputs, const void* input_indices,
                                                      const void* key, uint32_t input_dimension,
                                                      uint32_t output_dimension, uint32_t base_log,
                                                      uint32_t levels, uint32_t count) {
  run(keyswitch_call(stream, gpu, {outputs, output_indices}, {inputs, input_indices}, key,
                     input_dimension, output_dimension, base_log, levels, count),
      [&] {
        tfhe_rs_own_cuda_keyswitch_lwe_ciphertext_vector_64_64_async(
            stream, gpu, outputs, output_indices, inputs, input_indices, key, input_dimension,
            output_dimension, base_log, levels, count);
      });
}

// Classic bootstraps, to 64-bit words and to 128-bit ones

void cuda_convert_lwe_programmable_bootstrap_key_64_async(void* stream, uint32_t gpu, void* target,
                                                          const void* source,
                                                          uint32_t lwe_dimension,
                                                          uint32_t glwe_dimension, uint32_t levels,
                                                          uint32_t polynomial_size) {
  upload_classic_key<uint64_t>(
      stream, gpu, target, source,
      classic_key_words(lwe_dimension, glwe_dimension, levels, polynomial_size));
}

void cuda_convert_lwe_programmable_bootstrap_key_128_async(void* stream, uint32_t gpu, void* target,
                                                           const void* source,
                                                           uint32_t lwe_dimension,
                                                           uint32_t glwe_dimension, uint32_t levels,
                                                           uint32_t polynomial_size) {
  upload_classic_key<__uint128_t>(
      stream, gpu, target, source,
      classic_key_words(lwe_dimension, glwe_dimension, levels, polynomial_size));
}

uint64_t scratch_cuda_programmable_bootstrap_64_async(void* stream, uint32_t gpu, int8_t** buffer,
                                                      uint32_t lwe_dimension,
                                                      uint32_t glwe_dimension,
                                                      uint32_t polynomial_size, uint32_t levels,
                                                      uint32_t count, bool allocates,
                                                      PBS_MS_REDUCTION_T modulus_switch) {
  return classic_scratch(
      Operation::kBootstrap, tfhe_rs_own_scratch_cuda_programmable_bootstrap_64_async,
      tfhe_rs_own_cleanup_cuda_programmable_bootstrap_64, stream, gpu, buffer, lwe_dimension,
      glwe_dimension, polynomial_size, levels, count, allocates, modulus_switch);
}

uint64_t scratch_cuda_programmable_bootstrap_128_async(void* stream, uint32_t gpu, int8_t** buffer,
                                                       uint32_t lwe_dimension,
                                                       uint32_t glwe_dimension,
                                                       uint32_t polynomial_size, uint32_t levels,
                                                       uint32_t count, bool allocates,
                                                       PBS_MS_REDUCTION_T modulus_switch) {
  return classic_scratch(
      Operation::kSquash, tfhe_rs_own_scratch_cuda_programmable_bootstrap_128_async,
      tfhe_rs_own_cleanup_cuda_programmable_bootstrap_128, stream, gpu, buffer, lwe_dimension,
      glwe_dimension, polynomial_size, levels, count, allocates, modulus_switch);
}

void cuda_programmable_bootstrap_64_async(
    void* stream, uint32_t gpu, void* outputs, const void* output_indices, const void* tables,
    const void* table_indices, const void* inputs, const void* input_indices, const void* key,
    int8_t* buffer, uint32_t lwe_dimension, uint32_t glwe_dimension, uint32_t polynomial_size,
    uint32_t base_log, uint32_t levels, uint32_t count, uint32_t functions, uint32_t stride) {
  const Shape shape = bootstrap_shape(buffer, lwe_dimension, glwe_dimension, polynomial_size,
                                      base_log, levels, 1, functions, stride);
  const Call call{stream,
                  gpu,
                  shape,
                  count,
                  key,
                  {inputs, input_indices},
                  {tables, table_indices},
                  {outputs, output_indices}};
  const auto run_own = [&] {
    tfhe_rs_own_cuda_programmable_bootstrap_64_async(
        stream, gpu, outputs, output_indices, tables, table_indices, inputs, input_indices, key,
        Buffer::of(buffer).own(stream), lwe_dimension, glwe_dimension, polynomial_size, base_log,
        levels, count, functions, stride);
  };
  run(call, run_own, [&] {
    transform_classic_key<uint64_t>(
        call, tfhe_rs_own_cuda_convert_lwe_programmable_bootstrap_key_64_async);
  });
}

void cuda_programmable_bootstrap_128_async(void* stream, uint32_t gpu, void* outputs,
                                           const void* table, const void* inputs, const void* key,
                                           int8_t* buffer, uint32_t lwe_dimension,
                                           uint32_t glwe_dimension, uint32_t polynomial_size,
                                           uint32_t base_log, uint32_t levels, uint32_t count) {
  const Shape shape =
      bootstrap_shape(buffer, lwe_dimension, glwe_dimension, polynomial_size, base_log, levels, 1);
  const Call call{stream, gpu, shape, count, key, {inputs}, {table}, {outputs}};
  const auto run_own = [&] {
    tfhe_rs_own_cuda_programmable_bootstrap_128_async(
        stream, gpu, outputs, table, inputs, key, Buffer::of(buffer).own(stream), lwe_dimension,
        glwe_dimension, polynomial_size, base_log, levels, count);
  };
  run(call, run_own, [&] {
    transform_classic_key<__uint128_t>(
        call, tfhe_rs_own_cuda_convert_lwe_programmable_bootstrap_key_128_async);
  });
}

void cleanup_cuda_programmable_bootstrap_64(void* stream, uint32_t gpu, int8_t** buffer) {
  Buffer::destroy(stream, gpu, buffer);
}

void cleanup_cuda_programmable_bootstrap_128(void* stream, uint32_t gpu, int8_t** buffer) {
  Buffer::destroy(stream, gpu, buffer);
}

// Multi-bit bootstraps, to 64-bit words and to 128-bit ones

uint64_t scratch_cuda_multi_bit_programmable_bootstrap_64_async(
    void* stream, uint32_t gpu, int8_t** buffer, uint32_t glwe_dimension, uint32_t polynomial_size,
    uint32_t levels, uint32_t count, bool allocates) {
  return multi_bit_scratch(Operation::kBootstrap,
                           tfhe_rs_own_scratch_cuda_multi_bit_programmable_bootstrap_64_async,
                           tfhe_rs_own_cleanup_cuda_multi_bit_programmable_bootstrap_64, stream,
                           gpu, buffer, glwe_dimension, polynomial_size, levels, count, allocates);
}

uint64_t scratch_cuda_multi_bit_programmable_bootstrap_128_async(
    void* stream, uint32_t gpu, int8_t** buffer, uint32_t glwe_dimension, uint32_t polynomial_size,
    uint32_t levels, uint32_t count, bool allocates) {
  return multi_bit_scratch(Operation::kSquash,
                           tfhe_rs_own_scratch_cuda_multi_bit_programmable_bootstrap_128_async,
                           tfhe_rs_own_cleanup_cuda_multi_bit_programmable_bootstrap_128, stream,
                           gpu, buffer, glwe_dimension, polynomial_size, levels, count, allocates);
}

void cuda_multi_bit_programmable_bootstrap_64_async(
    void* stream, uint32_t gpu, void* outputs, const void* output_indices, const void* tables,
    const void* table_indices, const void* inputs, const void* input_indices, const void* key,
    int8_t* buffer, uint32_t lwe_dimension, uint32_t glwe_dimension, uint32_t polynomial_size,
    uint32_t grouping_factor, uint32_t base_log, uint32_t levels, uint32_t count,
    uint32_t functions, uint32_t stride) {
  const Shape shape = bootstrap_shape(buffer, lwe_dimension, glwe_dimension, polynomial_size,
                                      base_log, levels, grouping_factor, functions, stride);
  const Call call{stream,
                  gpu,
                  shape,
                  count,
                  key,
                  {inputs, input_indices},
                  {tables, table_indices},
                  {outputs, output_indices}};
  run(call, [&] {
    tfhe_rs_own_cuda_multi_bit_programmable_bootstrap_64_async(
        stream, gpu, outputs, output_indices, tables, table_indices, inputs, input_indices, key,
        Buffer::of(buffer).own(stream), lwe_dimension, glwe_dimension, polynomial_size,
        grouping_factor, base_log, levels, count, functions, stride);
  });
}

void cuda_multi_bit_programmable_bootstrap_128_async(
    void* stream, uint32_t gpu, void* outputs, const void* output_indices, const void* table,
    const void* inputs, const void* input_indices, const void* key, int8_t* buffer,
    uint32_t lwe_dimension, uint32_t glwe_dimension, uint32_t polynomial_size,
    uint32_t grouping_factor, uint32_t base_log, uint32_t levels, uint32_t count,
    uint32_t functions, uint32_t stride) {
  const Shape shape = bootstrap_shape(buffer, lwe_dimension, glwe_dimension, polynomial_size,
                                      base_log, levels, grouping_factor);
  const Call call{
      stream, gpu, shape, count, key, {inputs, input_indices}, {table}, {outputs, output_indices}};
  const auto run_own = [&] {
    tfhe_rs_own_cuda_multi_bit_programmable_bootstrap_128_async(
        stream, gpu, outputs, output_indices, table, inputs, input_indices, key,
        Buffer::of(buffer).own(stream), lwe_dimension, glwe_dimension, polynomial_size,
        grouping_factor, base_log, levels, count, functions, stride);
  };
  if (functions <= 1) return run(call, run_own);
  // fhegpu has no many-LUT on the 128-bit torus.
  count_call(Operation::kSquash, Side::kTfheRs);
  run_own();
}

void cleanup_cuda_multi_bit_programmable_bootstrap_64(void* stream, uint32_t gpu, int8_t** buffer) {
  Buffer::destroy(stream, gpu, buffer);
}

void cleanup_cuda_multi_bit_programmable_bootstrap_128(void* stream, uint32_t gpu,
                                                       int8_t** buffer) {
  Buffer::destroy(stream, gpu, buffer);
}

// Compression, of ordinary ciphertexts and of squashed ones. A decompression is TFHE-rs's own
// unpacking and then one of the bootstraps above.

uint64_t scratch_cuda_integer_compress_radix_ciphertext_64_async(
    CudaStreamsFFI streams, int8_t** buffer, uint32_t glwe_dimension, uint32_t polynomial_size,
    uint32_t lwe_dimension, uint32_t levels, uint32_t base_log, uint32_t count,
    uint32_t message_modulus, uint32_t carry_modulus, PBS_TYPE type, uint32_t lwes_per_glwe,
    bool allocates) {
  return compression_scratch(
      Operation::kCompression, tfhe_rs_own_scratch_cuda_integer_compress_radix_ciphertext_64_async,
      tfhe_rs_own_cleanup_cuda_integer_compress_radix_ciphertext_64, streams, buffer,
      glwe_dimension, polynomial_size, lwe_dimension, levels, base_log, count, message_modulus,
      carry_modulus, type, lwes_per_glwe, allocates);
}

uint64_t scratch_cuda_integer_compress_radix_ciphertext_128_async(
    CudaStreamsFFI streams, int8_t** buffer, uint32_t glwe_dimension, uint32_t polynomial_size,
    uint32_t lwe_dimension, uint32_t levels, uint32_t base_log, uint32_t count,
    uint32_t message_modulus, uint32_t carry_modulus, PBS_TYPE type, uint32_t lwes_per_glwe,
    bool allocates) {
  return compression_scratch(Operation::kSquashedCompression,
                             tfhe_rs_own_scratch_cuda_integer_compress_radix_ciphertext_128_async,
                             tfhe_rs_own_cleanup_cuda_integer_compress_radix_ciphertext_128,
                             streams, buffer, glwe_dimension, polynomial_size, lwe_dimension,
                             levels, base_log, count, message_modulus, carry_modulus, type,
                             lwes_per_glwe, allocates);
}

void cuda_integer_compress_radix_ciphertext_64_async(CudaStreamsFFI streams,
                                                     CudaPackedGlweCiphertextListFFI* list,
                                                     const CudaLweCiphertextListFFI* inputs,
                                                     void* const* keys, int8_t* buffer) {
  compress(tfhe_rs_own_cuda_integer_compress_radix_ciphertext_64_async, streams, list, inputs, keys,
           buffer);
}

void cuda_integer_compress_radix_ciphertext_128_async(CudaStreamsFFI streams,
                                                      CudaPackedGlweCiphertextListFFI* list,
                                                      const CudaLweCiphertextListFFI* inputs,
                                                      void* const* keys, int8_t* buffer) {
  compress(tfhe_rs_own_cuda_integer_compress_radix_ciphertext_128_async, streams, list, inputs,
           keys, buffer);
}

void cleanup_cuda_integer_compress_radix_ciphertext_64(CudaStreamsFFI streams, int8_t** buffer) {
  Buffer::destroy(streams.streams[0], streams.gpu_indexes[0], buffer);
}

void cleanup_cuda_integer_compress_radix_ciphertext_128(CudaStreamsFFI streams, int8_t** buffer) {
  Buffer::destroy(streams.streams[0], streams.gpu_indexes[0], buffer);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
