"""The C interfaces as cffi gives them, and their errors as exceptions.

cffi releases the interpreter's lock for the length of every call into `lib`.
"""

import os
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from _fhegpu_bundle import interface

# A pointer, an array or a struct of cffi's.
CData = Any

BUNDLE = Path(interface.__file__).parent
EXECUTABLE = BUNDLE / "fhegpu"
ffi: Any = interface.ffi
lib: Any = ffi.dlopen(os.fspath(BUNDLE / "libfhegpu.so.0"))
VERSION: str = ffi.string(lib.fhegpu_version()).decode()


class Error(RuntimeError):
    """A call of the library has failed. The message names the argument and the cause."""


class Unsupported(Error):
    """The set, size or device is not handled. A plugin raises this to have a case skipped."""


class InvalidArgument(Error, ValueError):
    """An argument is wrong, and the call has changed nothing."""


class OutOfMemory(Error, MemoryError):
    """The context's memory is too small."""


_ERRORS = {
    lib.FHEGPU_UNSUPPORTED: Unsupported,
    lib.FHEGPU_INVALID_ARGUMENT: InvalidArgument,
    lib.FHEGPU_OUT_OF_MEMORY: OutOfMemory,
}


def check(status: CData) -> None:
    if status.code:
        raise _ERRORS.get(status.code, Error)(from_c_text(status.message))


def from_c_text(text: CData) -> str:
    return os.fsdecode(ffi.string(text))


def to_c_text(text: str | os.PathLike[str] | None) -> CData:
    """Returns a `char*` that owns its bytes, or null for None."""
    if text is None:
        return ffi.NULL
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InvalidArgument(f"{text!r}: has a null character")
    return ffi.new("char[]", encoded)


def new_sized(struct: str, **members: object) -> CData:
    """Returns a pointer to a new struct that starts with `struct_size`."""
    return ffi.new(f"{struct}*", {"struct_size": ffi.sizeof(struct), **members})


def result_of(c_type: str, function: Callable[..., CData], *arguments: object) -> Any:
    """Calls a C function whose last argument receives a value of that type."""
    result = ffi.new(f"{c_type}*")
    check(function(*arguments, result))
    return result[0]


def names_from(function: Callable[[int], CData]) -> Iterator[str]:
    """Yields the names that a C function gives from index 0 on, until it gives null."""
    for index in count():
        if not (name := function(index)):
            return
        yield from_c_text(name)
