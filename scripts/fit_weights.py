#!/usr/bin/env python3
"""Judges the planner's model by the trials of `fhegpu tune --json`, and fits its weights to them.

The model of the fixed-shape kernel is a weighted sum of terms (kernels/bootstrap/fixed_shape/
step_cost.cpp), and each trial records what every term contributed to its prediction. This finds the
factors for the weights that make the predictions' relative errors least. The trials should cover
a hundred shapes or so, at batch 1 and at a large batch, and come from a run with no earlier tuning.
"""

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

from scipy.optimize import nnls  # type: ignore[import-not-found, import-untyped, unused-ignore]

# A choice counts as good if it takes at most this many times as long as the best trial.
GOOD = 1.1
# The planner only compares the configurations of one case, so an error that all of them share
# matters less than the others. This much of a case's mean error is left out of the fit.
SHARED_ERROR_IGNORED = 0.6


def equations(case: dict[str, Any], names: list[str]) -> list[list[float]]:
    """Returns a row for each trial: its terms, and then its measured time, all over that time."""
    rows = [
        [trial["model_ms"][name] / trial["measured_ms"] for name in names] + [1.0]
        for trial in case["trials"]
        if trial["model_ms"]
    ]
    means = [statistics.fmean(column) for column in zip(*rows, strict=True)]
    return [
        [value - SHARED_ERROR_IGNORED * mean for value, mean in zip(row, means, strict=True)]
        for row in rows
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="what `fhegpu tune --json` wrote")
    cases = [
        case for file in parser.parse_args().files for case in json.loads(file.read_text())["cases"]
    ]

    # A case's first trial is the planner's own choice.
    ratios = [
        case["trials"][0]["measured_ms"] / min(trial["measured_ms"] for trial in case["trials"])
        for case in cases
    ]
    good = sum(ratio <= GOOD for ratio in ratios)
    share = f"{good} of {len(cases)}"
    print(f"The planner's choice was within {GOOD - 1:.0%} of the best in {share} cases.")
    print(f"It took {statistics.geometric_mean(ratios):.3f} times as long on average.")

    names = sorted(
        {name for case in cases for trial in case["trials"] for name in trial["model_ms"]}
    )
    rows = [row for case in cases for row in equations(case, names)]
    factors, _ = nnls([row[:-1] for row in rows], [row[-1] for row in rows])
    print(f"From {len(rows)} trials, multiply the weights by:")
    for index, name in enumerate(names):
        is_used = any(row[index] != 0 for row in rows)
        print(f"  {name:<24}{factors[index]:.2f}" if is_used else f"  {name:<24}no trial has it")


if __name__ == "__main__":
    main()
