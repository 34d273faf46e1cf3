"""A plugin that hands every operation to the library's Python interface.

The executable's reference then judges both halves of the package at once: the arrays that a plugin
is given, and the plans. With TEST_ON_GPU set, all of it runs on the GPU, on a stream of CuPy's.
"""

import dataclasses
import functools
import os

import numpy as np

import fhegpu
from fhegpu import KeyKind
from fhegpu.parameters import CommonParameters

ON_GPU = "TEST_ON_GPU" in os.environ
DECLARATIONS = {
    "product": "exact",
    "torus": "32-and-64",
    "general_indices": True,
    "memory": "cuda" if ON_GPU else "host",
}

if ON_GPU:
    import cupy

    wrap_array = cupy.from_dlpack
    make_stream = functools.partial(cupy.cuda.Stream, non_blocking=True)


@functools.cache
def context():
    return fhegpu.Context.gpu() if ON_GPU else fhegpu.Context.host()


@functools.cache
def set_of(p):
    members = {field.name: getattr(p, field.name) for field in dataclasses.fields(CommonParameters)}
    parameters = fhegpu.ParameterSet(**members, word_bytes=min(p.torus_bits // 8, 8))
    bootstrap = {"base_log": p.pbs_base_log, "levels": p.pbs_levels}
    bootstrap["grouping_factor"] = p.grouping_factor
    if p.torus_bits == 128:
        squashing = fhegpu.Squashing(
            glwe_dimension=p.glwe_dimension,
            polynomial_size=p.polynomial_size,
            centered_modulus_switch=p.centered_modulus_switch,
            **bootstrap,
        )
        return dataclasses.replace(
            parameters, squashing=squashing, squashed_packing=p.packing, packing=fhegpu.Packing()
        )
    if p.packing.levels:
        return dataclasses.replace(parameters, decompression=fhegpu.Decompression(**bootstrap))
    return parameters


@functools.cache
def plan_of(kind, parameters, *sizes):
    return kind(context(), parameters, *sizes, variant="exact")


class Words:
    """A key's words, which are imported as whichever kinds of key the operations ask for."""

    def __init__(self, p, words):
        self.words, self.keys = words, {}

    def key(self, kind, parameters, rows=None):
        if (kind, rows) not in self.keys:
            words = self.words[:rows]
            self.keys[kind, rows] = fhegpu.Key(context(), parameters, kind, words, variant="exact")
        return self.keys[kind, rows]


load_keyswitch_key = load_bootstrap_key = load_drift_key = Words
load_packing_key = load_squashing_key = Words


def rows(array, indices):
    return array if indices is None else fhegpu.Indexed(array, indices.astype(np.uint32))


def forwarded(plan_kind, key_kind):
    def operation(words, batch):
        parameters = set_of(batch.parameters)
        plan = plan_of(plan_kind, parameters, batch.count)
        arrays = [rows(batch.inputs, batch.input_indices)]
        arrays += [] if batch.tables is None else [rows(batch.tables, batch.table_indices)]
        arrays += [rows(batch.outputs, batch.output_indices)]
        plan.run(words.key(key_kind, parameters), *arrays, stream=batch.stream)
        assert plan.output_shape[1:] == batch.outputs.shape[1:]
        assert len(batch.outputs.shape) > 1 or plan.output_shape == batch.outputs.shape

    return operation


keyswitch = forwarded(fhegpu.KeyswitchPlan, KeyKind.KEYSWITCH)
bootstrap = forwarded(fhegpu.BootstrapPlan, KeyKind.BOOTSTRAP)
reduce_drift = forwarded(fhegpu.DriftReductionPlan, KeyKind.DRIFT)
compress = forwarded(fhegpu.CompressionPlan, KeyKind.PACKING)
decompress = forwarded(fhegpu.DecompressionPlan, KeyKind.DECOMPRESSION)
squash = forwarded(fhegpu.SquashPlan, KeyKind.SQUASHING)
compress_squashed = forwarded(fhegpu.SquashedCompressionPlan, KeyKind.SQUASHED_PACKING)


def many_lut(words, batch):
    parameters = set_of(batch.parameters)
    plan = plan_of(fhegpu.ManyLutPlan, parameters, batch.count, batch.functions)
    assert plan.output_shape == batch.outputs.shape
    inputs, tables = (
        rows(batch.inputs, batch.input_indices),
        rows(batch.tables, batch.table_indices),
    )
    key = words.key(KeyKind.BOOTSTRAP, parameters)
    plan.run(key, inputs, tables, batch.outputs, stream=batch.stream)


def keybundle(words, batch):
    dimension = batch.steps * batch.parameters.grouping_factor
    parameters = dataclasses.replace(set_of(batch.parameters), lwe_dimension=dimension)
    plan = plan_of(fhegpu.KeybundlePlan, parameters, batch.count)
    assert plan.output_shape == batch.outputs.shape
    key = words.key(KeyKind.KEYBUNDLE, parameters, batch.steps)
    plan.run(key, batch.inputs, batch.outputs, stream=batch.stream)


def rand(words, request):
    parameters = set_of(request.parameters)
    sizes = request.count, request.blocks, request.random_bits
    plan = plan_of(fhegpu.EncryptedRandPlan, parameters, *sizes)
    assert plan.output_shape == request.outputs.shape
    key = words.key(KeyKind.BOOTSTRAP, parameters)
    plan.run(key, request.seed, request.outputs, stream=request.stream)


def bit_reverse(request):
    plan = fhegpu.BitReversalPlan(context(), request.log_size, request.element_bytes, request.count)
    assert plan.output_shape == request.outputs.shape
    plan.run(request.inputs, request.outputs, stream=request.stream)
