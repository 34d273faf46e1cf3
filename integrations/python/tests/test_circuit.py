import numpy as np
import pytest
from support import CHECKOUT, ToyClient

import fhegpu
from fhegpu import CircuitKind

CLIENT = ToyClient()
TOY = CLIENT.parameters
ADDER = CHECKOUT / "tests/data/netlists/adder.txt"


def evaluate(plan, instances):
    context, outputs = plan.context, plan.empty_outputs()
    plan.run(*CLIENT.keys(context), context.upload(CLIENT.encrypt(instances)), outputs)
    return CLIENT.decrypt(context.download(outputs))


def evaluate_built(context, builder, instances):
    return evaluate(fhegpu.BuiltCircuitPlan(context, builder, len(instances)), instances)


def digits(value, count, base=4):
    return [value // base**i % base for i in range(count)]


def test_operators_and_lookups_compute_as_integers_do(context):
    def formulas(x, y):
        return [2 * x - y + 7, 3 - x * 1 + y, -(x - 2) + np.int64(2) * y, sum([x, y, 2])]

    builder = fhegpu.Builder(TOY)
    x, y = builder.input("x", -2, 1), builder.input("y", 0, 3)
    builder.output(formulas(x, y))
    builder.output((x + y).lookup(abs))
    builder.output(builder.sum([(3, x), (-1, y)], 9), noise_level=4)
    pairs = [(a, b) for a in range(-2, 2) for b in range(4)]
    expected = [[*formulas(a, b), abs(a + b), 3 * a - b + 9] for a, b in pairs]
    assert evaluate_built(context, builder, pairs) == expected
    assert (2 * x - y).bounds == fhegpu.WireBounds(least=-7, most=2, noise_level=3)


def test_a_matrix_of_numpy_multiplies_wires(context):
    builder = fhegpu.Builder(TOY)
    weights = np.array([[1, -1, 2], [-2, 1, 1]])
    wires = np.array([builder.input(f"x{i}", 0, 3) for i in range(3)])
    builder.output(wire.lookup(lambda v: max(v, 0)) for wire in weights @ wires)
    inputs = [[3, 0, 2], [0, 3, 1], [1, 1, 3]]
    assert evaluate_built(context, builder, inputs) == np.maximum(inputs @ weights.T, 0).tolist()


def test_a_wire_may_stand_left_of_an_array(context):
    builder = fhegpu.Builder(TOY)
    x, y = builder.input("x", 2, 3), builder.input("y", 0, 1)
    wires = np.array([y, 2 * y])
    builder.output([*(x + wires), *(x - wires), *(x * np.array([1, 2])), x + np.array(4)])
    assert evaluate_built(context, builder, [[3, 1]]) == [[4, 5, 2, 1, 3, 6, 7]]


def test_operations_on_integers_compose(context):
    builder = fhegpu.Builder(TOY)
    a, b = builder.input_integer("a", 7), builder.input_integer("b", 7)
    [is_less] = builder.apply(CircuitKind.LESS, 7, a, b)
    larger = builder.apply(CircuitKind.SELECT, 7, b, a, is_less)
    builder.output(builder.apply(CircuitKind.MUL, 7, larger, builder.constant_integer(-3, 7)))
    pairs = [(100, 27), (5, 127), (0, 0)]
    outputs = evaluate_built(context, builder, [digits(x, 4) + digits(y, 4) for x, y in pairs])
    assert outputs == [digits(max(pair) * -3 % 128, 4) for pair in pairs]
    assert a[-1].bounds.most == 1


def test_a_ready_made_circuit_runs_and_reports_its_size(context):
    plan = fhegpu.CircuitPlan(context, TOY, 1, CircuitKind.ADD, 8)
    assert evaluate(plan, [digits(201, 4) + digits(119, 4)]) == [digits(64, 4)]
    assert (plan.size.input_blocks, plan.size.output_blocks) == (8, 4)
    assert plan.log2_failure_probability(-100) == pytest.approx(np.log2(plan.size.bootstraps) - 100)


def test_a_netlist_adds(context):
    from_text = fhegpu.Netlist.parse(ADDER.read_text().replace("\n", "\r\n"))
    pairs = [(9, 8), (15, 15), (3, 4)]
    for netlist in fhegpu.Netlist.read(ADDER), from_text:
        assert netlist.inputs == [fhegpu.Port("in0", 4), fhegpu.Port("in1", 4)]
        builder = fhegpu.Builder(TOY)
        builder.output(builder.apply_netlist(netlist, builder.inputs_of(netlist)))
        bits = [digits(a, 4, 2) + digits(b, 4, 2) for a, b in pairs]
        assert evaluate_built(context, builder, bits) == [digits(a + b, 5, 2) for a, b in pairs]


def test_a_refusal_names_the_wire_or_the_line():
    builder = fhegpu.Builder(TOY)
    total = (builder.input("a", 0, 8) + builder.input("b", 0, 8)).named("total")
    with pytest.raises(fhegpu.Unsupported, match='"total" is from 0 to 16'):
        total.lookup(lambda v: v)
    with pytest.raises(fhegpu.InvalidArgument):
        fhegpu.Builder(TOY).output(total)
    with pytest.raises(fhegpu.InvalidArgument, match=r"mine\.txt\D+6"):
        fhegpu.Netlist.parse(ADDER.read_text().replace("20 XOR", "20 XQR"), "mine.txt")


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x * x,
        lambda x: x * 0.5,
        lambda x: x + "1",
        lambda x: 1 if x else 0,
        lambda x: x == 1,
        lambda x: x != 1,
        lambda x: x.lookup(lambda v: v / 2),
        lambda x: x.builder.output(3),
    ],
)
def test_what_no_circuit_can_do_is_a_type_error(mistake):
    with pytest.raises(TypeError):
        mistake(fhegpu.Builder(TOY).input("x", 0, 3))
