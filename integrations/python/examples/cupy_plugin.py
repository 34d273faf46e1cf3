"""A keyswitch and a polynomial product on the GPU, each as one CUDA kernel that CuPy compiles.

python -m fhegpu verify --backend cupy_plugin.py --params toy --op keyswitch,poly-product
"""

import cupy
import numpy as np

from fhegpu.plugin import Array, Batch, Parameters

DECLARATIONS = {
    "name": "cupy",
    "memory": "cuda",
    "product": "exact",
    "keyswitch_digits": "rounded-up",
    "general_indices": True,
}

# Each call runs with this stream as CuPy's current one, and gets its arrays as CuPy's.
wrap_array = cupy.from_dlpack


def make_stream() -> object:
    return cupy.cuda.Stream(non_blocking=True)


THREADS = 128

# A thread computes one word of one output.
KEYSWITCH = cupy.RawKernel(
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
    KEYSWITCH(grid, (THREADS,), (*arrays, *map(np.int32, (*sizes, p.small_modulus_bits))))


# A thread computes one coefficient of one product. A term that wraps past X^N changes its sign.
POLY_PRODUCT = cupy.RawKernel(
    r"""
typedef unsigned long long u64;

extern "C" __global__ void poly_product(const u64* left, const u64* right, u64* products,
                                        int size) {
  const int degree = blockIdx.y * blockDim.x + threadIdx.x;
  const u64 first = u64(blockIdx.x) * size;
  u64 sum = 0;
  for (int i = 0; i < size; ++i) {
    const u64 term = left[first + i] * right[first + (degree - i + size) % size];
    sum += i <= degree ? term : -term;
  }
  products[first + degree] = sum;
}
""",
    "poly_product",
)


def poly_product(batch: Batch) -> None:
    size = batch.parameters.polynomial_size
    arrays = batch.inputs, batch.tables, batch.outputs
    POLY_PRODUCT((batch.count, size // THREADS), (THREADS,), (*arrays, np.int32(size)))
