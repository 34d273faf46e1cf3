"""What the functions of a Python plugin are given. docs/reference/python-plugins.md is the guide.

A plugin needs this module only for its type annotations.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fhegpu.parameters import CommonParameters

# A numpy array on the host and a DeviceArray on a GPU, or else what the plugin's `wrap_array` made
# of that. It views the executable's memory, so it is valid only during the call.
Array: TypeAlias = Any


@dataclass(frozen=True, kw_only=True)
class Parameters(CommonParameters):
    """`fhegpu_parameters`. `drift` and `packing` are set only for the functions that need them."""

    torus_bits: int
    lwe_noise_deviation: float


@dataclass(frozen=True, kw_only=True)
class SecretKeys:
    """`fhegpu_secret_keys`: the coefficients of both keys, and a seed for all masks and noise."""

    small_key: NDArray[np.int8]
    large_key: NDArray[np.int8]
    seed: int


@dataclass(frozen=True, kw_only=True)
class Batch:
    """`fhegpu_batch`. An array that the operation does not have is None.

    Item i reads `inputs[input_indices[i]]` and `tables[table_indices[i]]`, and writes
    `outputs[output_indices[i]]`. With `in_order`, the input and output indices are 0, 1, 2...
    """

    parameters: Parameters
    count: int
    inputs: Array
    input_indices: Array
    outputs: Array
    output_indices: Array
    tables: Array
    table_indices: Array
    in_order: bool
    first_step: int
    steps: int
    functions: int
    function_stride: int
    stream: Any


@dataclass(frozen=True, kw_only=True)
class Rand:
    """`fhegpu_rand`. `outputs` is [integer][block][word]."""

    parameters: Parameters
    seed: bytes
    count: int
    blocks: int
    random_bits: int
    outputs: Array
    stream: Any


@dataclass(frozen=True, kw_only=True)
class BitReversal:
    """`fhegpu_bit_reversal`. Both arrays are [array][element][32-bit word]."""

    count: int
    log_size: int
    element_bytes: int
    in_place: bool
    inputs: Array
    outputs: Array
    stream: Any
