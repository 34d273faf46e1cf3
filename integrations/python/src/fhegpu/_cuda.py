"""CUDA streams: their handles, and the two things that the library does not do on them.

The driver is loaded only when one of those is needed, so the package works without it.
"""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias

from fhegpu._native import CData, Error, ffi, from_c_text


class SupportsCudaStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


# A cudaStream_t, a stream of CuPy, PyTorch or cuda.core, or None for the legacy default stream.
Stream: TypeAlias = int | SupportsCudaStream | None

# CUDA also takes 0 for this stream, but DLPack does not.
_LEGACY_STREAM = 1
_EVENT_DISABLE_TIMING = 2


def handle_of(stream: Stream) -> int:
    if stream is None or isinstance(stream, int):
        return stream or _LEGACY_STREAM
    if hasattr(stream, "__cuda_stream__"):
        return stream.__cuda_stream__()[1] or _LEGACY_STREAM
    # Older releases of CuPy and PyTorch lack that protocol, and have these names for the handle.
    for name in ("ptr", "cuda_stream"):
        if hasattr(stream, name):
            return int(getattr(stream, name)) or _LEGACY_STREAM
    raise TypeError(f"stream: {stream!r} has no __cuda_stream__(); pass its handle as an int")


def to_c_stream(stream: Stream) -> CData:
    return ffi.cast("void*", handle_of(stream))


@functools.cache
def _driver() -> Any:
    return ffi.dlopen("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if error := getattr(_driver(), name)(*arguments):
        text = ffi.new("const char**")
        _driver().cuGetErrorString(error, text)
        raise Error(f"{name}: {from_c_text(text[0]) if text[0] else error}")


@functools.cache
def _primary_context(device: int) -> CData:
    """Returns the context that the library and the array packages share on a GPU."""
    handle, context = ffi.new("int*"), ffi.new("void**")
    _call("cuDeviceGet", handle, device)
    _call("cuDevicePrimaryCtxRetain", context, handle[0])
    return context[0]


@contextmanager
def _on_device(device: int) -> Iterator[None]:
    _call("cuCtxPushCurrent_v2", _primary_context(device))
    try:
        yield
    finally:
        _call("cuCtxPopCurrent_v2", ffi.new("void**"))


def order_streams(device: int, first: int, second: int) -> None:
    """Makes later work on `second` wait for all that is queued on `first`. The host goes on."""
    event = ffi.new("void**")
    with _on_device(device):
        _call("cuEventCreate", event, _EVENT_DISABLE_TIMING)
        try:
            _call("cuEventRecord", event[0], first)
            _call("cuStreamWaitEvent", second, event[0], 0)
        finally:
            _call("cuEventDestroy_v2", event[0])


def queue_copy(device: int, target: CData, source: CData, nbytes: int, stream: int) -> None:
    with _on_device(device):
        _call("cuMemcpyAsync", target, source, nbytes, stream)
