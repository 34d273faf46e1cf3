"""Contexts, their memory and their keys. fhegpu.h says what each call checks."""

import enum
import math
import operator
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fhegpu._cuda import Stream, to_c_stream
from fhegpu._native import (
    CData,
    InvalidArgument,
    check,
    ffi,
    lib,
    names_from,
    new_sized,
    result_of,
    to_c_text,
)
from fhegpu.arrays import AnyArray, ContextArray, DeviceArray, Memory, borrow
from fhegpu.parameters import ParameterSet, to_c_set


class Context:
    """A GPU, or the host's threads. Make one with `gpu` or `host`.

    `device` is the GPU's number, or None on the host.
    """

    def __init__(self, handle: CData, device: int | None) -> None:
        self._handle = ffi.gc(handle, lib.fhegpu_context_destroy)
        self.device = device

    @classmethod
    def gpu(cls, device: int = 0, *, planning_for: str | None = None) -> Self:
        """Raises Unsupported without a usable GPU. `planning_for` names a card, such as "l4"."""
        if planning_for is None:
            return cls(result_of("fhegpu_context*", lib.fhegpu_context_create_gpu, device), device)
        create = lib.fhegpu_context_create_gpu_planning_for_card
        return cls(result_of("fhegpu_context*", create, device, to_c_text(planning_for)), device)

    @classmethod
    def host(cls, threads: int = 0) -> Self:
        """With 0 threads, it takes one for each processor."""
        return cls(result_of("fhegpu_context*", lib.fhegpu_context_create_host, threads), None)

    @property
    def variants(self) -> list[str]:
        return list(names_from(partial(lib.fhegpu_variant_name, self._handle)))

    def empty(self, shape: int | Iterable[int], dtype: DTypeLike = np.uint64) -> ContextArray:
        """Returns a new array in the context's memory: numpy's on the host, or a DeviceArray."""
        sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
        if self.device is None:
            return np.empty(sizes, dtype)
        if min(sizes, default=0) < 0:
            raise InvalidArgument(f"shape: {sizes} has a negative size")
        nbytes = math.prod(sizes) * np.dtype(dtype).itemsize
        data = result_of("void*", lib.fhegpu_allocate, self._handle, nbytes)
        array = DeviceArray(int(ffi.cast("uintptr_t", data)), sizes, dtype, self.device)
        weakref.finalize(array, lib.fhegpu_free, self._handle, data)
        return array

    def upload(self, array: AnyArray, stream: Stream = None) -> ContextArray:
        """Returns a copy in the context's memory, and waits for it."""
        source = self._source_of_copy(array, stream)
        target = self.empty(source.shape, source.dtype)
        self._copy(target, source, stream)
        return target

    def download(self, array: AnyArray, stream: Stream = None) -> NDArray[Any]:
        """Returns a copy on the host, behind the stream's work and the array's own."""
        source = self._source_of_copy(array, stream)
        target = np.empty(source.shape, source.dtype)
        self._copy(target, source, stream)
        return target

    def synchronize(self, stream: Stream = None) -> None:
        check(lib.fhegpu_synchronize(self._handle, to_c_stream(stream)))

    def _borrow(
        self, name: str, array: AnyArray, stream: Stream = None, *, writes: bool = False
    ) -> Memory:
        """A GPU context checks where its arrays lie, but a host context cannot tell."""
        memory = borrow(name, array, stream, writes=writes)
        if memory.is_on_gpu and self.device is None:
            raise InvalidArgument(f"{name}: is on a GPU, but the context is the host's")
        return memory

    def _source_of_copy(self, array: AnyArray, stream: Stream) -> Memory:
        if isinstance(array, np.ndarray):
            array = np.asarray(array, order="C")
        return self._borrow("array", array, stream)

    def _copy(self, target: ContextArray, source: Memory, stream: Stream) -> None:
        data = borrow("target", target).data
        check(lib.fhegpu_copy(self._handle, data, source.data, source.nbytes, to_c_stream(stream)))


class KeyKind(enum.IntEnum):
    """`fhegpu_key_kind`, which gives each key's layout."""

    KEYSWITCH = lib.FHEGPU_KEYSWITCH_KEY
    BOOTSTRAP = lib.FHEGPU_BOOTSTRAP_KEY
    KEYBUNDLE = lib.FHEGPU_KEYBUNDLE_KEY
    DRIFT = lib.FHEGPU_DRIFT_KEY
    PACKING = lib.FHEGPU_PACKING_KEY
    DECOMPRESSION = lib.FHEGPU_DECOMPRESSION_KEY
    SQUASHING = lib.FHEGPU_SQUASHING_KEY
    SQUASHED_PACKING = lib.FHEGPU_SQUASHED_PACKING_KEY
    SQUASHING_DRIFT = lib.FHEGPU_SQUASHING_DRIFT_KEY


@dataclass(frozen=True)
class MaskSeed:
    """`fhegpu_mask_seed`: TFHE-rs's CompressionSeed, whose key and counter have 128 bits."""

    key: int
    counter: int
    first_byte: int


class Key:
    """An evaluation key in a context's memory.

    `words` is the whole key, as integers of 32 or 64 bits. Without it, give the key its words
    through `import_piece`, and state their `word_bytes` if that is not TFHE-rs's. With a `seed`,
    the words are the bodies alone. `variant` is that of the plans that a bootstrap key is for.
    """

    def __init__(
        self,
        context: Context,
        parameters: ParameterSet,
        kind: KeyKind,
        words: AnyArray | None = None,
        *,
        seed: MaskSeed | None = None,
        variant: str | None = None,
        word_bytes: int = 0,
    ) -> None:
        memory = None if words is None else context._borrow("words", words)
        if memory is not None:
            if memory.dtype.kind not in "iu" or memory.dtype.itemsize < 4:
                raise InvalidArgument(f"words: has the type {memory.dtype}, not uint32 or uint64")
            word_bytes = word_bytes or memory.dtype.itemsize
        c_variant, c_seed = to_c_text(variant), ffi.NULL
        if seed is not None:
            numbers = [list(number.to_bytes(16, "little")) for number in (seed.key, seed.counter)]
            c_seed = ffi.new("fhegpu_mask_seed*", [*numbers, seed.first_byte])
        options = new_sized(
            "fhegpu_key_options", seed=c_seed, variant=c_variant, word_bytes=word_bytes
        )
        arguments = context._handle, to_c_set(parameters), kind, options
        self._own(context, result_of("fhegpu_key*", lib.fhegpu_key_create, *arguments))
        if memory is not None:
            if memory.nbytes != self.missing_bytes:
                raise InvalidArgument(
                    f"words: has {memory.nbytes} bytes, but this key has {self.missing_bytes}"
                )
            self._import(memory)

    @classmethod
    def _from_handle(cls, context: Context, handle: CData) -> Self:
        key = cls.__new__(cls)
        key._own(context, handle)
        return key

    def _own(self, context: Context, handle: CData) -> None:
        self._context = context
        self._handle = ffi.gc(handle, lib.fhegpu_key_destroy)

    def _import(self, memory: Memory) -> None:
        if memory.is_on_gpu:
            self._context.synchronize()
        check(lib.fhegpu_key_import(self._handle, memory.data, memory.nbytes))

    def import_piece(self, piece: AnyArray | bytes) -> None:
        """Imports the next bytes of the key, from the host or from the context's GPU."""
        array = np.frombuffer(piece, np.uint8) if isinstance(piece, bytes) else piece
        self._import(self._context._borrow("piece", array))

    def set_drift_key(self, drift_key: "Key") -> None:
        """Makes every bootstrap or squash with this key apply the drift technique."""
        check(lib.fhegpu_key_set_drift_key(self._handle, drift_key._handle))

    @property
    def missing_bytes(self) -> int:
        """The bytes still to import. At zero the key is ready for any stream."""
        return int(lib.fhegpu_key_missing_bytes(self._handle))

    @property
    def memory_bytes(self) -> int:
        return int(lib.fhegpu_key_memory_bytes(self._handle))
