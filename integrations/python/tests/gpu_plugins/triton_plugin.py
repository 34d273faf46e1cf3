"""A keyswitch in Triton, on a stream of PyTorch's, for sets whose small LWEs have 64 bits."""

import torch
import triton
import triton.language as tl

DECLARATIONS = {"memory": "cuda", "keyswitch_digits": "unsigned"}
WORDS = 128

make_stream = torch.cuda.Stream


def wrap_array(array):
    return torch.from_dlpack(array).view(torch.int64)


def load_keyswitch_key(p, words):
    return torch.from_numpy(words.view("int64")).cuda()


@triton.jit
def kernel(
    key,
    inputs,
    input_indices,
    outputs,
    output_indices,
    large_words,
    small_words,
    BASE_LOG: tl.constexpr,
    LEVELS: tl.constexpr,
    HALF: tl.constexpr,
    MASK: tl.constexpr,
    WORDS: tl.constexpr,
):
    item, words = tl.program_id(0), tl.program_id(1) * WORDS + tl.arange(0, WORDS)
    exists = words < small_words
    lwe = inputs + tl.load(input_indices + item) * large_words
    body = tl.load(lwe + large_words - 1)
    total = tl.where(words == small_words - 1, body, tl.zeros([WORDS], tl.int64))
    for i in range(large_words - 1):
        top = (tl.load(lwe + i) + HALF) >> (64 - BASE_LOG * LEVELS)
        for level in tl.static_range(LEVELS):
            row = tl.load(key + (i * LEVELS + level) * small_words + words, mask=exists, other=0)
            total -= ((top >> (BASE_LOG * level)) & MASK) * row
    tl.store(outputs + tl.load(output_indices + item) * small_words + words, total, mask=exists)


def keyswitch(key, batch):
    p = batch.parameters
    base_log, levels = p.keyswitch_base_log, p.keyswitch_levels
    arrays = key, batch.inputs, batch.input_indices, batch.outputs, batch.output_indices
    constants = base_log, levels, 1 << (63 - base_log * levels), (1 << base_log) - 1, WORDS
    grid = batch.count, triton.cdiv(p.small_words, WORDS)
    kernel[grid](*arrays, p.large_words, p.small_words, *constants)
