"""A keyswitch in JAX, which has streams of its own, for sets whose small LWEs have 64 bits."""

import functools

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)

DECLARATIONS = {"memory": "cuda", "keyswitch_digits": "unsigned"}


def load_keyswitch_key(p, words):
    return jnp.asarray(words).block_until_ready()


@functools.partial(jax.jit, static_argnums=(4, 5))
def compute(key, inputs, input_indices, output_indices, base_log, levels):
    lwes, dropped = inputs[input_indices], 64 - base_log * levels
    masks = (lwes[:, :-1] + (1 << (dropped - 1))) >> dropped
    digits = jnp.stack([(masks >> base_log * j) % 2**base_log for j in range(levels)], 2)
    results = (-(digits[..., None] * key).sum((1, 2))).at[:, -1].add(lwes[:, -1])
    return jnp.zeros_like(results).at[output_indices].set(results)


def keyswitch(key, batch):
    p = batch.parameters
    arrays = map(jax.dlpack.from_dlpack, (batch.inputs, batch.input_indices, batch.output_indices))
    batch.outputs.copy_from(compute(key, *arrays, p.keyswitch_base_log, p.keyswitch_levels))
