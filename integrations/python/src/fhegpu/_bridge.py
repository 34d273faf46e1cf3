"""Presents a Python file to the executable as a fhegpu_plugin.

This module runs inside the executable, which starts an interpreter and then calls the C function at
LOAD_ADDRESS (see app/backends/plugin/python.cpp). No exception may leave a function that it calls.
"""

import contextlib
import io
import itertools
import sys
import threading
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from fhegpu._cuda import handle_of, to_c_stream
from fhegpu._declarations import declare
from fhegpu._native import CData, InvalidArgument, Unsupported, ffi, from_c_text, lib
from fhegpu._requests import OPERATIONS, Shape, identity_of, key_shape
from fhegpu.arrays import DeviceArray, view_of_address
from fhegpu.parameters import from_c_struct
from fhegpu.plugin import Array, Parameters, SecretKeys

_OK = (lib.FHEGPU_OK, ffi.NULL)
# A state keeps the views of this many requests, which covers the rounds of a deep circuit.
_MOST_KEPT_REQUESTS = 8192

_last_message = threading.local()
_shown_tracebacks: set[str] = set()


def _status(code: int, message: str) -> tuple[int, CData]:
    _last_message.text = ffi.new("char[]", message.encode(errors="backslashreplace"))
    return code, _last_message.text


def _failure(error: BaseException) -> tuple[int, CData]:
    """Prints the traceback unless it has been shown, and returns its gist as a status."""
    frames = error.__traceback__
    while frames is not None and _is_ours(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    if frames is None and isinstance(error, InvalidArgument):
        return _status(lib.FHEGPU_FAILED, str(error))
    gist = f"{type(error).__name__}: {error}".splitlines()[0]
    if frames is not None:
        gist += f" ({Path(frames.tb_frame.f_code.co_filename).name}, line {frames.tb_lineno})"
    text = "".join(traceback.format_exception(type(error), error, frames))
    if text not in _shown_tracebacks:
        _shown_tracebacks.add(text)
        sys.stderr.write(text)
    return _status(lib.FHEGPU_FAILED, gist)


def _is_ours(file: str) -> bool:
    return Path(file).parent == Path(__file__).parent


def _returning_status(function: Callable[..., None]) -> Callable[..., tuple[int, CData]]:
    def guarded(*arguments: CData) -> tuple[int, CData]:
        try:
            function(*arguments)
        except Unsupported as error:
            return _status(lib.FHEGPU_UNSUPPORTED, str(error))
        except BaseException as error:
            return _failure(error)
        return _OK

    return guarded


def _address_of(pointer: CData) -> int:
    return int(ffi.cast("uintptr_t", pointer))


class _State:
    """What one open() stands for: a stream, the plugin's keys, and views of recent requests."""

    def __init__(self, module: ModuleType, device: int | None) -> None:
        self.device = device
        self.wrap_array = getattr(module, "wrap_array", lambda array: array)
        has_stream = device is not None and hasattr(module, "make_stream")
        self.stream: Any = module.make_stream() if has_stream else None
        self.stream_handle = handle_of(self.stream)
        # Entering a stream of CuPy or PyTorch makes it the one that their calls queue work on.
        can_be_entered = hasattr(self.stream, "__enter__")
        self.scope: Any = self.stream if can_be_entered else contextlib.nullcontext()
        self.keys: dict[str, object] = {}
        self.requests: dict[tuple[str, bytes], object] = {}

    def view(self, pointer: CData, shape: Shape, dtype: type, *, writable: bool) -> Array:
        address = _address_of(pointer)
        array: object
        if self.device is not None:
            array = DeviceArray(address, shape, dtype, self.device, self.stream_handle)
        else:
            array = view_of_address(address, shape, np.dtype(dtype), writable=writable)
        return self.wrap_array(array)

    def view_of_request(self, operation: str, request: CData) -> object:
        """A view holds only addresses and shapes, so the timed calls can reuse the first call's."""
        identity = operation, identity_of(request)
        if identity not in self.requests:
            if len(self.requests) == _MOST_KEPT_REQUESTS:
                self.requests.clear()
            self.requests[identity] = OPERATIONS[operation].view(self, request)
        return self.requests[identity]


class _Plugin:
    """A module, and the fhegpu_plugin whose functions call the module's."""

    def __init__(self, module: ModuleType, name: str) -> None:
        self.module = module
        self.struct = ffi.new("fhegpu_plugin*", {"version": lib.FHEGPU_PLUGIN_VERSION})
        # The struct points to these strings and callbacks.
        self.owned = declare(self.struct, {"name": name})
        self.owned += declare(self.struct, getattr(module, "DECLARATIONS", {}))
        self.states: dict[int, _State] = {}
        self.state_numbers = itertools.count(1)
        self.is_black_box = self.defines("generate_keys")

        operations = [name for name in OPERATIONS if self.defines(name)]
        if not operations:
            raise InvalidArgument(f"it defines none of the functions {', '.join(OPERATIONS)}")
        for name in operations:
            self.offer(name, _returning_status(partial(self.run, name)))
        for loader in {OPERATIONS[name].loader for name in operations}:
            if loader is not None:
                self.offer(loader, _returning_status(partial(self.load_key, loader)))
        for name in filter(self.defines, ["generate_keys", "accepts"]):
            self.offer(name, _returning_status(getattr(self, name)))
        self.offer("open", _returning_status(self.open))
        self.offer("close", self.close)
        self.offer("stream", self.stream)

    def defines(self, name: str) -> bool:
        return callable(getattr(self.module, name, None))

    def offer(self, member: str, function: Callable[..., object]) -> None:
        self.owned.append(_callback(ffi.typeof(getattr(self.struct, member)), function))
        setattr(self.struct, member, self.owned[-1])

    def open(self, device: int, handle: CData) -> None:
        number = next(self.state_numbers)
        on_gpu = self.struct.memory == lib.FHEGPU_CUDA_MEMORY
        self.states[number] = _State(self.module, device if on_gpu else None)
        handle[0] = ffi.cast("void*", number)

    def close(self, handle: CData) -> None:
        del self.states[_address_of(handle)]

    def stream(self, handle: CData) -> CData:
        state = self.states[_address_of(handle)]
        return ffi.NULL if state.stream is None else to_c_stream(state.stream)

    def accepts(self, c_parameters: CData) -> None:
        answer = self.module.accepts(from_c_struct(Parameters, c_parameters))
        if answer is not None and not answer:
            raise Unsupported("accepts() returned False")

    def load_key(
        self, loader: str, handle: CData, c_parameters: CData, pointer: CData, count: int
    ) -> None:
        state = self.states[_address_of(handle)]
        parameters = from_c_struct(Parameters, c_parameters)
        shape = key_shape(loader, parameters, row_per_digit=bool(self.struct.row_per_digit))
        state.keys.pop(loader, None)
        # The executable frees its words after this call, and a plugin may well keep its array.
        words = view_of_address(_address_of(pointer), (count,), np.dtype(np.uint64))
        key = words.reshape(shape).copy()
        with state.scope:
            convert = getattr(self.module, loader, None)
            state.keys[loader] = key if convert is None else convert(parameters, key)

    def generate_keys(self, handle: CData, c_parameters: CData, c_secrets: CData) -> None:
        state = self.states[_address_of(handle)]
        parameters = from_c_struct(Parameters, c_parameters)
        small = ffi.buffer(c_secrets.small_key, parameters.small_words - 1)
        large = ffi.buffer(c_secrets.large_key, parameters.large_words - 1)
        secrets = SecretKeys(
            small_key=np.frombuffer(small, np.int8).copy(),
            large_key=np.frombuffer(large, np.int8).copy(),
            seed=c_secrets.seed,
        )
        state.keys.clear()
        with state.scope:
            state.keys["generate_keys"] = self.module.generate_keys(parameters, secrets)

    def run(self, name: str, handle: CData, request: CData) -> None:
        state = self.states[_address_of(handle)]
        function, loader = getattr(self.module, name), OPERATIONS[name].loader
        if loader is not None and self.is_black_box:
            loader = "generate_keys"
        with state.scope:
            view = state.view_of_request(name, request)
            result = function(view) if loader is None else function(state.keys[loader], view)
        if result is not None:
            raise InvalidArgument("it returned a value, but must write into its `outputs`")


def _callback(function_type: Any, function: Callable[..., object]) -> CData:
    """If even reporting an exception fails, cffi would otherwise return zeros, which mean OK."""
    if function_type.result is not ffi.typeof("fhegpu_status"):
        return ffi.callback(function_type, function)
    return ffi.callback(function_type, function, error=(lib.FHEGPU_FAILED, _UNREPORTED))


_UNREPORTED = ffi.new("char[]", b"Python raised an exception")
_plugins: dict[Path, _Plugin] = {}


def _import_file(path: Path) -> ModuleType:
    """Runs the file as Python runs a script, except that its name is not "__main__"."""
    if not path.is_file():
        raise InvalidArgument("cannot be loaded: there is no such file")
    # The module's name is not the file's, which may be that of a package that it imports.
    module = ModuleType(f"fhegpu_plugin_{len(_plugins)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.resolve().parent))
    # Cached bytecode could hide an edit of the same size that was made within the same second.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)
    return module


def _unbuffered(descriptor: int) -> io.TextIOWrapper:
    file = io.FileIO(descriptor, "w", closefd=False)
    return io.TextIOWrapper(file, "utf-8", "backslashreplace", write_through=True)


def _load(c_path: CData, result: CData) -> None:
    # The interpreter is never shut down, so nothing else would flush what a plugin prints.
    sys.stdout, sys.stderr = _unbuffered(1), _unbuffered(2)
    path = Path(from_c_text(c_path))
    if path not in _plugins:
        _plugins[path] = _Plugin(_import_file(path), path.stem)
    result[0] = _plugins[path].struct


_LOAD = _callback(
    ffi.typeof("fhegpu_status(*)(const char*, const fhegpu_plugin**)"), _returning_status(_load)
)
LOAD_ADDRESS = _address_of(_LOAD)
