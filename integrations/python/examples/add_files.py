"""Adds two unsigned integers in TFHE-rs's files, and writes a sum that TFHE-rs decrypts.

python add_files.py server_key.bin a.bin b.bin sum.bin
"""

import sys
from pathlib import Path

import numpy as np

import fhegpu
from fhegpu import tfhe_rs


def main(key_file: Path, a_file: Path, b_file: Path, sum_file: Path) -> None:
    try:
        context = fhegpu.Context.gpu()
    except fhegpu.Unsupported:
        context = fhegpu.Context.host()
    server_key = tfhe_rs.ServerKey(key_file)
    parameters = server_key.parameters
    ksk = server_key.import_key(context, fhegpu.KeyKind.KEYSWITCH)
    bsk = server_key.import_key(context, fhegpu.KeyKind.BOOTSTRAP)

    a, b = (tfhe_rs.read_integer(parameters, file.read_bytes()) for file in (a_file, b_file))
    bits = len(a.words) * (parameters.message_modulus.bit_length() - 1)
    plan = fhegpu.CircuitPlan(context, parameters, 1, fhegpu.CircuitKind.ADD, bits)
    inputs, outputs = context.upload(np.stack([a.words, b.words])), plan.empty_outputs()
    plan.run(ksk, bsk, inputs, outputs)

    total = tfhe_rs.Integer(context.download(outputs)[0], a.type, a.tag)
    sum_file.write_bytes(tfhe_rs.write_integer(parameters, total))


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
