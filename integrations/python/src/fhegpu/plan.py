"""What the plans of all operations share: their options, their scratch and how they take arrays."""

import copy
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeAlias, TypedDict

import numpy as np

from fhegpu._cuda import Stream, handle_of, to_c_stream
from fhegpu._native import (
    CData,
    InvalidArgument,
    check,
    ffi,
    from_c_text,
    lib,
    new_sized,
    result_of,
    to_c_text,
)
from fhegpu.arrays import AnyArray, ContextArray, DeviceArray, Memory
from fhegpu.context import Context, Key
from fhegpu.parameters import ParameterSet, to_c_set

_NO_INDEX = ffi.new("uint32_t[2]")


class Indexed(NamedTuple):
    """An array of which item i of a batch is row `indices[i]`.

    Indices have 32 bits, or 64 for a plan with `index_bytes=8`.
    """

    array: AnyArray
    indices: AnyArray


Rows: TypeAlias = AnyArray | Indexed


class PlanOptions(TypedDict, total=False):
    """`fhegpu_plan_options`, as the keywords of a plan."""

    variant: str | None
    reproducible: bool
    streams: int
    scratch_limit: int
    index_bytes: int
    function_stride: int


class RunOptions(TypedDict, total=False):
    """The keywords of a run. Without `scratch`, the plan keeps some for each thread and stream."""

    stream: Stream
    scratch: AnyArray


def _refuse_other_keywords(given: PlanOptions | RunOptions, known: frozenset[str]) -> None:
    if not known.issuperset(given):
        raise TypeError(f"unexpected keyword {min(given.keys() - known)!r}; use {sorted(known)}")


def _require_type(name: str, found: np.dtype[Any], needed: np.dtype[Any]) -> None:
    # Signed integers have the same bits, and PyTorch computes with few others.
    are_integers = found.kind in "iu" and needed.kind in "iu"
    if found != needed and not (are_integers and found.itemsize == needed.itemsize):
        raise InvalidArgument(f"{name}: has the type {found}, but needs {needed}")


class _Scratch(threading.local):
    """Runs of two threads may interleave their kernels even on one stream, so they share none."""

    def __init__(self) -> None:
        self.of_stream: dict[int, Memory] = {}


class Plan:
    """The kernels for one operation and one batch size. Threads may share it.

    A run on a GPU only queues its work, so its keys and arrays must be kept until that is done.
    """

    output_shape: tuple[int, ...]
    output_dtype: np.dtype[Any]
    # The type that its arrays must have, or None if they may have any.
    _array_dtype: np.dtype[Any] | None = None
    _index_dtype: np.dtype[Any] = np.dtype(np.uint32)

    def __init__(self, context: Context, create: Callable[..., CData], *arguments: object) -> None:
        self.context = context
        handle = result_of("fhegpu_plan*", create, context._handle, *arguments)
        self._handle = ffi.gc(handle, lib.fhegpu_plan_destroy)
        self._scratch = _Scratch()

    @property
    def scratch_bytes(self) -> int:
        return int(lib.fhegpu_plan_scratch_bytes(self._handle))

    @property
    def variant(self) -> str:
        return from_c_text(lib.fhegpu_plan_variant(self._handle))

    @property
    def configuration(self) -> str:
        return from_c_text(lib.fhegpu_plan_configuration(self._handle))

    @property
    def note(self) -> str:
        """Why the plan is slower than it could be; usually empty."""
        return from_c_text(lib.fhegpu_plan_note(self._handle))

    @property
    def is_reproducible(self) -> bool:
        return bool(lib.fhegpu_plan_is_reproducible(self._handle))

    def empty_outputs(self) -> ContextArray:
        """Returns a new array in the context's memory for the outputs of one run."""
        return self.context.empty(self.output_shape, self.output_dtype)

    def _run(
        self,
        function: Callable[..., CData],
        leading: tuple[object, ...],
        inputs: dict[str, Rows],
        outputs: Rows,
        options: RunOptions,
    ) -> None:
        """Calls `function` with the plan, `leading`, each input, the outputs and the workspace.

        `leading` is the C arguments before the arrays, such as keys. The keys of `inputs` are what
        messages call those arrays.
        """
        _refuse_other_keywords(options, RunOptions.__optional_keys__)
        stream = options.get("stream")
        handle = handle_of(stream)
        # The C arguments are bare pointers, so this list keeps their arrays alive during the call.
        borrowed: list[Memory] = []
        arrays = [self._to_c(name, rows, handle, False, borrowed) for name, rows in inputs.items()]
        arrays.append(self._to_c("outputs", outputs, handle, True, borrowed))
        if "scratch" in options:
            scratch = self.context._borrow("scratch", options["scratch"], handle, writes=True)
        else:
            scratch = self._own_scratch(handle)
        workspace = scratch.data, scratch.nbytes, to_c_stream(handle)
        check(function(self._handle, *leading, *arrays, workspace))
        written = outputs.array if isinstance(outputs, Indexed) else outputs
        if isinstance(written, DeviceArray):
            written.writer = stream or handle

    def _own_scratch(self, stream: int) -> Memory:
        kept = self._scratch.of_stream
        if stream not in kept:
            array = self.context.empty(self.scratch_bytes, np.uint8)
            kept[stream] = self.context._borrow("scratch", array)
        return kept[stream]

    def _to_c(
        self, name: str, rows: Rows, stream: int, writes: bool, borrowed: list[Memory]
    ) -> tuple[object, ...]:
        """Returns the members of a fhegpu_input or fhegpu_output, and keeps what they point to."""
        array, indices = rows if isinstance(rows, Indexed) else (rows, None)
        words = self.context._borrow(name, array, stream, writes=writes)
        borrowed.append(words)
        if self._array_dtype is not None:
            _require_type(name, words.dtype, self._array_dtype)
        if indices is None:
            return words.data, words.nbytes, ffi.NULL, 0
        rows_of_items = self.context._borrow(f"{name}.indices", indices, stream)
        borrowed.append(rows_of_items)
        _require_type(f"{name}.indices", rows_of_items.dtype, self._index_dtype)
        # An empty array may have a null address, which would mean that there are no indices.
        pointer = ffi.cast("uint32_t*", rows_of_items.data) or _NO_INDEX
        return words.data, words.nbytes, pointer, rows_of_items.nbytes // self._index_dtype.itemsize


def handles_of(*keys: Key) -> tuple[CData, ...]:
    for key in keys:
        if not isinstance(key, Key):
            raise TypeError(f"expected a Key, not a {type(key).__name__}")
    return tuple([key._handle for key in keys])


class CiphertextPlan(Plan):
    """A plan for `count` items of a parameter set."""

    def __init__(
        self,
        create: Callable[..., CData],
        context: Context,
        parameters: ParameterSet,
        count: int,
        options: PlanOptions,
        *arguments: object,
    ) -> None:
        """Calls `create` with the context, the set, the count, `arguments` and the options."""
        _refuse_other_keywords(options, PlanOptions.__optional_keys__)
        c_variant = to_c_text(options.get("variant"))
        c_options = new_sized("fhegpu_plan_options", **{**options, "variant": c_variant})
        c_set = to_c_set(parameters)
        super().__init__(context, create, c_set, count, *arguments, c_options)
        self.parameters = parameters
        self.count = count
        self.output_dtype = self._array_dtype = parameters.dtype
        self._index_dtype = np.dtype(f"u{options.get('index_bytes') or 4}")
        self.output_shape = self._shape_of_outputs()

    def _shape_of_outputs(self) -> tuple[int, ...]:
        return self.count, self.parameters.large_words

    def for_count(self, count: int) -> Self:
        """Returns the plan for any count up to this one's. Each count is planned only once."""
        handle = result_of("const fhegpu_plan*", lib.fhegpu_plan_for_count, self._handle, count)
        fitted = copy.copy(self)
        # The new handle belongs to this plan's, which its destructor therefore keeps alive.
        fitted._handle = ffi.gc(handle, lambda _, owner=self._handle: None)
        fitted._scratch = _Scratch()
        fitted.count = count
        fitted.output_shape = fitted._shape_of_outputs()
        return fitted
