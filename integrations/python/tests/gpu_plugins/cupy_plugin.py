"""A keyswitch on the GPU, as one CUDA kernel that CuPy compiles."""

import cupy
import numpy as np

from fhegpu.plugin import Array, Batch, Parameters

DECLARATIONS = {
    "name": "cupy",
    "memory": "cuda",
    "keyswitch_digits": "rounded-up",
    "general_indices": True,
}

# Each call runs with this stream as CuPy's current one, and gets its arrays as CuPy's.
wrap_array = cupy.from_dlpack


def make_stream() -> object:
    return cupy.cuda.Stream(non_blocking=True)


THREADS = 128

# A thread computes one word of one output.
KERNEL = cupy.RawKernel(
    r"""
typedef unsigned long long u64;

__device__ u64 top_bits(u64 word, int bits) {
  const int dropped = 64 - bits;
  return (word + (1ULL << dropped >> 1)) >> dropped;
}

extern "C" __global__ void keyswitch(const u64* key, const u64* inputs, const u64* input_indices,
                                     u64* outputs, const u64* output_indices, int large_words,
                                     int small_words, int base_log, int levels, int modulus_bits) {
  const int word = blockIdx.y * blockDim.x + threadIdx.x;
  if (word >= small_words) return;
  const u64* const lwe = inputs + input_indices[blockIdx.x] * large_words;
  const u64 half = 1ULL << (base_log - 1);
  u64 sum = 0;
  if (word == small_words - 1)
    sum = top_bits(lwe[large_words - 1], modulus_bits) << (64 - modulus_bits);
  for (int i = 0; i < large_words - 1; ++i) {
    u64 rest = top_bits(lwe[i], base_log * levels);
    for (int level = 0; level < levels; ++level) {
      const u64 digit = ((rest + half) & (2 * half - 1)) - half;
      rest = (rest + half) >> base_log;
      sum -= digit * key[(u64(i) * levels + level) * small_words + word];
    }
  }
  outputs[output_indices[blockIdx.x] * small_words + word] = sum;
}
""",
    "keyswitch",
)


def load_keyswitch_key(p: Parameters, words: Array) -> Array:
    return cupy.asarray(words)


def keyswitch(key: Array, batch: Batch) -> None:
    p = batch.parameters
    arrays = key, batch.inputs, batch.input_indices, batch.outputs, batch.output_indices
    sizes = p.large_words, p.small_words, p.keyswitch_base_log, p.keyswitch_levels
    grid = batch.count, (p.small_words + THREADS - 1) // THREADS
    KERNEL(grid, (THREADS,), (*arrays, *map(np.int32, (*sizes, p.small_modulus_bits))))
