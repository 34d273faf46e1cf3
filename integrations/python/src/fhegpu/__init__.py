"""TFHE's keyswitch, bootstrap and circuits on a GPU or on the host, over numpy and DLPack arrays.

docs/guide/python.md is the guide. The module `plugin` is for those who bring kernels of their own.
"""

from fhegpu import plugin, tfhe_rs
from fhegpu._native import VERSION as __version__
from fhegpu._native import Error, InvalidArgument, OutOfMemory, Unsupported
from fhegpu.arrays import DeviceArray
from fhegpu.circuit import (
    Builder,
    BuiltCircuitPlan,
    CircuitKind,
    CircuitPlan,
    CircuitSize,
    Netlist,
    Port,
    Wire,
    WireBounds,
)
from fhegpu.context import Context, Key, KeyKind, MaskSeed
from fhegpu.operations import (
    BitReversalPlan,
    BootstrapPlan,
    CompressionPlan,
    DecompressionPlan,
    Distribution,
    DriftReductionPlan,
    EncryptedRandPlan,
    Engine,
    KeybundlePlan,
    KeyswitchBootstrapPlan,
    KeyswitchPlan,
    ManyLutPlan,
    RandomNumbersPlan,
    SquashedCompressionPlan,
    SquashPlan,
)
from fhegpu.parameters import (
    Decompression,
    Drift,
    Packing,
    ParameterSet,
    Squashing,
    builtin_set,
    builtin_set_names,
    gate_table,
    lookup_table,
    read_set,
)
from fhegpu.plan import Indexed, Plan

__all__ = [
    "BitReversalPlan",
    "BootstrapPlan",
    "Builder",
    "BuiltCircuitPlan",
    "CircuitKind",
    "CircuitPlan",
    "CircuitSize",
    "CompressionPlan",
    "Context",
    "Decompression",
    "DecompressionPlan",
    "DeviceArray",
    "Distribution",
    "Drift",
    "DriftReductionPlan",
    "EncryptedRandPlan",
    "Engine",
    "Error",
    "Indexed",
    "InvalidArgument",
    "Key",
    "KeyKind",
    "KeybundlePlan",
    "KeyswitchBootstrapPlan",
    "KeyswitchPlan",
    "ManyLutPlan",
    "MaskSeed",
    "Netlist",
    "OutOfMemory",
    "Packing",
    "ParameterSet",
    "Plan",
    "Port",
    "RandomNumbersPlan",
    "SquashPlan",
    "SquashedCompressionPlan",
    "Squashing",
    "Unsupported",
    "Wire",
    "WireBounds",
    "__version__",
    "builtin_set",
    "builtin_set_names",
    "gate_table",
    "lookup_table",
    "plugin",
    "read_set",
    "tfhe_rs",
]
