"""DLPack in both directions. numpy is the other party on the host, and CuPy on a GPU."""

import gc
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from support import ToyClient

import fhegpu
from fhegpu import _cuda, arrays

CLIENT = ToyClient()
TOY = CLIENT.parameters


class Foreign:
    """An array that has DLPack and nothing else."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def address_of(memory):
    return int(fhegpu._native.ffi.cast("uintptr_t", memory.data))


@pytest.mark.parametrize("dtype", [np.uint64, np.int32, np.uint8, np.float64, np.complex128])
@pytest.mark.parametrize("shape", [(), (5,), (3, 1, 4), (0, 2)])
def test_a_tensor_is_read_as_numpy_wrote_it(dtype, shape):
    array = np.zeros(shape, dtype)
    memory = arrays.borrow("array", Foreign(array))
    assert address_of(memory) == array.ctypes.data
    assert (memory.nbytes, memory.shape, memory.dtype) == (array.nbytes, shape, dtype)
    assert not memory.is_on_gpu


def test_a_plan_works_in_place_on_a_foreign_array():
    host, lwes = fhegpu.Context.host(), CLIENT.encrypt([9, 2, 3]).view(np.int64)
    plan = fhegpu.KeyswitchBootstrapPlan(host, TOY, 2)
    arguments = *CLIENT.keys(host), Foreign(lwes[1:]), fhegpu.lookup_table(TOY, lambda m: m * 2)
    plan.run(*arguments, Foreign(lwes[1:]))
    assert CLIENT.decrypt(lwes.view(np.uint64)) == [9, 4, 6]
    with pytest.raises(fhegpu.InvalidArgument, match="outputs: is not contiguous"):
        plan.run(*arguments, Foreign(lwes[::2]))


def test_a_device_array_is_exported_where_it_is_and_kept_alive():
    array = fhegpu.DeviceArray(4096, (3, 5), np.uint32, device=2)
    memory = arrays.borrow("array", Foreign(array))
    assert (address_of(memory), memory.shape, memory.dtype) == (4096, (3, 5), np.uint32)
    assert memory.is_on_gpu and arrays._tensor_in(memory.owner).device_id == 2
    with pytest.raises(TypeError, match="download"):
        np.asarray(array)

    alive = weakref.ref(array)
    del array
    gc.collect()
    assert alive() is not None
    del memory
    gc.collect()
    assert alive() is None


def test_only_a_consumer_on_another_stream_waits_for_the_writer(monkeypatch):
    orders = []
    monkeypatch.setattr(_cuda, "order_streams", lambda *order: orders.append(order))
    fhegpu.DeviceArray(4096, (1,), np.uint64, device=3).__dlpack__(stream=80)
    array = fhegpu.DeviceArray(4096, (1,), np.uint64, device=3, writer=64)
    for stream in 64, -1, 80, None:
        array.__dlpack__(stream=stream)
    assert orders == [(3, 64, 80), (3, 64, 1)]


def test_a_stream_is_a_handle_or_an_object_that_has_one():
    streams = [None, 0, 64, SimpleNamespace(__cuda_stream__=lambda: (0, 64))]
    streams += [SimpleNamespace(ptr=64), SimpleNamespace(cuda_stream=0)]
    assert list(map(_cuda.handle_of, streams)) == [1, 1, 64, 64, 64, 1]


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


def hold_up(cupy):
    """Keeps the current stream busy for some tens of milliseconds."""
    source = """extern "C" __global__ void spin() {
                  for (long long start = clock64(); clock64() - start < 100000000;) {} }"""
    cupy.RawKernel(source, "spin")((1,), (1,), ())


def test_streams_are_ordered_between_cupy_and_the_library(gpu, cupy):
    keys, table = CLIENT.keys(gpu), gpu.upload(fhegpu.lookup_table(TOY, lambda m: m + 1))
    plan = fhegpu.KeyswitchBootstrapPlan(gpu, TOY, 3)
    source, outputs = cupy.asarray(CLIENT.encrypt([1, 2, 3])), plan.empty_outputs()
    inputs, result = cupy.zeros_like(source), cupy.zeros_like(source)
    producer, runner, consumer = (cupy.cuda.Stream(non_blocking=True) for _ in range(3))
    # A first run allocates scratch and loads kernels, which would wait for all streams.
    plan.run(*keys, inputs, table, outputs, stream=runner)
    result[:] = inputs
    cupy.cuda.Device().synchronize()

    with producer:
        hold_up(cupy)
        inputs[:] = source
        plan.run(*keys, inputs, table, outputs, stream=runner)
    with consumer:
        view = cupy.from_dlpack(outputs)
        result[:] = view
    consumer.synchronize()
    assert view.data.ptr == outputs.address
    assert CLIENT.decrypt(result.get()) == [2, 3, 4]


def test_a_copy_into_a_device_array_waits_for_its_source(gpu, cupy):
    target, source = gpu.empty(4), cupy.zeros(4, np.uint64)
    source += 1
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        hold_up(cupy)
        source += 7
        target.copy_from(source)
    assert gpu.download(target).tolist() == [8] * 4


def test_a_gpu_refuses_an_array_on_the_host(gpu):
    plan = fhegpu.KeyswitchPlan(gpu, TOY, 1)
    with pytest.raises(fhegpu.InvalidArgument, match="inputs: is in the host's memory"):
        plan.run(CLIENT.keys(gpu)[0], CLIENT.encrypt([1]), plan.empty_outputs())


def test_a_plan_works_in_place_on_a_tensor_of_pytorch(gpu):
    torch = pytest.importorskip("torch")
    plan, stream = fhegpu.KeyswitchBootstrapPlan(gpu, TOY, 3), torch.cuda.Stream()
    keys, table = CLIENT.keys(gpu), gpu.upload(fhegpu.lookup_table(TOY, lambda m: m + 1))
    with torch.cuda.stream(stream):
        lwes = torch.from_numpy(CLIENT.encrypt([1, 2, 3]).view(np.int64)).cuda()
        plan.run(*keys, lwes, table, lwes, stream=stream)
        assert CLIENT.decrypt(lwes.cpu().numpy().view(np.uint64)) == [2, 3, 4]
