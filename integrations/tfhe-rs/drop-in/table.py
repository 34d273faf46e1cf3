#!/usr/bin/env python3
"""Prints, as a Markdown table, how a TFHE-rs program ran with and without the drop-in."""

import argparse
import csv
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

SETS = ("2_2", "2_2-mb4")
SIDES = ("tfhe-rs", "drop-in")
FILES = ("latency", "storage", "throughput")
ARITHMETIC = ("and", "add", "greater", "max", "mul", "shift", "div", "AES-128")
MEAN = "geometric mean"


class Figure(NamedTuple):
    value: float
    unit: str
    streams: int

    def __str__(self) -> str:
        digits = 0 if self.value >= 100 else 1 if self.value >= 10 else 2
        number = f"{self.value:,.{digits}f}"
        return f"{number}/s on {self.streams}" if self.unit == "/s" else f"{number} {self.unit}"


# The keys are a case, a set and a side.
Figures = dict[tuple[str, str, str], Figure]


def read_figures(record: Path) -> Figures:
    """Reads the rows of record.sh. Of a rate, it keeps that of the best number of streams."""
    figures: Figures = {}
    for file in FILES:
        with (record / f"drop-in-{file}.csv").open(newline="") as rows:
            for side, queues, name, case, streams, value, unit in csv.reader(rows):
                key = f"{case}, {queues} queues" if unit == "/s" else case, name, side
                figure = Figure(float(value), unit, int(streams))
                figures[key] = max(figure, figures.get(key, figure))
    for name in SETS:
        for side in SIDES:
            mean = geometric_mean(figures[case, name, side].value for case in ARITHMETIC)
            figures[MEAN, name, side] = Figure(mean, "ms", 1)
    return figures


def cells_of(figures: Figures, case: str, name: str) -> list[str]:
    without, with_it = (figures[case, name, side] for side in SIDES)
    if without.unit == "MB":
        change = f"{with_it.value - without.value:+,.0f} MB"
    else:
        ratio = with_it.value / without.value
        change = f"{ratio if without.unit == '/s' else 1 / ratio:.2f}x"
    return [str(without), str(with_it), change]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path, help="the folder to which record.sh wrote")
    parser.add_argument("cases", nargs="*", help="the rows to print; by default all")
    arguments = parser.parse_args()
    figures = read_figures(arguments.record)
    every_case = dict.fromkeys([*ARITHMETIC, MEAN, *(case for case, _, _ in figures)])

    rows = [[""], ["---"]]
    for name in SETS:
        rows[0] += [f"`{name}`: TFHE-rs", "drop-in", "gain"]
        rows[1] += ["---:"] * 3
    for case in arguments.cases or every_case:
        rows.append([case, *(cell for name in SETS for cell in cells_of(figures, case, name))])
    for row in rows:
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
