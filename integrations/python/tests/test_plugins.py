"""Runs the executable on Python files."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import EXAMPLES, TESTS, passed_operations, run_fhegpu, verify

from fhegpu import _bridge, _declarations, _native, _requests

NUMPY_PLUGIN = EXAMPLES / "numpy_plugin.py"
TWO_SETS = "--params", "toy", "--params", "toy-ks32", "--batch", "3,4"
KEYSWITCH = "--params", "toy", "--op", "keyswitch", "--batch", "2,3"


@pytest.fixture
def edited(tmp_path):
    """Returns a function that writes the numpy example with a replacement, or with more lines."""

    def write(old="", new="", more=""):
        text = NUMPY_PLUGIN.read_text()
        assert old in text
        (tmp_path / "mine.py").write_text(text.replace(old, new) + more)
        return tmp_path / "mine.py"

    return write


def test_every_function_of_the_header_can_be_written_in_python():
    fields = _native.ffi.typeof("fhegpu_plugin").fields
    functions = {name for name, _ in fields} - _declarations.TYPES.keys() - {"version"}
    loaders = {operation.loader for operation in _requests.OPERATIONS.values()} - {None}
    others = {"open", "close", "stream", "accepts", "generate_keys"}
    assert functions == _requests.OPERATIONS.keys() | loaders | others


def test_the_numpy_example_passes():
    outcome = verify(NUMPY_PLUGIN, *TWO_SETS)
    assert passed_operations(outcome) >= {"keyswitch", "pbs", "poly-product", "external-product"}
    outcome = verify(NUMPY_PLUGIN, "--params", "toy", "--op", "blind-rotate", "--batch", "3")
    assert passed_operations(outcome) == {"blind-rotate"}


def test_the_keyswitch_in_the_manual_passes(tmp_path):
    page = (TESTS.parents[2] / "docs/reference/python-plugins.md").read_text()
    (tmp_path / "mine.py").write_text(page.split("```python\n")[1].split("```")[0])
    assert "keyswitch" in passed_operations(verify(tmp_path / "mine.py", *TWO_SETS))


def test_two_states_work_at_once_and_are_timed():
    assert passed_operations(verify(NUMPY_PLUGIN, *KEYSWITCH, "--thorough")) == {"keyswitch"}
    outcome = verify(NUMPY_PLUGIN, *KEYSWITCH, "--streams", "2", command="bench")
    assert passed_operations(outcome) and all(case["median_ms"] > 0 for case in outcome.cases)


@pytest.mark.parametrize(
    ("parameters", "operations"),
    [
        ("toy", "keyswitch,pbs,rand,compress,decompress,squash,squash-compress"),
        ("toy-mb2", "pbs,keybundle,decompress,squash"),
        ("toy-drift", "ks-pbs"),
        ("toy-bool", "keyswitch,gates"),
    ],
)
def test_every_operation_of_the_library_passes_as_a_plugin(context, parameters, operations):
    check_library_plugin(context, operations, "--params", parameters)


def test_many_lut_and_bit_reversal_of_the_library_pass_as_a_plugin(context):
    check_library_plugin(context, "pbs", "--params", "toy", "--kind", "many-lut")
    check_library_plugin(context, "bit-reverse", "--log-size", "5", "--element-bytes", "4,48")


def check_library_plugin(context, operations, *arguments):
    on_gpu = {} if context.device is None else {"TEST_ON_GPU": "1"}
    if on_gpu:
        pytest.importorskip("cupy")
    arguments += "--op", operations, "--batch", "3,4"
    outcome = verify(TESTS / "library_plugin.py", *arguments, env=os.environ | on_gpu)
    assert passed_operations(outcome) == set(operations.split(","))


def test_the_cupy_example_passes_and_is_timed(gpu):
    pytest.importorskip("cupy")
    arguments = "--params", "toy", "--op", "keyswitch,poly-product", "--batch", "3,4"
    outcome = verify(EXAMPLES / "cupy_plugin.py", *arguments)
    assert passed_operations(outcome) == {"keyswitch", "poly-product"}
    outcome = verify(EXAMPLES / "cupy_plugin.py", *arguments, command="bench")
    assert passed_operations(outcome) == {"keyswitch", "poly-product"}


@pytest.mark.parametrize("package", ["triton", "jax"])
def test_a_keyswitch_on_the_gpu_passes(gpu, package):
    pytest.importorskip(package)
    environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    outcome = verify(TESTS / f"gpu_plugins/{package}_plugin.py", *KEYSWITCH, env=environment)
    assert passed_operations(outcome) == {"keyswitch"}


def test_a_plugin_for_cuda_memory_gets_views_and_runs_inside_its_stream():
    """The test plays the executable, with addresses that nothing reads."""
    ffi, events = _native.ffi, []

    class Stream:
        ptr = 64

        def __enter__(self):
            events.append("enter")

        def __exit__(self, *exception):
            events.append("exit")

    module = SimpleNamespace(
        DECLARATIONS={"memory": "cuda"},
        make_stream=Stream,
        wrap_array=lambda array: (array.address, array.shape, array.device, array.writer),
        bit_reverse=lambda request: events.append((request.inputs, request.outputs)),
    )
    plugin, state = _bridge._Plugin(module, "mine"), ffi.new("void**")
    assert plugin.struct.open(3, state).code == 0
    assert plugin.struct.stream(state[0]) == ffi.cast("void*", 64)
    for output in 8192, 16384:
        addresses = [ffi.cast("void*", address) for address in (4096, output)]
        request = ffi.new("fhegpu_bit_reversal*", [5, 2, 8, *addresses])
        assert plugin.struct.bit_reverse(state[0], request).code == 0
        views = (4096, (5, 4, 2), 3, 64), (output, (5, 4, 2), 3, 64)
        assert events[-3:] == ["enter", views, "exit"]


@pytest.mark.parametrize("parameters", ["toy-tiny", "toy-mb2"])
def test_single_stages_have_the_right_shapes(parameters):
    arguments = "--params", parameters, "--op", "pbs,squash", "--batch", "2"
    outcome = verify(TESTS / "stages_plugin.py", *arguments)
    assert passed_operations(outcome) == {"pbs", "squash"} and "has no" not in outcome.stdout


def test_a_key_with_a_row_per_digit_has_an_axis_for_it(edited):
    more = """
DECLARATIONS["row_per_digit"] = True

def load_keyswitch_key(p, words):
    assert words.shape == (p.large_words - 1, p.keyswitch_levels, 1023, p.small_words)
    raise Unsupported("the shape is right")
"""
    outcome = verify(edited(more=more), "--params", "toy-tiny", "--op", "keyswitch", "--batch", "1")
    assert "the shape is right" in outcome.cases[0]["reason"]


def test_a_black_box_gets_the_secrets(tmp_path):
    (tmp_path / "mine.py").write_text("""
import numpy as np
DECLARATIONS = {"large_secret": "ternary"}

def generate_keys(p, secrets):
    assert set(secrets.large_key) == {-1, 0, 1} and len(secrets.small_key) == p.lwe_dimension
    return secrets.large_key.astype(np.uint64)

def keyswitch(large_key, batch):
    lwes = batch.inputs[batch.input_indices]
    batch.outputs[:] = 0
    batch.outputs[batch.output_indices, -1] = lwes[:, -1] - lwes[:, :-1] @ large_key
""")
    assert passed_operations(verify(tmp_path / "mine.py", *KEYSWITCH)) == {"keyswitch"}


def test_a_wrong_result_fails_and_its_replay_does_too(edited):
    outcome = verify(edited("-np.einsum", "np.einsum"), *KEYSWITCH)
    assert outcome.returncode == 1
    # In an activated environment, the replay's `fhegpu` is the package's script.
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    replay = shlex.split(outcome.cases[0]["replay"])
    again = subprocess.run(replay, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert again.returncode == 1 and "FAIL" in again.stdout


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("1 / (batch.count - 7)", "ZeroDivisionError: division by zero (mine.py, line "),
        ("batch.count == 7 and __import__('sys').exit(0)", "SystemExit: 0"),
        ("batch.count == 7 and batch.inputs.fill(0)", "read-only"),
    ],
)
def test_an_exception_fails_its_case_with_a_traceback(edited, statement, reason):
    line = "    lwes = batch.inputs[batch.input_indices]\n"
    outcome = verify(
        edited(line, f"    {statement}\n{line}"),
        "--params",
        "toy",
        "--op",
        "keyswitch,pbs",
        "--batch",
        "7",
    )
    assert outcome.returncode == 4
    assert reason in outcome.cases[0]["reason"] and outcome.cases[1]["status"] == "pass"
    assert f"in keyswitch\n    {statement}" in outcome.stderr and "_bridge" not in outcome.stderr


def test_a_returned_array_is_not_taken_for_the_outputs(edited):
    plugin = edited("batch.outputs[batch.output_indices] = results", "return results")
    outcome = verify(plugin, *KEYSWITCH)
    assert outcome.returncode == 4 and "write into its `outputs`" in outcome.cases[0]["reason"]


@pytest.mark.parametrize(
    ("more", "reason"),
    [("", "it has no multi-bit bootstrap"), ("def accepts(p): return False", "returned False")],
)
def test_a_set_is_declined_with_its_reason(edited, more, reason):
    outcome = verify(edited(more=more), "--params", "toy-mb2", "--op", "keyswitch")
    assert outcome.returncode == 4 and reason in outcome.stderr + outcome.stdout


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("def broken(:", "SyntaxError"),
        ("import absent_package", "No module named 'absent_package'"),
        (
            "DECLARATIONS['plain_table'] = 1",
            "unknown key 'plain_table'; did you mean 'plain_tables'",
        ),
        ("DECLARATIONS['product'] = 'ntt'", "must be one of 'fft', 'exact'"),
        ("DECLARATIONS['precision_bits'] = -1", "must be a bool or a whole number"),
        ("DECLARATIONS['precision_bits'] = 65", "precision_bits is above 64"),
        ("DECLARATIONS['version_string'] = 1.2", "must be a string"),
        ("DECLARATIONS = ['name']", "must be a dict"),
    ],
)
def test_a_file_that_is_no_plugin_is_refused_with_the_cause(edited, more, message):
    outcome = verify(edited(more=more), *KEYSWITCH)
    assert outcome.returncode == 4 and "mine.py" in outcome.stderr and message in outcome.stderr


def test_an_absent_or_empty_file_and_an_absent_python_are_named(tmp_path):
    assert "no such file" in verify(tmp_path / "mine.py").stderr
    (tmp_path / "mine.py").touch()
    assert "none of the functions keyswitch" in verify(tmp_path / "mine.py").stderr
    command = [_native.EXECUTABLE, "verify", "--backend", NUMPY_PLUGIN]
    environment = os.environ | {"FHEGPU_PYTHON": str(tmp_path / "python")}
    outcome = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert outcome.returncode == 4 and "FHEGPU_PYTHON" in outcome.stderr


def test_a_file_runs_as_a_script_would(tmp_path):
    folder = tmp_path / "José's kernels"
    folder.mkdir()
    (folder / "kernels.py").write_text(NUMPY_PLUGIN.read_text())
    text = """\ufefffrom kernels import DECLARATIONS, keyswitch
import sys
DECLARATIONS.update(name="é", version_string="1.2", noise_factor=1.5, torus=64)
DECLARATIONS["product"] = "FHEGPU_EXACT_PRODUCT"
print("in", sys.prefix, "é", end="")
assert __name__ != "__main__"
"""
    (folder / "numpy-like.py").write_text(text, encoding="utf-8", newline="\r\n")
    outcome = verify("numpy-like.py", *KEYSWITCH, cwd=folder, env=os.environ | {"LC_ALL": "C"})
    assert passed_operations(outcome) == {"keyswitch"}
    assert f"in {sys.prefix} é" in outcome.stderr
    assert '"1.2"' in json.dumps(json.loads(outcome.stdout)["context"])


def test_the_cases_of_a_gpu_plugin_are_listed_without_a_gpu(edited):
    plugin = edited(more="DECLARATIONS['memory'] = 'cuda'")
    outcome = run_fhegpu("verify", "--backend", plugin, *KEYSWITCH, "--list")
    assert outcome.returncode == 0 and outcome.stdout.count("keyswitch") == 2
