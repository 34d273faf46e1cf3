"""Gives shapes to what the executable hands a plugin as pointers. plugin.h states the layouts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeAlias

import numpy as np

from fhegpu._native import CData, ffi
from fhegpu.parameters import from_c_struct
from fhegpu.plugin import Array, Batch, BitReversal, Parameters, Rand

Shape: TypeAlias = tuple[int, ...]
# The shapes of a batch's inputs, its outputs and its tables, where () means that it has none.
BatchShapes: TypeAlias = tuple[Shape, Shape, Shape]


class Viewer(Protocol):
    """The plugin's state, which knows where its arrays lie and in what form it wants them."""

    stream: Any

    def view(self, pointer: CData, shape: Shape, dtype: type, *, writable: bool) -> Array: ...


# From here on, `p` is a request's parameters and `c` is its C struct.


def _halves(parameters: Parameters) -> Shape:
    """Returns the last axis that a word has if it has 128 bits."""
    return (2,) if parameters.torus_bits == 128 else ()


def _steps_of_lwes(p: Parameters, c: CData) -> Shape:
    return c.input_rows, c.steps * p.grouping_factor + 1


def _tables(p: Parameters, c: CData) -> Shape:
    return c.table_count, *p.glwe_shape, *_halves(p)


def _keyswitch(p: Parameters, c: CData) -> BatchShapes:
    return (c.input_rows, p.large_words), (c.output_rows, p.small_words), ()


def _drift_reduction(p: Parameters, c: CData) -> BatchShapes:
    return (c.input_rows, p.small_words), (c.output_rows, p.small_words), ()


def _modulus_switch(p: Parameters, c: CData) -> BatchShapes:
    ggsws = c.steps if p.grouping_factor == 1 else c.steps << p.grouping_factor
    return _steps_of_lwes(p, c), (c.count, ggsws + 1), ()


def _keybundle(p: Parameters, c: CData) -> BatchShapes:
    return _steps_of_lwes(p, c), (c.count, c.steps, *p.ggsw_shape), ()


def _rotation(p: Parameters, c: CData) -> BatchShapes:
    return _steps_of_lwes(p, c), (c.count, *p.glwe_shape, *_halves(p)), _tables(p, c)


def _bootstrap(p: Parameters, c: CData) -> BatchShapes:
    return (c.input_rows, p.small_words), (c.output_rows, p.large_words), _tables(p, c)


def _many_lut(p: Parameters, c: CData) -> BatchShapes:
    return (c.input_rows, p.small_words), (c.functions, c.count, p.large_words), _tables(p, c)


def _compression(p: Parameters, c: CData) -> BatchShapes:
    return (c.input_rows, p.large_words, *_halves(p)), (p.packing.list_words(c.count),), ()


def _decompression(p: Parameters, c: CData) -> BatchShapes:
    return (p.packing.list_words(c.count),), (c.output_rows, p.large_words), ()


def _squash(p: Parameters, c: CData) -> BatchShapes:
    return (c.input_rows, p.small_words), (c.output_rows, p.large_words, 2), ()


def _poly_product(p: Parameters, c: CData) -> BatchShapes:
    polynomials = c.count, p.polynomial_size
    return polynomials, polynomials, polynomials


def _external_product(p: Parameters, c: CData) -> BatchShapes:
    return (c.count, *p.glwe_shape), (c.count, *p.glwe_shape), ()


def _batch(shapes: Callable[[Parameters, CData], BatchShapes], viewer: Viewer, c: CData) -> Batch:
    parameters = from_c_struct(Parameters, c.parameters)
    inputs, outputs, tables = shapes(parameters, c)

    def words(wide: CData, narrow: CData, shape: Shape, writable: bool = False) -> Array:
        dtype = np.uint64 if wide else np.uint32
        return viewer.view(wide or narrow, shape, dtype, writable=writable) if shape else None

    def indices(pointer: CData, shape: Shape) -> Array:
        # A packed list is one axis of words, and has no rows to pick. Indices are signed, since
        # PyTorch indexes with no others.
        has_rows = len(shape) > 1
        return viewer.view(pointer, (c.count,), np.int64, writable=False) if has_rows else None

    return Batch(
        parameters=parameters,
        count=c.count,
        inputs=words(c.inputs, c.inputs32, inputs),
        input_indices=indices(c.input_indices, inputs),
        outputs=words(c.outputs, c.outputs32 or c.degrees, outputs, writable=True),
        output_indices=indices(c.output_indices, outputs),
        tables=words(c.tables, c.tables32, tables),
        table_indices=indices(c.table_indices, tables),
        in_order=bool(c.in_order),
        first_step=c.first_step,
        steps=c.steps,
        functions=c.functions,
        function_stride=c.function_stride,
        stream=viewer.stream,
    )


def _rand(viewer: Viewer, c: CData) -> Rand:
    parameters = from_c_struct(Parameters, c.parameters)
    shape = c.count, c.blocks, parameters.large_words
    return Rand(
        parameters=parameters,
        seed=bytes(c.seed),
        count=c.count,
        blocks=c.blocks,
        random_bits=c.random_bits,
        outputs=viewer.view(c.outputs, shape, np.uint64, writable=True),
        stream=viewer.stream,
    )


def _bit_reversal(viewer: Viewer, c: CData) -> BitReversal:
    shape = c.count, 1 << c.log_size, c.element_bytes // 4
    return BitReversal(
        count=c.count,
        log_size=c.log_size,
        element_bytes=c.element_bytes,
        in_place=c.input == c.output,
        inputs=viewer.view(c.input, shape, np.uint32, writable=False),
        outputs=viewer.view(c.output, shape, np.uint32, writable=True),
        stream=viewer.stream,
    )


@dataclass(frozen=True)
class Operation:
    loader: str | None  # The function that loads its key, if it has one.
    view: Callable[[Viewer, CData], object]


def _on_batches(
    loader: str | None, shapes: Callable[[Parameters, CData], BatchShapes]
) -> Operation:
    return Operation(loader, partial(_batch, shapes))


OPERATIONS = {
    "keyswitch": _on_batches("load_keyswitch_key", _keyswitch),
    "modulus_switch": _on_batches(None, _modulus_switch),
    "keybundle": _on_batches("load_bootstrap_key", _keybundle),
    "blind_rotate": _on_batches("load_bootstrap_key", _rotation),
    "bootstrap": _on_batches("load_bootstrap_key", _bootstrap),
    "many_lut": _on_batches("load_bootstrap_key", _many_lut),
    "rand": Operation("load_bootstrap_key", _rand),
    "bit_reverse": Operation(None, _bit_reversal),
    "reduce_drift": _on_batches("load_drift_key", _drift_reduction),
    "compress": _on_batches("load_packing_key", _compression),
    "compress_squashed": _on_batches("load_packing_key", _compression),
    "decompress": _on_batches("load_bootstrap_key", _decompression),
    "squash": _on_batches("load_squashing_key", _squash),
    "squash_rotate": _on_batches("load_squashing_key", _rotation),
    "poly_product": _on_batches(None, _poly_product),
    "external_product": _on_batches("load_ggsw", _external_product),
}


def key_shape(loader: str, p: Parameters, *, row_per_digit: bool) -> Shape:
    """Returns the shape of the words that a loader gets. Its -1 is the axis of the rest."""
    if loader == "load_keyswitch_key":
        digits = ((1 << p.keyswitch_base_log) - 1,) if row_per_digit else ()
        return -1, p.keyswitch_levels, *digits, p.small_words
    if loader == "load_drift_key":
        return -1, p.small_words
    if loader == "load_packing_key":
        packing = p.packing
        return -1, packing.levels, packing.glwe_dimension + 1, packing.polynomial_size, *_halves(p)
    if loader == "load_ggsw":
        return p.ggsw_shape
    terms = (1 << p.grouping_factor,) if p.grouping_factor > 1 else ()
    return -1, *terms, *p.ggsw_shape, *_halves(p)


def identity_of(request: CData) -> bytes:
    """Returns bytes that differ between any two requests whose views would."""
    own = ffi.buffer(request)[:]
    parameters = getattr(request, "parameters", None)
    return bytes(own if parameters is None else own + ffi.buffer(parameters)[:])
