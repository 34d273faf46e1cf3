"""Runs the executable, and plays the owner of the secret keys."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

import fhegpu

TESTS = Path(__file__).resolve().parent
EXAMPLES = TESTS.parent / "examples"
CHECKOUT = TESTS.parents[2]


def run_fhegpu(*arguments, **options):
    command = [sys.executable, "-m", "fhegpu", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def verify(plugin, *arguments, command="verify", **options):
    """Returns the outcome, with the cases of its results as `cases`."""
    outcome = run_fhegpu(command, "--backend", plugin, "--json", "-", *arguments, **options)
    outcome.cases = json.loads(outcome.stdout)["cases"] if outcome.stdout else []
    return outcome


def passed_operations(outcome):
    assert outcome.returncode == 0, outcome.stderr
    return {case["op"] for case in outcome.cases if case["status"] == "pass"}


class ToyClient:
    """Makes keys without noise for a classic set with k = 1, and encrypts under the large key."""

    def __init__(self, name="toy"):
        self.parameters = p = fhegpu.builtin_set(name)
        self.random = np.random.default_rng(1)
        self.small = self.random.integers(2, size=p.lwe_dimension, dtype=np.uint64)
        self.large = self.random.integers(2, size=p.polynomial_size, dtype=np.uint64)
        self.delta = (1 << 63) // (p.message_modulus * p.carry_modulus)

        worths = self.worths(p.keyswitch_base_log, p.keyswitch_levels)
        self.keyswitch_words = self.lwes(self.small, self.large[:, None] * worths)

        masks = self.uniform(p.lwe_dimension, p.pbs_levels, 2, p.polynomial_size)
        doubled = np.concatenate([-self.large, self.large])
        rotations = np.stack(
            [np.roll(doubled, i)[p.polynomial_size :] for i in range(len(self.large))]
        )
        ggsws = np.stack([masks, masks @ rotations], axis=3)
        for row in range(2):
            ggsws[:, :, row, row, 0] += self.small[:, None] * self.worths(
                p.pbs_base_log, p.pbs_levels
            )
        self.bootstrap_words = ggsws

    @staticmethod
    def worths(base_log, levels):
        return np.array([1 << 64 - base_log * (levels - j) for j in range(levels)], np.uint64)

    def uniform(self, *shape):
        return self.random.integers(1 << 64, size=shape, dtype=np.uint64)

    def lwes(self, secret, plaintexts):
        masks = self.uniform(*plaintexts.shape, len(secret))
        return np.concatenate([masks, (masks @ secret + plaintexts)[..., None]], axis=-1)

    def keys(self, context):
        return (
            fhegpu.Key(context, self.parameters, fhegpu.KeyKind.KEYSWITCH, self.keyswitch_words),
            fhegpu.Key(context, self.parameters, fhegpu.KeyKind.BOOTSTRAP, self.bootstrap_words),
        )

    def encrypt(self, messages):
        return self.lwes(self.large, np.array(messages, np.int64).view(np.uint64) * self.delta)

    def decrypt(self, lwes):
        phases = lwes[..., -1] - lwes[..., :-1] @ self.large
        return ((phases + self.delta // 2) // self.delta).tolist()
