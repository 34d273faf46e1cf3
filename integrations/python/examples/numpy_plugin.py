"""A plugin to start from: a keyswitch, and a classic bootstrap with its parts, in numpy.

    python -m fhegpu verify --backend numpy_plugin.py --params toy

Any of its operations may be deleted, and the others are still checked. docs/reference/arithmetic.md
defines the results. Arrays have uint64 words, whose arithmetic wraps as the torus's does.
"""

import numpy as np

from fhegpu import Unsupported
from fhegpu.plugin import Array, Batch, Parameters

DECLARATIONS = {
    "name": "numpy",
    "keyswitch_digits": "rounded-up",
    "bootstrap_digits": "rounded-up",
    "modulus_switch_rule": "rounded",
    "general_indices": True,
}


def accepts(p: Parameters) -> None:
    if p.grouping_factor > 1:
        raise Unsupported("it has no multi-bit bootstrap")


def top_bits(words: Array, bits: int) -> Array:
    """Rounds each word to its top bits, and returns those."""
    dropped = 64 - bits
    return (words + (1 << dropped >> 1)) >> dropped


def decompose(words: Array, base_log: int, levels: int) -> Array:
    """Returns digits from -B/2 to B/2 - 1 along a new axis 1, the least significant first."""
    half = 1 << (base_log - 1)
    shifts = range(0, base_log * levels, base_log)
    biased = top_bits(words, base_log * levels) + sum(half << shift for shift in shifts)
    return np.stack([((biased >> shift) & (2 * half - 1)) - half for shift in shifts], axis=1)


def keyswitch(key: Array, batch: Batch) -> None:
    """There is no load_keyswitch_key, so `key` has its words, as [key bit][level][word]."""
    p = batch.parameters
    lwes = batch.inputs[batch.input_indices]
    digits = decompose(lwes[:, :-1], p.keyswitch_base_log, p.keyswitch_levels)
    results = -np.einsum("cli,ilw->cw", digits, key)
    results[:, -1] += top_bits(lwes[:, -1], p.small_modulus_bits) << (64 - p.small_modulus_bits)
    batch.outputs[batch.output_indices] = results


def twist(size: int) -> Array:
    return np.exp(1j * np.pi * np.arange(size // 2) / size)


def to_fourier(polynomials: Array) -> Array:
    """Evaluates polynomials modulo X^N + 1 at N / 2 roots, reading their words as signed."""
    low, high = np.split(polynomials.view(np.int64), 2, axis=-1)
    return np.fft.fft((low + 1j * high) * twist(polynomials.shape[-1]))


def from_fourier(values: Array) -> Array:
    folded = np.fft.ifft(values) * twist(2 * values.shape[-1]).conj()
    reals = np.concatenate([folded.real, folded.imag], axis=-1)
    reals -= np.floor(reals / 2.0**64 + 0.5) * 2.0**64
    return np.rint(reals).astype(np.int64).view(np.uint64)


def poly_product(batch: Batch) -> None:
    batch.outputs[:] = from_fourier(to_fourier(batch.inputs) * to_fourier(batch.tables))


def load_ggsw(p: Parameters, words: Array) -> Array:
    """What a loader returns is the `key` of the operations that need it."""
    return to_fourier(words)


def multiply(p: Parameters, ggsw: Array, glwes: Array) -> Array:
    digits = to_fourier(decompose(glwes, p.pbs_base_log, p.pbs_levels))
    return from_fourier(np.einsum("clrx,lrpx->cpx", digits, ggsw))


def external_product(key: Array, batch: Batch) -> None:
    batch.outputs[:] = multiply(batch.parameters, key, batch.inputs)


def degrees_of(p: Parameters, lwes: Array) -> Array:
    return top_bits(lwes, p.polynomial_size.bit_length()).astype(np.int64)


def modulus_switch(batch: Batch) -> None:
    batch.outputs[:] = degrees_of(batch.parameters, batch.inputs)


def rotate(glwes: Array, degrees: Array) -> Array:
    """Multiplies GLWE i by X^degrees[i]."""
    size = glwes.shape[-1]
    sources = (np.arange(size) - degrees[:, None, None]) % (2 * size)
    return np.take_along_axis(np.concatenate([glwes, -glwes], axis=-1), sources, axis=-1)


def load_bootstrap_key(p: Parameters, words: Array) -> Array:
    return to_fourier(words)


def rotated_tables(key: Array, batch: Batch) -> Array:
    p = batch.parameters
    degrees = degrees_of(p, batch.inputs[batch.input_indices])
    accumulators = rotate(batch.tables[batch.table_indices], -degrees[:, -1])
    for step in range(batch.steps):
        differences = rotate(accumulators, degrees[:, step]) - accumulators
        accumulators += multiply(p, key[batch.first_step + step], differences)
    return accumulators


def blind_rotate(key: Array, batch: Batch) -> None:
    batch.outputs[:] = rotated_tables(key, batch)


def bootstrap(key: Array, batch: Batch) -> None:
    glwes = rotated_tables(key, batch)
    masks = np.concatenate([glwes[:, :-1, :1], -glwes[:, :-1, :0:-1]], axis=-1)
    batch.outputs[batch.output_indices, :-1] = masks.reshape(batch.count, -1)
    batch.outputs[batch.output_indices, -1] = glwes[:, -1, 0]
