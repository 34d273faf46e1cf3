"""Runs the bundled executable, so that its Python plugins get this interpreter."""

import os
import signal
import sys

from fhegpu._native import EXECUTABLE


def main() -> None:
    os.environ["FHEGPU_PYTHON"] = sys.executable
    # Python ignores these two, and a program that takes over its process would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(EXECUTABLE, ["fhegpu", *sys.argv[1:]])


if __name__ == "__main__":
    main()
