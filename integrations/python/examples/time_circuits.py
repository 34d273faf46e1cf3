#!/usr/bin/env python3
"""Times circuits that only the builder can express, through the Python package, on the first GPU.

It prints a row for each circuit. The keys and the inputs are random words, since no kernel's time
depends on them; the tests check such circuits' results.
"""

import argparse
import statistics
import time

import numpy as np
from numpy.typing import NDArray

import fhegpu
from fhegpu import Builder, CircuitKind, ParameterSet

BITS = 64
BIDDERS = 16
BIDDER_BITS = 4


def auction(parameters: ParameterSet) -> Builder:
    """Finds the largest bid and its index by a knockout tournament."""
    builder = Builder(parameters)
    offers = [
        (builder.input_integer(f"bid {i}", BITS), builder.constant_integer(i, BIDDER_BITS))
        for i in range(BIDDERS)
    ]
    while len(offers) > 1:
        (bid_a, bidder_a), (bid_b, bidder_b), *offers = offers
        b_wins = builder.apply(CircuitKind.LESS, BITS, bid_a, bid_b)
        bid = builder.apply(CircuitKind.SELECT, BITS, bid_b, bid_a, b_wins)
        bidder = builder.apply(CircuitKind.SELECT, BIDDER_BITS, bidder_b, bidder_a, b_wins)
        offers.append((bid, bidder))
    for integer in offers[0]:
        builder.output(integer)
    return builder


def product(parameters: ParameterSet, constant: int | None = None) -> Builder:
    builder = Builder(parameters)
    a = builder.input_integer("a", BITS)
    if constant is None:
        b = builder.input_integer("b", BITS)
    else:
        b = builder.constant_integer(constant, BITS)
    builder.output(builder.apply(CircuitKind.MUL, BITS, a, b))
    return builder


def random_words(count: int) -> NDArray[np.uint64]:
    return np.random.default_rng(1).integers(1 << 64, size=count, dtype=np.uint64)


def random_key(
    context: fhegpu.Context, parameters: ParameterSet, kind: fhegpu.KeyKind
) -> fhegpu.Key:
    key = fhegpu.Key(context, parameters, kind)
    key.import_piece(random_words(key.missing_bytes // 8))
    return key


def median_ms(plan: fhegpu.BuiltCircuitPlan, keys: list[fhegpu.Key]) -> float:
    """Times runs by the host's clock until they have taken a second together."""
    context = plan.context
    words = plan.count * plan.size.input_blocks * plan.parameters.block_words
    inputs, outputs = context.upload(random_words(words)), plan.empty_outputs()
    scratch = context.empty(plan.scratch_bytes, np.uint8)
    seconds: list[float] = []
    while sum(seconds) < 1:
        start = time.perf_counter()
        plan.run(keys[0], keys[1], inputs, outputs, scratch=scratch)
        context.synchronize()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="built-in sets")
    parser.add_argument("--products", type=int, default=2048, help="the large batch of products")
    arguments = parser.parse_args()
    context = fhegpu.Context.gpu()
    print("| circuit | set | batch | bootstraps | rounds | latency | scratch |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for name in arguments.sets:
        parameters = fhegpu.builtin_set(name)
        kinds = fhegpu.KeyKind.KEYSWITCH, fhegpu.KeyKind.BOOTSTRAP
        keys = [random_key(context, parameters, kind) for kind in kinds]
        for label, builder, count in (
            (f"the largest of {BIDDERS} bids, and its index", auction(parameters), 1),
            ("a product with 997", product(parameters, 997), 1),
            ("a product", product(parameters), arguments.products),
        ):
            plan = fhegpu.BuiltCircuitPlan(context, builder, count)
            print(
                f"| {label} | `{name}` | {count} | {plan.size.bootstraps:,} | {plan.size.rounds} "
                f"| {median_ms(plan, keys):,.2f} ms | {plan.scratch_bytes / 1e6:,.0f} MB |"
            )


if __name__ == "__main__":
    main()
