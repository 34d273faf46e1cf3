#pragma once

// TFHE-rs's integer layer does not keyswitch through a C function that could be replaced, but
// through two templates in a header. So this file is included before each of the backend's sources,
// and specializes both templates to call the C functions of entry_points.cpp. The language then
// forbids instantiating the originals, whatever the compiler inlines.

#include <cuda_runtime.h>
#include <keyswitch/keyswitch.h>

template <class Word, class KeyWord>
void host_gemm_keyswitch_lwe_ciphertext_vector(cudaStream_t, uint32_t, KeyWord*, const Word*,
                                               const Word*, const Word*, const KeyWord*, uint32_t,
                                               uint32_t, uint32_t, uint32_t, uint32_t, bool);

template <class Word, class KeyWord>
void host_keyswitch_lwe_ciphertext_vector(cudaStream_t, uint32_t, KeyWord*, const Word*,
                                          const Word*, const Word*, const KeyWord*, uint32_t,
                                          uint32_t, uint32_t, uint32_t, uint32_t);

template <>
inline void host_gemm_keyswitch_lwe_ciphertext_vector<uint64_t, uint64_t>(
    cudaStream_t stream, uint32_t gpu, uint64_t* outputs, const uint64_t* output_indices,
    const uint64_t* inputs, const uint64_t* input_indices, const uint64_t* key,
    uint32_t input_dimension, uint32_t output_dimension, uint32_t base_log, uint32_t levels,
    uint32_t count, bool are_in_order) {
  cuda_keyswitch_gemm_64_64_async(stream, gpu, outputs, output_indices, inputs, input_indices, key,
                                  input_dimension, output_dimension, base_log, levels, count,
                                  are_in_order);
}

template <>
inline void host_keyswitch_lwe_ciphertext_vector<uint64_t, uint64_t>(
    cudaStream_t stream, uint32_t gpu, uint64_t* outputs, const uint64_t* output_indices,
    const uint64_t* inputs, const uint64_t* input_indices, const uint64_t* key,
    uint32_t input_dimension, uint32_t output_dimension, uint32_t base_log, uint32_t levels,
    uint32_t count) {
  cuda_keyswitch_lwe_ciphertext_vector_64_64_async(stream, gpu, outputs, output_indices, inputs,
                                                   input_indices, key, input_dimension,
                                                   output_dimension, base_log, levels, count);
}
