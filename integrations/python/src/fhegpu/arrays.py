"""Exchanges arrays with numpy, and with any package that has DLPack, without copying them."""

import ctypes
import math
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fhegpu import _cuda
from fhegpu._cuda import Stream, handle_of
from fhegpu._native import CData, InvalidArgument, ffi

# DLPack's numbers for kinds of memory, and the letters of numpy for its codes of types.
_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13
_KIND_OF_TYPE_CODE = {0: "i", 1: "u", 2: "f", 5: "c"}
# A consumer passes this as its stream if it will order the streams itself.
_NO_SYNCHRONIZATION = -1

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class SupportsDLPack(Protocol):
    def __dlpack__(self, *, stream: Any = ...) -> object: ...
    def __dlpack_device__(self) -> tuple[Any, Any]: ...


def _tensor_in(capsule: object) -> CData:
    return ffi.cast("dlpack_tensor*", _capsule_pointer(capsule, b"dltensor"))


def view_of_address(
    address: int,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    *,
    writable: bool = True,
    owner: object = None,
) -> NDArray[Any]:
    """Returns a numpy array at an address, which keeps `owner` alive."""
    layout = {"version": 3, "data": (address, not writable), "shape": shape, "typestr": dtype.str}
    return np.asarray(SimpleNamespace(__array_interface__=layout, owner=owner))


class DeviceArray:
    """A row-major array on a GPU. `cupy.from_dlpack`, `torch.from_dlpack` and the like view it.

    `writer` is the stream of the last run that wrote it, or None if there was no such run. Whoever
    takes the array on another stream waits for that one, which must therefore still exist.
    """

    def __init__(
        self,
        address: int,
        shape: tuple[int, ...],
        dtype: DTypeLike,
        device: int,
        writer: Stream = None,
    ) -> None:
        self.address = address
        self.shape = shape
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.nbytes = math.prod(shape) * self.dtype.itemsize
        self.device = device
        self.writer = writer
        self._last_source: Memory | None = None

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device})"

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[Any]:
        raise TypeError(f"{self!r} is on a GPU; use Context.download() or a from_dlpack()")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA, self.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a DeviceArray can only be viewed where it is")
        if stream != _NO_SYNCHRONIZATION:
            self.make_ready_on(stream)
        # numpy makes the capsule and its deleter, and reads no element to do so. Only the device
        # that it states is wrong.
        capsule = view_of_address(self.address, self.shape, self.dtype, owner=self).__dlpack__()
        tensor = _tensor_in(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        return capsule

    def make_ready_on(self, stream: Stream) -> None:
        """Makes later work on `stream` wait for what is queued on the array's writer."""
        if self.writer is not None and handle_of(self.writer) != handle_of(stream):
            _cuda.order_streams(self.device, handle_of(self.writer), handle_of(stream))

    def copy_from(self, source: SupportsDLPack) -> None:
        """Queues a copy of an array of the same size on the writer, or else the default stream.

        It serves packages such as JAX, whose arrays cannot be written in place. This array
        keeps `source` alive until its next such copy.
        """
        self.writer = self.writer or handle_of(None)
        memory = borrow("source", source, self.writer)
        if memory.nbytes != self.nbytes:
            raise InvalidArgument(f"source: has {memory.nbytes} bytes, but needs {self.nbytes}")
        target = ffi.cast("void*", self.address)
        _cuda.queue_copy(self.device, target, memory.data, self.nbytes, handle_of(self.writer))
        self._last_source = memory


# What the library takes, and what a context gives.
AnyArray: TypeAlias = NDArray[Any] | SupportsDLPack
ContextArray: TypeAlias = NDArray[Any] | DeviceArray


class Memory(NamedTuple):
    """The bytes of a borrowed array, which stay valid for as long as this is kept."""

    data: CData
    nbytes: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    is_on_gpu: bool
    owner: object


def borrow(name: str, array: AnyArray, stream: Stream = None, *, writes: bool = False) -> Memory:
    """Returns an array's memory, for work on `stream`. Messages call the array `name`."""
    if isinstance(array, np.ndarray):
        return _borrow_from_numpy(name, array, writes)
    if isinstance(array, DeviceArray):
        array.make_ready_on(stream)
        data = ffi.cast("void*", array.address)
        return Memory(data, array.nbytes, array.shape, array.dtype, True, array)
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"{name}: is a {type(array).__name__}, not an array of numpy or DLPack")
    return _borrow_through_dlpack(name, array, stream)


def _not_contiguous(name: str) -> InvalidArgument:
    return InvalidArgument(f"{name}: is not contiguous in row-major order")


def _borrow_from_numpy(name: str, array: NDArray[Any], writes: bool) -> Memory:
    flags, dtype = array.flags, array.dtype
    if not flags.c_contiguous:
        raise _not_contiguous(name)
    if writes and not flags.writeable:
        raise InvalidArgument(f"{name}: is read-only")
    if dtype.hasobject or not dtype.isnative:
        raise InvalidArgument(f"{name}: has the type {dtype}, not numbers in this machine's order")
    return Memory(ffi.from_buffer(array), array.nbytes, array.shape, dtype, False, array)


def _borrow_through_dlpack(name: str, array: SupportsDLPack, stream: Stream) -> Memory:
    device_type = array.__dlpack_device__()[0]
    if device_type in (_CUDA, _CUDA_MANAGED):
        capsule = array.__dlpack__(stream=handle_of(stream))
    elif device_type in (_CPU, _CUDA_HOST):
        capsule = array.__dlpack__()
    else:
        raise InvalidArgument(f"{name}: is neither on the host nor on a CUDA device")
    # The capsule is never marked as consumed, so it frees the tensor when it is itself freed.
    tensor = _tensor_in(capsule)
    if tensor.type_code not in _KIND_OF_TYPE_CODE or tensor.type_lanes != 1:
        raise InvalidArgument(f"{name}: has a type that numpy lacks")
    dtype = np.dtype(f"{_KIND_OF_TYPE_CODE[tensor.type_code]}{tensor.type_bits // 8}")
    shape = tuple(tensor.shape[0 : tensor.ndim]) if tensor.ndim else ()
    elements = 1
    for axis in reversed(range(tensor.ndim)):
        has_stride = tensor.strides and shape[axis] > 1 and 0 not in shape
        if has_stride and tensor.strides[axis] != elements:
            raise _not_contiguous(name)
        elements *= shape[axis]
    data = tensor.data + tensor.byte_offset
    return Memory(data, elements * dtype.itemsize, shape, dtype, device_type == _CUDA, capsule)
