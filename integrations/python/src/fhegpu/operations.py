"""The plan of each operation but circuits. fhegpu.h says what each takes and gives.

An array may have any shape that holds its rows one after another. A plan's `output_shape` is the
natural one, in which a 128-bit word is a last axis of two.
"""

import enum
from collections.abc import Callable
from typing import ClassVar, Unpack

import numpy as np
from numpy.typing import DTypeLike

from fhegpu._native import CData, InvalidArgument, ffi, lib
from fhegpu.arrays import AnyArray
from fhegpu.context import Context, Key
from fhegpu.parameters import ParameterSet
from fhegpu.plan import CiphertextPlan, Plan, PlanOptions, Rows, RunOptions, handles_of


class _BatchPlan(CiphertextPlan):
    """A plan that needs nothing but a set and a count."""

    _create: ClassVar[Callable[..., CData]]

    def __init__(
        self, context: Context, parameters: ParameterSet, count: int, **options: Unpack[PlanOptions]
    ) -> None:
        super().__init__(self._create, context, parameters, count, options)


class _OneKeyPlan(_BatchPlan):
    """A plan whose run takes one key and one array of inputs."""

    _function: ClassVar[Callable[..., CData]]

    def run(self, key: Key, inputs: Rows, outputs: Rows, **options: Unpack[RunOptions]) -> None:
        self._run(self._function, handles_of(key), {"inputs": inputs}, outputs, options)


class KeyswitchPlan(_OneKeyPlan):
    """Large LWEs to small ones."""

    _create, _function = lib.fhegpu_plan_keyswitch, lib.fhegpu_keyswitch

    def _shape_of_outputs(self) -> tuple[int, ...]:
        return self.count, self.parameters.small_words


class BootstrapPlan(_BatchPlan):
    """Small LWEs to large ones. `tables` holds one table for each item, or one for all."""

    _create = lib.fhegpu_plan_bootstrap

    def run(
        self, key: Key, inputs: Rows, tables: Rows, outputs: Rows, **options: Unpack[RunOptions]
    ) -> None:
        arrays = {"inputs": inputs, "tables": tables}
        self._run(lib.fhegpu_bootstrap, handles_of(key), arrays, outputs, options)


class KeyswitchBootstrapPlan(_BatchPlan):
    """LWEs to LWEs under the same key. The outputs may be the inputs."""

    _create = lib.fhegpu_plan_keyswitch_bootstrap

    def _shape_of_outputs(self) -> tuple[int, ...]:
        return self.count, self.parameters.block_words

    def run(
        self,
        keyswitch_key: Key,
        bootstrap_key: Key,
        inputs: Rows,
        tables: Rows,
        outputs: Rows,
        **options: Unpack[RunOptions],
    ) -> None:
        keys = handles_of(keyswitch_key, bootstrap_key)
        arrays = {"inputs": inputs, "tables": tables}
        self._run(lib.fhegpu_keyswitch_bootstrap, keys, arrays, outputs, options)


class ManyLutPlan(CiphertextPlan):
    """Small LWEs to `functions` large ones each, as [function][item]."""

    def __init__(
        self,
        context: Context,
        parameters: ParameterSet,
        count: int,
        functions: int,
        **options: Unpack[PlanOptions],
    ) -> None:
        self._functions = functions
        super().__init__(lib.fhegpu_plan_many_lut, context, parameters, count, options, functions)

    def _shape_of_outputs(self) -> tuple[int, ...]:
        return self._functions, self.count, self.parameters.large_words

    def run(
        self, key: Key, inputs: Rows, tables: Rows, outputs: Rows, **options: Unpack[RunOptions]
    ) -> None:
        arrays = {"inputs": inputs, "tables": tables}
        self._run(lib.fhegpu_many_lut, handles_of(key), arrays, outputs, options)


class KeybundlePlan(_OneKeyPlan):
    """Small LWEs of a multi-bit set to one exact GGSW for each group."""

    _create, _function = lib.fhegpu_plan_keybundle, lib.fhegpu_keybundle

    def _shape_of_outputs(self) -> tuple[int, ...]:
        groups = self.parameters.lwe_dimension // self.parameters.grouping_factor
        return self.count, groups, *self.parameters.ggsw_shape


class EncryptedRandPlan(CiphertextPlan):
    """A public seed to `count` encrypted integers below 2^random_bits, as [integer][block]."""

    def __init__(
        self,
        context: Context,
        parameters: ParameterSet,
        count: int,
        blocks: int,
        random_bits: int,
        **options: Unpack[PlanOptions],
    ) -> None:
        create = lib.fhegpu_plan_encrypted_rand
        self._blocks = blocks
        super().__init__(create, context, parameters, count, options, blocks, random_bits)

    def _shape_of_outputs(self) -> tuple[int, ...]:
        return self.count, self._blocks, self.parameters.large_words

    def run(self, key: Key, seed: bytes, outputs: AnyArray, **options: Unpack[RunOptions]) -> None:
        c_seed = ffi.from_buffer(seed)
        leading = *handles_of(key), c_seed, len(c_seed)
        self._run(lib.fhegpu_encrypted_rand, leading, {}, outputs, options)


class DriftReductionPlan(_OneKeyPlan):
    """Small LWEs to small ones that the standard switch rounds better."""

    _create, _function = lib.fhegpu_plan_drift_reduction, lib.fhegpu_reduce_drift

    def _shape_of_outputs(self) -> tuple[int, ...]:
        return self.count, self.parameters.small_words


class CompressionPlan(_OneKeyPlan):
    """Large LWEs to a packed list."""

    _create, _function = lib.fhegpu_plan_compression, lib.fhegpu_compress

    def _shape_of_outputs(self) -> tuple[int, ...]:
        return (self.parameters.packing.list_words(self.count),)


class DecompressionPlan(_OneKeyPlan):
    """The first `count` values of a packed list to large LWEs."""

    _create, _function = lib.fhegpu_plan_decompression, lib.fhegpu_decompress


class SquashPlan(_OneKeyPlan):
    """Small LWEs to LWEs of 128-bit words, with far less noise."""

    _create, _function = lib.fhegpu_plan_squash, lib.fhegpu_squash

    def _shape_of_outputs(self) -> tuple[int, ...]:
        squashing = self.parameters.squashing
        return self.count, squashing.glwe_dimension * squashing.polynomial_size + 1, 2

    def run_with_tables(
        self, key: Key, inputs: Rows, tables: Rows, outputs: Rows, **options: Unpack[RunOptions]
    ) -> None:
        """Squashes with any GLWEs of 128-bit words in place of the identity's table."""
        arrays = {"inputs": inputs, "tables": tables}
        self._run(lib.fhegpu_squash_with_tables, handles_of(key), arrays, outputs, options)


class SquashedCompressionPlan(_OneKeyPlan):
    """Squashed LWEs to a packed list."""

    _create, _function = lib.fhegpu_plan_squashed_compression, lib.fhegpu_compress_squashed

    def _shape_of_outputs(self) -> tuple[int, ...]:
        return (self.parameters.squashed_packing.list_words(self.count),)


class Engine(enum.IntEnum):
    """`fhegpu_engine`"""

    PHILOX = lib.FHEGPU_PHILOX
    MRG32K3A = lib.FHEGPU_MRG32K3A


class Distribution(enum.IntEnum):
    """`fhegpu_distribution`"""

    BITS = lib.FHEGPU_BITS
    UNIFORM = lib.FHEGPU_UNIFORM
    NORMAL = lib.FHEGPU_NORMAL
    LOGNORMAL = lib.FHEGPU_LOGNORMAL


class RandomNumbersPlan(Plan):
    """Plain random numbers, which are not fit for keys. Bits are uint32, and the rest floats."""

    def __init__(
        self,
        context: Context,
        engine: Engine,
        distribution: Distribution,
        dtype: DTypeLike,
        count: int,
    ) -> None:
        self.output_shape = (count,)
        self.output_dtype = self._array_dtype = np.dtype(dtype)
        if self.output_dtype.kind not in ("iu" if distribution == Distribution.BITS else "f"):
            raise InvalidArgument(f"dtype: {self.output_dtype} does not fit the distribution")
        arguments = engine, distribution, self.output_dtype.itemsize, count
        super().__init__(context, lib.fhegpu_plan_random_numbers, *arguments)

    def run(
        self, seed: int, outputs: AnyArray, skipped_draws: int = 0, **options: Unpack[RunOptions]
    ) -> None:
        self._run(lib.fhegpu_random_numbers, (seed, skipped_draws), {}, outputs, options)


class BitReversalPlan(Plan):
    """Moves element i of each array to the index whose bits are those of i reversed."""

    def __init__(self, context: Context, log_size: int, element_bytes: int, count: int = 1) -> None:
        super().__init__(context, lib.fhegpu_plan_bit_reversal, log_size, element_bytes, count)
        self.output_shape = count, 1 << log_size, element_bytes // 4
        self.output_dtype = np.dtype(np.uint32)

    def run(self, inputs: AnyArray, outputs: AnyArray, **options: Unpack[RunOptions]) -> None:
        """The outputs may be the inputs."""
        self._run(lib.fhegpu_bit_reverse, (), {"inputs": inputs}, outputs, options)
