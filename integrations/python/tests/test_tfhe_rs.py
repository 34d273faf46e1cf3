"""Reads files that TFHE-rs's npm package makes, and has it decrypt what the package writes."""

import os
import runpy
import shutil
import subprocess

import numpy as np
import pytest
from support import CHECKOUT, EXAMPLES

import fhegpu
from fhegpu import KeyKind, tfhe_rs

MODULES = CHECKOUT / os.environ.get("FHEGPU_BUILD", "build/default") / "node-tfhe/node_modules"


def client(command, folder):
    script = CHECKOUT / "tests/tfhe_rs/client.js"
    environment = {**os.environ, "NODE_PATH": str(MODULES)}
    return subprocess.check_output(["node", script, "1.7", command, folder], env=environment)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not (MODULES.is_dir() and shutil.which("node")):
        pytest.skip(f"needs node, and scripts/install-node-tfhe.sh {MODULES.parent}")
    folder = tmp_path_factory.mktemp("tfhe-rs")
    client("encrypt", folder)
    return folder


def test_tfhe_rs_decrypts_the_sum_of_the_example(folder):
    files = "server_key.bin", "uint_201.bin", "uint_119.bin", "result_uint.bin"
    runpy.run_path(str(EXAMPLES / "add_files.py"))["main"](*(folder / name for name in files))
    assert client("decrypt", folder).split() == [b"64"]


def test_bytes_and_a_path_give_the_same_key(folder):
    host, outputs = fhegpu.Context.host(), []
    for file in folder / "server_key.bin", (folder / "server_key.bin").read_bytes():
        server_key = tfhe_rs.ServerKey(file)
        assert server_key.has_key(KeyKind.BOOTSTRAP) and not server_key.has_key(KeyKind.PACKING)
        plan = fhegpu.EncryptedRandPlan(host, server_key.rand_parameters, 1, 1, 2)
        outputs.append(plan.empty_outputs())
        plan.run(server_key.import_rand_key(host), b"seed", outputs[-1])
    assert outputs[0].any() and np.array_equal(*outputs)


def test_a_signed_integer_and_a_boolean_keep_their_types(folder):
    parameters = tfhe_rs.ServerKey(folder / "server_key.bin").parameters
    for name, kind, blocks in [("int_-77", "INT", 4), ("bool_true", "BOOL", 1)]:
        integer = tfhe_rs.read_integer(parameters, (folder / f"{name}.bin").read_bytes())
        assert (integer.type.name, len(integer.words)) == (kind, blocks)


def test_an_integer_survives_its_file():
    parameters = fhegpu.builtin_set("2_2")
    words = np.arange(3 * parameters.block_words, dtype=np.uint64).reshape(3, -1)
    file = tfhe_rs.write_integer(
        parameters, tfhe_rs.Integer(words, tfhe_rs.IntegerType.INT, b"\0a")
    )
    integer = tfhe_rs.read_integer(parameters, file)
    assert np.array_equal(integer.words, words)
    assert (integer.type, integer.tag) == (tfhe_rs.IntegerType.INT, b"\0a")
    with pytest.raises(fhegpu.InvalidArgument, match="truncated"):
        tfhe_rs.read_integer(parameters, file[:-100])
    with pytest.raises(fhegpu.InvalidArgument, match="expected CompressedServerKey"):
        tfhe_rs.ServerKey(file)
