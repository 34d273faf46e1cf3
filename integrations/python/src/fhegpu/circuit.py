"""Circuits: the ready-made operations on integers, the builder and netlists.

circuit.h says what each call takes, and docs/reference/builder.md what it costs.
"""

import enum
import operator
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self, SupportsIndex, Unpack

import numpy as np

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
from fhegpu.context import Context, Key
from fhegpu.parameters import ParameterSet, from_c_struct, to_c_set
from fhegpu.plan import CiphertextPlan, PlanOptions, Rows, RunOptions, handles_of

# No set has a longer table, so the library refuses a wider range without its values.
_LONGEST_TABLE = 1 << 17
# This is the room that fhegpu_builder_apply() says is always enough.
_MOST_RESULTS = 512


class CircuitKind(enum.IntEnum):
    """`fhegpu_circuit_kind`: an operation on unsigned integers."""

    ADD = lib.FHEGPU_ADD
    SUB = lib.FHEGPU_SUB
    MUL = lib.FHEGPU_MUL
    LESS = lib.FHEGPU_LESS
    EQUAL = lib.FHEGPU_EQUAL
    SELECT = lib.FHEGPU_SELECT
    TRANSFER = lib.FHEGPU_TRANSFER
    RAND_RANGE = lib.FHEGPU_RAND_RANGE


@dataclass(frozen=True)
class CircuitSize:
    """`fhegpu_circuit_size`: the size of one instance."""

    input_blocks: int
    output_blocks: int
    bootstraps: int
    rounds: int


@dataclass(frozen=True)
class WireBounds:
    """`fhegpu_wire_bounds`"""

    least: int
    most: int
    noise_level: int


@dataclass(frozen=True)
class Port:
    """`fhegpu_port`: consecutive input or output bits of a netlist."""

    name: str
    bits: int


class Netlist:
    """A combinational boolean circuit in Bristol Fashion or BLIF. Use `read` or `parse`."""

    def __init__(self, handle: CData) -> None:
        self._handle = ffi.gc(handle, lib.fhegpu_netlist_destroy)
        self.inputs = self._ports(lib.fhegpu_netlist_input)
        self.outputs = self._ports(lib.fhegpu_netlist_output)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        return cls(result_of("fhegpu_netlist*", lib.fhegpu_netlist_read, to_c_text(path)))

    @classmethod
    def parse(cls, text: str | bytes, name: str | None = None) -> Self:
        """Reads a file's text. `name` is what messages call it."""
        data = os.fsencode(text)
        parse = lib.fhegpu_netlist_parse
        return cls(result_of("fhegpu_netlist*", parse, to_c_text(name), data, len(data)))

    def _ports(self, port_at: Callable[[CData, int], CData]) -> list[Port]:
        ports: list[Port] = []
        while (port := port_at(self._handle, len(ports))).name:
            ports.append(Port(from_c_text(port.name), port.bits))
        return ports


class Wire:
    """An encrypted integer of a Builder. Sums, and products with constants, cost no bootstrap."""

    __slots__ = ("_handle", "builder")

    def __init__(self, builder: "Builder", handle: int) -> None:
        self.builder = builder
        self._handle = handle

    def __repr__(self) -> str:
        return f"Wire({self.bounds})"

    @property
    def bounds(self) -> WireBounds:
        arguments = self.builder._handle, self._handle
        bounds = result_of("fhegpu_wire_bounds", lib.fhegpu_builder_bounds, *arguments)
        return from_c_struct(WireBounds, bounds)

    def named(self, name: str) -> Self:
        """Sets what messages call the wire, and returns it."""
        check(lib.fhegpu_builder_name(self.builder._handle, self._handle, to_c_text(name)))
        return self

    def lookup(self, function: Callable[[int], SupportsIndex]) -> "Wire":
        """Returns function(x) for the wire's value x. It calls `function` on the whole range."""
        bounds = self.bounds
        domain = range(bounds.least, bounds.most + 1)[:_LONGEST_TABLE]
        values = [operator.index(function(x)) for x in domain]
        arguments = self._handle, bounds.least, values, len(values)
        return self.builder._wire_from(lib.fhegpu_builder_lookup, *arguments)

    def _plus(self, own_sign: int, other: "Wire | SupportsIndex", other_sign: int) -> "Wire":
        if isinstance(other, Wire):
            return self.builder.sum([(own_sign, self), (other_sign, other)])
        return self.builder.sum([(own_sign, self)], other_sign * operator.index(other))

    # Given an array, these three defer to numpy, which calls them again for each element.
    def __add__(self, other: "Wire | SupportsIndex") -> "Wire":
        if isinstance(other, np.ndarray):
            return NotImplemented
        return self._plus(1, other, 1)

    def __sub__(self, other: "Wire | SupportsIndex") -> "Wire":
        if isinstance(other, np.ndarray):
            return NotImplemented
        return self._plus(1, other, -1)

    def __mul__(self, factor: SupportsIndex) -> "Wire":
        if isinstance(factor, np.ndarray):
            return NotImplemented
        if isinstance(factor, Wire):
            raise TypeError("a product of two wires takes a lookup, or CircuitKind.MUL")
        return self.builder.sum([(factor, self)])

    def __rsub__(self, other: SupportsIndex) -> "Wire":
        return self._plus(-1, other, 1)

    def __neg__(self) -> "Wire":
        return self * -1

    __radd__ = __add__
    __rmul__ = __mul__

    def __bool__(self) -> bool:
        raise TypeError("a wire is encrypted, so only a lookup can test it")

    # This raises through __bool__. Python would otherwise answer `wire == 3` with False, and build
    # another circuit than meant.
    def __eq__(self, other: object) -> bool:
        return bool(self)

    def __hash__(self) -> int:
        return self._handle


def _handles_of(wires: Iterable[Wire]) -> list[int]:
    handles = []
    for wire in wires:
        if not isinstance(wire, Wire):
            raise TypeError(f"expected a Wire, not {wire!r}; Builder.constant() makes one")
        handles.append(wire._handle)
    return handles


class Builder:
    """Collects a circuit for BuiltCircuitPlan. One thread at a time may use it.

    An integer is a list of wires, its blocks, with the least significant first.
    """

    def __init__(self, parameters: ParameterSet) -> None:
        handle = result_of("fhegpu_builder*", lib.fhegpu_builder_create, to_c_set(parameters))
        self._handle = ffi.gc(handle, lib.fhegpu_builder_destroy)
        self.parameters = parameters

    def _wire_from(self, function: Callable[..., CData], *arguments: object) -> Wire:
        return Wire(self, result_of("fhegpu_wire", function, self._handle, *arguments))

    def _blocks_of(self, value: int, bits: int) -> list[int]:
        """Returns the blocks of `value` modulo 2^bits."""
        modulus = self.parameters.message_modulus
        if modulus < 2:
            raise InvalidArgument("set.message_modulus: an integer needs at least 2")
        shifts = range(0, bits, modulus.bit_length() - 1)
        return [(value % (1 << bits) >> shift) % modulus for shift in shifts]

    def input(self, name: str, least: int, most: int, noise_level: int = 1) -> Wire:
        """Declares the next input, with a promise of its range and its noise level."""
        return self._wire_from(lib.fhegpu_builder_input, to_c_text(name), least, most, noise_level)

    def input_integer(self, name: str, bits: int) -> list[Wire]:
        """Declares an integer's blocks as the next inputs, and names them "name[0]" and so on."""
        largest = self._blocks_of(-1, bits)
        return [self.input(f"{name}[{index}]", 0, most) for index, most in enumerate(largest)]

    def inputs_of(self, netlist: Netlist) -> list[Wire]:
        """Declares the netlist's input bits as the next inputs."""
        return [self.input(port.name, 0, 1) for port in netlist.inputs for _ in range(port.bits)]

    def constant(self, value: SupportsIndex) -> Wire:
        return self.sum([], value)

    def constant_integer(self, value: SupportsIndex, bits: int) -> list[Wire]:
        """Returns the blocks of `value` modulo 2^bits."""
        return [self.constant(block) for block in self._blocks_of(operator.index(value), bits)]

    def sum(self, terms: Iterable[tuple[SupportsIndex, Wire]], constant: SupportsIndex = 0) -> Wire:
        """Returns the constant plus each (coefficient, wire) pair's product, in one step."""
        pairs = list(terms)
        handles = _handles_of([wire for _, wire in pairs])
        c_terms = [
            (handle, operator.index(pair[0])) for handle, pair in zip(handles, pairs, strict=True)
        ]
        arguments = c_terms, len(c_terms), operator.index(constant)
        return self._wire_from(lib.fhegpu_builder_sum, *arguments)

    def apply(
        self, kind: CircuitKind, bits: int, *operands: Wire | Iterable[Wire], bound: int = 0
    ) -> list[Wire]:
        """Returns the blocks of an operation on integers. `bound` is for RAND_RANGE."""
        circuit = new_sized("fhegpu_circuit", kind=kind, bits=bits, bound=bound)
        blocks = [handle for operand in operands for handle in _handles_of(_as_wires(operand))]
        results, count = ffi.new("fhegpu_wire[]", _MOST_RESULTS), ffi.new("size_t*", _MOST_RESULTS)
        check(lib.fhegpu_builder_apply(self._handle, circuit, blocks, len(blocks), results, count))
        return [Wire(self, handle) for handle in results[0 : count[0]]]

    def apply_netlist(self, netlist: Netlist, inputs: Iterable[Wire]) -> list[Wire]:
        """Returns the netlist's output bits."""
        bits = _handles_of(inputs)
        outputs = ffi.new("fhegpu_wire[]", sum(port.bits for port in netlist.outputs))
        arguments = netlist._handle, bits, len(bits), outputs, len(outputs)
        check(lib.fhegpu_builder_netlist(self._handle, *arguments))
        return [Wire(self, handle) for handle in outputs]

    def output(self, wires: Wire | Iterable[Wire], noise_level: int = 1) -> None:
        """Makes the wires the next outputs. One above `noise_level` is bootstrapped first."""
        for handle in _handles_of(_as_wires(wires)):
            check(lib.fhegpu_builder_output(self._handle, handle, noise_level))


def _as_wires(wires: Wire | Iterable[Wire]) -> Iterable[Wire]:
    return wires if isinstance(wires, Iterable) else [wires]


class _AnyCircuitPlan(CiphertextPlan):
    """`count` instances of a circuit, whose arrays are [instance][block]."""

    @property
    def size(self) -> CircuitSize:
        return from_c_struct(CircuitSize, lib.fhegpu_plan_circuit_size(self._handle))

    def _shape_of_outputs(self) -> tuple[int, ...]:
        return self.count, self.size.output_blocks, self.parameters.block_words

    def log2_failure_probability(self, log2_p_fail: float = 0) -> float:
        """Bounds the chance that noise spoils an instance, from that for one bootstrap.

        The library knows that figure for the built-in sets. For another set, the result is 0
        unless you pass the one that `fhegpu params` prints.
        """
        return float(lib.fhegpu_plan_log2_failure_probability(self._handle, log2_p_fail))

    def run(
        self,
        keyswitch_key: Key,
        bootstrap_key: Key,
        inputs: Rows,
        outputs: Rows,
        **options: Unpack[RunOptions],
    ) -> None:
        keys = handles_of(keyswitch_key, bootstrap_key)
        self._run(lib.fhegpu_run_circuit, keys, {"inputs": inputs}, outputs, options)


class CircuitPlan(_AnyCircuitPlan):
    """One operation on integers of `bits` bits. `bound` is for RAND_RANGE."""

    def __init__(
        self,
        context: Context,
        parameters: ParameterSet,
        count: int,
        kind: CircuitKind,
        bits: int,
        *,
        bound: int = 0,
        **options: Unpack[PlanOptions],
    ) -> None:
        circuit = new_sized("fhegpu_circuit", kind=kind, bits=bits, bound=bound)
        super().__init__(lib.fhegpu_plan_circuit, context, parameters, count, options, circuit)


class BuiltCircuitPlan(_AnyCircuitPlan):
    """The builder's circuit as it stands. `wire_bytes` limits the scratch that its wires take."""

    def __init__(
        self,
        context: Context,
        builder: Builder,
        count: int,
        *,
        wire_bytes: int = 0,
        **options: Unpack[PlanOptions],
    ) -> None:
        def create(c_context: CData, _c_set: CData, *arguments: object) -> CData:
            return lib.fhegpu_plan_built_circuit(c_context, builder._handle, *arguments)

        super().__init__(create, context, builder.parameters, count, options, wire_bytes)
