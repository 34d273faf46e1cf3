"""The library's bootstrap and squash, with the single stages that its interface does not offer.

These use Python's integers, and so serve 128-bit words too. They know only the standard switch.
"""

import numpy as np
from library_plugin import (  # noqa: F401
    bootstrap,
    keyswitch,
    load_bootstrap_key,
    load_keyswitch_key,
    load_squashing_key,
    squash,
)

DECLARATIONS = {"product": "exact"}


def integers(words, p):
    words = words.astype(object)
    return words[..., 0] + (words[..., 1] << 64) if p.torus_bits == 128 else words


def degrees_of(p, lwe):
    g, masks = p.grouping_factor, lwe[:-1].reshape(-1, p.grouping_factor)
    selections = [[j >> (g - 1 - i) & 1 for i in range(g)] for j in range(g == 1, 2**g)]
    sums = np.append(masks @ np.array(selections, np.uint64).T, lwe[-1:])
    dropped = 64 - p.polynomial_size.bit_length()
    return ((sums + (1 << dropped - 1)) >> dropped).tolist()


def modulus_switch(batch):
    batch.outputs[:] = [degrees_of(batch.parameters, lwe) for lwe in batch.inputs]


def rotated(polynomials, degree):
    doubled = np.roll(np.concatenate([polynomials, -polynomials], -1), degree, -1)
    return doubled[..., : polynomials.shape[-1]]


def digits_of(word, p):
    base, width = 1 << p.pbs_base_log, p.pbs_base_log * p.pbs_levels
    with_half = word % 2**p.torus_bits >> p.torus_bits - width - 1
    rest = (with_half + 1 >> 1) % 2**width
    rest -= (rest + with_half % 2 > 2 ** (width - 1)) << width
    for _ in range(p.pbs_levels):
        rest, digit = divmod(rest, base)
        carry = digit + (rest % base >= base // 2) > base // 2
        rest += carry
        yield digit - carry * base


def multiply(p, ggsw, glwe):
    total, size = np.zeros_like(glwe), p.polynomial_size
    for row, polynomial in enumerate(glwe):
        for level, digits in enumerate(
            np.array([[*digits_of(w, p)] for w in polynomial], object).T
        ):
            for column, factor in enumerate(ggsw[level, row]):
                full = np.append(np.convolve(digits, factor), 0)
                total[column] += full[:size] - full[size:]
    return total


def blind_rotate(key, batch):
    p = batch.parameters
    for item, lwe in enumerate(batch.inputs):
        *degrees, body = degrees_of(p, lwe)
        glwe = rotated(integers(batch.tables[batch.table_indices[item]], p), -body)
        for step, own in enumerate(np.reshape(degrees, (batch.steps, -1))):
            ggsws = integers(key.words[batch.first_step + step], p)
            if p.grouping_factor == 1:
                glwe += multiply(p, ggsws, rotated(glwe, own[0]) - glwe)
            else:
                glwe = multiply(p, sum(map(rotated, ggsws, own)), glwe)
        halves = np.stack([glwe % 2**64, (glwe >> 64) % 2**64], -1)
        batch.outputs[item] = halves if p.torus_bits == 128 else halves[..., 0]


squash_rotate = blind_rotate
