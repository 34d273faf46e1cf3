"""Reads TFHE-rs's server keys, and reads and writes its integers and booleans.

docs/reference/tfhe-rs-files.md says which files those are, and what is refused.
"""

import enum
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fhegpu._native import CData, InvalidArgument, check, ffi, lib, new_sized, result_of, to_c_text
from fhegpu.context import Context, Key, KeyKind
from fhegpu.parameters import ParameterSet, set_filled_by, to_c_set


def _copy_piece(start: CData, offset: int, piece: CData, nbytes: int) -> int:
    ffi.memmove(piece, ffi.cast("char*", start) + offset, nbytes)
    return 0


_READ_FROM_MEMORY = ffi.callback("int(void*, uint64_t, void*, size_t)", _copy_piece, error=1)


class ServerKey:
    """An open CompressedServerKey, from its path or from its bytes, which must not change."""

    def __init__(self, file: str | os.PathLike[str] | bytes | bytearray | memoryview) -> None:
        if isinstance(file, str | os.PathLike):
            open_file, source = lib.fhegpu_tfhe_rs_open, to_c_text(file)
        else:
            self._bytes = start = ffi.from_buffer(file)
            open_file = lib.fhegpu_tfhe_rs_open_source
            source = new_sized(
                "fhegpu_tfhe_rs_source", bytes=len(start), read=_READ_FROM_MEMORY, user=start
            )
        handle = result_of("fhegpu_tfhe_rs_server_key*", open_file, source)
        self._handle = ffi.gc(handle, lib.fhegpu_tfhe_rs_close)

    @property
    def parameters(self) -> ParameterSet:
        return set_filled_by(lib.fhegpu_tfhe_rs_set, self._handle)

    @property
    def rand_parameters(self) -> ParameterSet:
        """The set for an EncryptedRandPlan that draws TFHE-rs's random integers."""
        return set_filled_by(lib.fhegpu_tfhe_rs_rand_set, self._handle)

    def has_key(self, kind: KeyKind) -> bool:
        return bool(lib.fhegpu_tfhe_rs_has_key(self._handle, kind))

    def import_key(
        self,
        context: Context,
        kind: KeyKind,
        *,
        parameters: ParameterSet | None = None,
        variant: str | None = None,
    ) -> Key:
        """`parameters` is for plans whose set differs from the file's, as in its noise."""
        c_set = to_c_set(parameters or self.parameters)
        arguments = self._handle, context._handle, c_set, kind, to_c_text(variant)
        handle = result_of("fhegpu_key*", lib.fhegpu_tfhe_rs_import_key, *arguments)
        return Key._from_handle(context, handle)

    def import_rand_key(
        self,
        context: Context,
        *,
        parameters: ParameterSet | None = None,
        variant: str | None = None,
    ) -> Key:
        """Returns the bootstrap key that TFHE-rs draws its random integers with."""
        c_set = to_c_set(parameters or self.rand_parameters)
        arguments = self._handle, context._handle, c_set, to_c_text(variant)
        handle = result_of("fhegpu_key*", lib.fhegpu_tfhe_rs_import_rand_key, *arguments)
        return Key._from_handle(context, handle)


class IntegerType(enum.IntEnum):
    """`fhegpu_tfhe_rs_type`"""

    UINT = lib.FHEGPU_TFHE_RS_UINT
    INT = lib.FHEGPU_TFHE_RS_INT
    BOOL = lib.FHEGPU_TFHE_RS_BOOL


@dataclass(frozen=True, eq=False)
class Integer:
    """An FheUint, an FheInt or an FheBool. `words` is [block][word], on the host."""

    words: NDArray[Any]
    type: IntegerType = IntegerType.UINT
    tag: bytes = b""


def read_integer(parameters: ParameterSet, file: bytes | bytearray | memoryview) -> Integer:
    """Takes the bytes of a file."""
    data, found = ffi.from_buffer(file), new_sized("fhegpu_tfhe_rs_integer")
    arguments = to_c_set(parameters), data, len(data), found
    check(lib.fhegpu_tfhe_rs_read_integer(*arguments, ffi.NULL, 0))
    words = np.empty((found.blocks, parameters.block_words), np.uint64)
    c_words = ffi.from_buffer("uint64_t[]", words)
    check(lib.fhegpu_tfhe_rs_read_integer(*arguments, c_words, len(c_words)))
    return Integer(words, IntegerType(found.type), bytes(ffi.buffer(found.tag, found.tag_bytes)))


def write_integer(parameters: ParameterSet, integer: Integer) -> bytes:
    """Returns the bytes of a file."""
    words = np.ascontiguousarray(integer.words)
    if words.dtype not in (np.uint64, np.int64):
        raise InvalidArgument(f"integer.words: has the type {words.dtype}, but needs uint64")
    tag = ffi.from_buffer(integer.tag)
    described = new_sized(
        "fhegpu_tfhe_rs_integer",
        type=integer.type,
        blocks=words.size // parameters.block_words,
        word_count=words.size,
        tag=tag,
        tag_bytes=len(tag),
    )
    write = lib.fhegpu_tfhe_rs_write_integer
    arguments = to_c_set(parameters), described, ffi.from_buffer("uint64_t[]", words)
    file = bytearray(result_of("size_t", write, *arguments, ffi.NULL, 0))
    result_of("size_t", write, *arguments, ffi.from_buffer(file), len(file))
    return bytes(file)
