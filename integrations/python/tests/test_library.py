import dataclasses
import gc
import json
import subprocess
import threading

import numpy as np
import pytest
from support import CHECKOUT, ToyClient

import fhegpu
from fhegpu import InvalidArgument, KeyKind, _native, plugin, tfhe_rs

CLIENT = ToyClient()
TOY = CLIENT.parameters
SQUARES = fhegpu.lookup_table(TOY, lambda m: m * m % 16)


@pytest.mark.parametrize(
    ("kind", "struct"),
    [
        (fhegpu.ParameterSet, "fhegpu_parameter_set"),
        (fhegpu.Drift, "fhegpu_drift"),
        (fhegpu.Packing, "fhegpu_packing"),
        (fhegpu.Decompression, "fhegpu_decompression"),
        (fhegpu.Squashing, "fhegpu_squashing"),
        (fhegpu.MaskSeed, "fhegpu_mask_seed"),
        (fhegpu.CircuitSize, "fhegpu_circuit_size"),
        (fhegpu.WireBounds, "fhegpu_wire_bounds"),
        (fhegpu.Port, "fhegpu_port"),
        (plugin.Parameters, "fhegpu_parameters"),
        (plugin.SecretKeys, "fhegpu_secret_keys"),
    ],
)
def test_a_dataclass_has_the_members_of_its_struct(kind, struct):
    members = dict(_native.ffi.typeof(struct).fields).keys() - {"struct_size"}
    assert {field.name for field in dataclasses.fields(kind)} == members


def test_enums_and_options_have_all_that_the_headers_have():
    for kind, name in {
        KeyKind: "fhegpu_key_kind",
        fhegpu.CircuitKind: "fhegpu_circuit_kind",
        fhegpu.Engine: "fhegpu_engine",
        fhegpu.Distribution: "fhegpu_distribution",
        tfhe_rs.IntegerType: "fhegpu_tfhe_rs_type",
    }.items():
        in_c = _native.ffi.typeof(name).elements
        assert {member.value for member in kind} == in_c.keys()
        assert all(member.name in in_c[member] for member in kind)
    members = dict(_native.ffi.typeof("fhegpu_plan_options").fields).keys() - {"struct_size"}
    assert fhegpu.plan.PlanOptions.__optional_keys__ == members


def test_a_file_gives_the_set_that_is_built_in(tmp_path):
    for name in ["toy", "toy-drift", "toy-bool", "2_2"]:
        file = tmp_path / f"my {name}.json"
        subprocess.run([_native.EXECUTABLE, "params", name, "--json", file], check=True)
        assert name in fhegpu.builtin_set_names()
        assert fhegpu.read_set(file) == fhegpu.builtin_set(name)


def test_a_file_of_several_sets_needs_a_name(tmp_path):
    one = json.loads((CHECKOUT / "params/toy-tiny.json").read_text())
    sets = {"a": one, "b": {**one, "lwe_dimension": 6}}
    (tmp_path / "sets.json").write_text(json.dumps(sets))
    assert fhegpu.read_set(tmp_path / "sets.json", only="b").lwe_dimension == 6
    with pytest.raises(InvalidArgument, match="several sets"):
        fhegpu.read_set(tmp_path / "sets.json")
    with pytest.raises(InvalidArgument, match="absent.json"):
        fhegpu.read_set(tmp_path / "absent.json")


def test_a_plan_serves_a_smaller_count_with_64_bit_indices(context):
    plan = fhegpu.KeyswitchBootstrapPlan(context, TOY, 100, index_bytes=8).for_count(2)
    gc.collect()
    lwes = context.upload(CLIENT.encrypt(range(4)))
    rows = fhegpu.Indexed(lwes, context.upload(np.array([3, 2], np.uint64)))
    outputs = plan.empty_outputs()
    keys, table = CLIENT.keys(context), context.upload(SQUARES)
    plan.run(*keys, rows, table, outputs)
    assert CLIENT.decrypt(context.download(outputs)) == [9, 4]
    with pytest.raises(InvalidArgument, match="its limit"):
        plan.for_count(3)


def test_a_table_is_applied_in_place(context):
    lwes = context.upload(CLIENT.encrypt(range(16)))
    plan = fhegpu.KeyswitchBootstrapPlan(context, TOY, 16, reproducible=True)
    plan.run(*CLIENT.keys(context), lwes, context.upload(SQUARES), lwes)
    assert CLIENT.decrypt(context.download(lwes)) == [m * m % 16 for m in range(16)]
    assert (
        plan.is_reproducible and plan.variant in plan.configuration and "exact" in context.variants
    )


def test_indices_pick_the_rows_and_the_tables(context):
    def indexed(array, *indices):
        return fhegpu.Indexed(context.upload(array), context.upload(np.array(indices, np.uint32)))

    tables = np.stack([SQUARES, fhegpu.lookup_table(TOY, range(15, -1, -1))])
    outputs = indexed(CLIENT.encrypt([7, 7, 7]), 2, 0)
    plan = fhegpu.KeyswitchBootstrapPlan(context, TOY, 2)
    inputs = indexed(CLIENT.encrypt([1, 3]), 1, 1)
    scratch = context.empty(plan.scratch_bytes, np.uint8)
    plan.run(*CLIENT.keys(context), inputs, indexed(tables, 0, 1), outputs, scratch=scratch)
    assert CLIENT.decrypt(context.download(outputs.array)) == [12, 7, 9]


def keyswitched(context, key, lwes):
    plan = fhegpu.KeyswitchPlan(context, TOY, len(lwes))
    outputs = plan.empty_outputs()
    plan.run(key, context.upload(lwes), outputs)
    return context.download(outputs)


def test_a_key_in_pieces_is_the_whole_key(context):
    key = fhegpu.Key(context, TOY, KeyKind.KEYSWITCH)
    words = CLIENT.keyswitch_words
    key.import_piece(words[:100].tobytes())
    assert key.missing_bytes == words[100:].nbytes
    key.import_piece(context.upload(words[100:]))
    lwes = CLIENT.encrypt([5, 6])
    assert key.memory_bytes > 0
    assert np.array_equal(
        keyswitched(context, key, lwes), keyswitched(context, CLIENT.keys(context)[0], lwes)
    )


def test_a_seed_stands_for_the_masks(context):
    # FIPS 197, appendix C.1, gives this key, block and ciphertext for AES-128.
    key, block = bytes(range(16)), bytes(range(0, 256, 17))
    expected = bytes.fromhex("69c4e0d86a7b0430d8cdb78070b4c55a")
    seed = fhegpu.MaskSeed(int.from_bytes(key, "little"), int.from_bytes(block, "little"), 0)
    bodies = np.zeros(TOY.polynomial_size, np.uint64)
    # The first mask word has the digit -1, so the output is the key's first row.
    lwe = np.zeros((1, TOY.large_words), np.uint64)
    lwe[0, 0] = 2**64 - 2 ** (64 - TOY.keyswitch_base_log)
    row = keyswitched(context, fhegpu.Key(context, TOY, KeyKind.KEYSWITCH, bodies, seed=seed), lwe)
    assert row.tobytes()[:16] == expected


def test_a_bootstrap_key_must_carry_the_drift_key_of_its_set(context):
    p = fhegpu.builtin_set("toy-drift")

    def zeros(kind):
        key = fhegpu.Key(context, p, kind)
        key.import_piece(bytes(key.missing_bytes))
        return key

    plan = fhegpu.KeyswitchBootstrapPlan(context, p, 1)
    lwes = context.upload(np.zeros(plan.output_shape, np.uint64))
    keys = zeros(KeyKind.KEYSWITCH), zeros(KeyKind.BOOTSTRAP)
    arguments = *keys, lwes, context.upload(fhegpu.lookup_table(p, lambda m: 1)), lwes
    with pytest.raises(InvalidArgument, match="drift"):
        plan.run(*arguments)
    keys[1].set_drift_key(zeros(KeyKind.DRIFT))
    plan.run(*arguments)


def test_a_gate_table_is_an_eighth_in_words_of_32_bits():
    table = fhegpu.gate_table(fhegpu.builtin_set("toy-bool"))
    assert table.dtype == np.uint32 and (table[-1] == 2**29).all() and not table[:-1].any()


def test_random_numbers_follow_their_seed_and_their_skip(context):
    def draws(seed, skipped, distribution=fhegpu.Distribution.BITS, dtype=np.uint32):
        plan = fhegpu.RandomNumbersPlan(context, fhegpu.Engine.PHILOX, distribution, dtype, 64)
        outputs = plan.empty_outputs()
        plan.run(seed, outputs, skipped)
        return context.download(outputs).tolist()

    assert draws(1, 0)[8:] == draws(1, 8)[:-8] != draws(2, 8)[:-8]
    assert all(0 < x <= 1 for x in draws(1, 0, fhegpu.Distribution.UNIFORM, np.float64))
    with pytest.raises(InvalidArgument, match="does not fit"):
        draws(1, 0, fhegpu.Distribution.NORMAL, np.uint32)


def read_only(array):
    array.flags.writeable = False
    return array


LWES = CLIENT.encrypt([1, 2])
SMALL = np.zeros((2, TOY.small_words), np.uint64)


@pytest.mark.parametrize(
    ("inputs", "outputs", "message"),
    [
        (LWES.astype(float), SMALL, "inputs: has the type float64, but needs uint64"),
        (LWES.view(np.uint32), SMALL, "inputs: has the type uint32"),
        (LWES.astype(">u8"), SMALL, "inputs: has the type >u8"),
        (np.asfortranarray(LWES), SMALL, "inputs: is not contiguous"),
        (LWES[:1], SMALL, "inputs: has .* bytes"),
        (LWES.tolist(), SMALL, "inputs: is a list"),
        (LWES, read_only(SMALL.copy()), "outputs: is read-only"),
        (fhegpu.Indexed(LWES, np.array([0, 1])), SMALL, "inputs.indices: has the type int64"),
        (fhegpu.Indexed(LWES, np.array([0, 2], np.uint32)), SMALL, "inputs.indices"),
        (fhegpu.Indexed(LWES, np.array([], np.uint32)), SMALL, "inputs.indices"),
        (fhegpu.DeviceArray(256, LWES.shape, np.uint64, 0), SMALL, "inputs: is on a GPU"),
    ],
)
def test_a_wrong_array_is_refused_by_name(inputs, outputs, message):
    host = fhegpu.Context.host()
    with pytest.raises((InvalidArgument, TypeError), match=message):
        fhegpu.KeyswitchPlan(host, TOY, 2).run(CLIENT.keys(host)[0], inputs, outputs)
    assert not outputs.any()


def test_other_mistakes_are_refused_by_name():
    host = fhegpu.Context.host()
    ksk, bsk = CLIENT.keys(host)
    plan = fhegpu.KeyswitchPlan(host, TOY, 2)
    for mistake, error, message in [
        (lambda: fhegpu.builtin_set("absent"), InvalidArgument, "absent"),
        (lambda: fhegpu.KeyswitchPlan(host, "toy", 2), TypeError, "builtin_set"),
        (lambda: fhegpu.KeyswitchPlan(host, TOY, 2, varient="exact"), TypeError, "varient"),
        (lambda: fhegpu.Key(host, TOY, KeyKind.KEYSWITCH, SMALL), InvalidArgument, "this key has"),
        (lambda: fhegpu.lookup_table(TOY, lambda m: -m), InvalidArgument, r"values\[15\]"),
        (lambda: plan.run(bsk, LWES, SMALL), InvalidArgument, "key"),
        (lambda: plan.run(CLIENT.keyswitch_words, LWES, SMALL), TypeError, "expected a Key"),
        (lambda: plan.run(ksk, LWES, SMALL, steam=0), TypeError, "steam"),
        (lambda: plan.run(ksk, LWES, SMALL, stream="main"), TypeError, "__cuda_stream__"),
    ]:
        with pytest.raises(error, match=message):
            mistake()


def test_keys_and_plans_outlive_the_names_of_what_made_them():
    host = fhegpu.Context.host()
    keys, plan = CLIENT.keys(host), fhegpu.KeyswitchBootstrapPlan(host, TOY, 2)
    del host
    gc.collect()
    lwes = CLIENT.encrypt([2, 3])
    plan.run(*keys, lwes, SQUARES, lwes)
    assert CLIENT.decrypt(lwes) == [4, 9]


def test_another_thread_runs_while_the_library_works():
    host = fhegpu.Context.host(threads=1)
    keys, lwes = CLIENT.keys(host), CLIENT.encrypt([2] * 2000)
    plan = fhegpu.KeyswitchBootstrapPlan(host, TOY, len(lwes))
    outputs = np.zeros_like(lwes)
    worker = threading.Thread(target=plan.run, args=(*keys, lwes, SQUARES, outputs))
    # Only a thread that runs during the call can see its first output written and its last not.
    seen = set()
    worker.start()
    while worker.is_alive():
        seen.add((bool(outputs[0, -1]), bool(outputs[-1, -1])))
    assert (True, False) in seen


def test_threads_share_a_plan(context):
    keys, table = CLIENT.keys(context), context.upload(SQUARES)
    plan = fhegpu.KeyswitchBootstrapPlan(context, TOY, 64)
    batches = [context.upload(CLIENT.encrypt([m] * 64)) for m in range(4)]
    threads = [threading.Thread(target=plan.run, args=(*keys, b, table, b)) for b in batches]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for m, batch in enumerate(batches):
        assert CLIENT.decrypt(context.download(batch)) == [m * m] * 64
