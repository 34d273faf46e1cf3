"""Parameter sets, and the lookup tables that depend on nothing else.

Each class has the members of the C struct that it names, whose header explains them.
"""

import dataclasses
import json
import operator
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import NDArray

from fhegpu._native import (
    EXECUTABLE,
    CData,
    InvalidArgument,
    check,
    ffi,
    lib,
    names_from,
    new_sized,
    to_c_text,
)

Struct = TypeVar("Struct")


@dataclass(frozen=True, kw_only=True)
class Drift:
    """`fhegpu_drift`: TFHE-rs's drift technique."""

    zeros: int = 0
    bound: float = 0
    sigma_factor: float = 0
    input_variance: float = 0


@dataclass(frozen=True, kw_only=True)
class Packing:
    """`fhegpu_packing`: a keyswitch of LWEs into GLWEs, and how those are stored."""

    glwe_dimension: int = 0
    polynomial_size: int = 0
    base_log: int = 0
    levels: int = 0
    lwes_per_glwe: int = 0
    storage_bits: int = 0

    def list_words(self, count: int) -> int:
        """Returns the 64-bit words of a packed list of `count` LWEs."""
        packing = ffi.new("fhegpu_packing*", dataclasses.asdict(self))
        return int(lib.fhegpu_packed_bytes(packing, count)) // 8


@dataclass(frozen=True, kw_only=True)
class Decompression:
    """`fhegpu_decompression`: the bootstrap from the packing key to the large key."""

    base_log: int = 0
    levels: int = 0
    grouping_factor: int = 0


@dataclass(frozen=True, kw_only=True)
class Squashing:
    """`fhegpu_squashing`: the bootstrap from the small key to the 128-bit torus."""

    glwe_dimension: int = 0
    polynomial_size: int = 0
    base_log: int = 0
    levels: int = 0
    grouping_factor: int = 0
    centered_modulus_switch: int = 0


@dataclass(frozen=True, kw_only=True)
class CommonParameters:
    """The members that the library's sets and a plugin's share, and the shapes that follow."""

    lwe_dimension: int
    glwe_dimension: int
    polynomial_size: int
    pbs_base_log: int
    pbs_levels: int
    keyswitch_base_log: int
    keyswitch_levels: int
    message_modulus: int
    carry_modulus: int
    grouping_factor: int = 0
    centered_modulus_switch: int = 0
    small_modulus_bits: int = 0
    glwe_noise_deviation: float = 0
    drift: Drift = Drift()
    packing: Packing = Packing()

    @property
    def small_words(self) -> int:
        """The words of a small LWE."""
        return self.lwe_dimension + 1

    @property
    def large_words(self) -> int:
        """The words of a large LWE."""
        return self.glwe_dimension * self.polynomial_size + 1

    @property
    def glwe_shape(self) -> tuple[int, int]:
        """[polynomial][coefficient], with the body last."""
        return self.glwe_dimension + 1, self.polynomial_size

    @property
    def ggsw_shape(self) -> tuple[int, int, int, int]:
        """[level, least significant first][row][polynomial][coefficient]"""
        return self.pbs_levels, self.glwe_dimension + 1, *self.glwe_shape


@dataclass(frozen=True, kw_only=True)
class ParameterSet(CommonParameters):
    """`fhegpu_parameter_set`. Take one from `builtin_set` or `read_set`, and do not type it in."""

    small_key_choice: int = 0
    word_bytes: int = 0
    decompression: Decompression = Decompression()
    squashing: Squashing = Squashing()
    squashed_packing: Packing = Packing()
    max_noise_level: int = 0
    squashing_drift: Drift = Drift()

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of a ciphertext's words."""
        return np.dtype(np.uint32 if self.word_bytes == 4 else np.uint64)

    @property
    def block_words(self) -> int:
        """The words of an LWE between operations, which depend on the key choice."""
        return self.small_words if self.small_key_choice else self.large_words


def from_c_struct(kind: type[Struct], struct: CData) -> Struct:
    """Returns the dataclass `kind` with the values of a C struct's members of the same names."""
    values = {}
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        value = getattr(struct, field.name)
        is_nested = dataclasses.is_dataclass(field.default)
        values[field.name] = from_c_struct(type(field.default), value) if is_nested else value
    return kind(**values)


def to_c_set(parameters: ParameterSet) -> CData:
    if not isinstance(parameters, ParameterSet):
        raise TypeError(f"expected a ParameterSet, as builtin_set() gives, not {parameters!r}")
    return new_sized("fhegpu_parameter_set", **dataclasses.asdict(parameters))


def set_filled_by(function: Callable[..., CData], source: object) -> ParameterSet:
    """Returns the set that a C function fills in as its second argument."""
    struct = new_sized("fhegpu_parameter_set")
    check(function(source, struct))
    return from_c_struct(ParameterSet, struct)


def builtin_set_names() -> list[str]:
    return list(names_from(lib.fhegpu_builtin_set_name))


def builtin_set(name: str) -> ParameterSet:
    """Returns a built-in set, such as "2_2", with its companions."""
    return set_filled_by(lib.fhegpu_builtin_set, to_c_text(name))


def read_set(path: str | os.PathLike[str], only: str | None = None) -> ParameterSet:
    """Reads any file that `fhegpu params` does. `only` names one set of a file that has several."""
    command = [os.fspath(EXECUTABLE), "params", os.path.abspath(path), "--c", "-"]
    command += [] if only is None else [f"--only={only}"]
    outcome = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if outcome.returncode != 0:
        raise InvalidArgument(outcome.stderr.strip().removeprefix("fhegpu: error: "))
    sys.stderr.write(outcome.stderr)
    if not outcome.stdout.startswith("{.struct_size"):
        raise InvalidArgument(f"{os.fspath(path)}: has several sets; name one with `only`")
    # A C initializer is JSON once its designators are keys and no number ends in a point.
    text = re.sub(r"\.struct_size = [^,]*,", "", outcome.stdout)
    text = re.sub(r"\.(\w+) =", r'"\1":', re.sub(r"(\d)\.(?!\d)", r"\1.0", text))
    return from_c_struct(ParameterSet, new_sized("fhegpu_parameter_set", **json.loads(text)))


def lookup_table(
    parameters: ParameterSet, function: Callable[[int], SupportsIndex] | Iterable[SupportsIndex]
) -> NDArray[Any]:
    """Returns the GLWE, on the host, with which a bootstrap turns message m into `function(m)`.

    The results may also be listed. With p = message_modulus * carry_modulus, there is one for each
    m below p, and each is from 0 to 2p - 1.
    """
    c_set = to_c_set(parameters)
    messages = range(parameters.message_modulus * parameters.carry_modulus)
    results = map(function, messages) if callable(function) else function
    values = [operator.index(result) for result in results]
    if (least := min(values, default=0)) < 0:
        raise InvalidArgument(f"values[{values.index(least)}]: is {least}; reduce it modulo 2p")
    table = np.empty(parameters.glwe_shape, parameters.dtype)
    check(lib.fhegpu_lookup_table(c_set, values, len(values), ffi.from_buffer(table), table.nbytes))
    return table


def gate_table(parameters: ParameterSet) -> NDArray[Any]:
    """Returns the GLWE of a boolean gate, on the host."""
    c_set = to_c_set(parameters)
    table = np.empty(parameters.glwe_shape, parameters.dtype)
    check(lib.fhegpu_gate_table(c_set, ffi.from_buffer(table), table.nbytes))
    return table
