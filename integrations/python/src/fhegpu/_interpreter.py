"""Prints this interpreter's path and then its shared library's, for the executable to load it."""

import os
import sys

from find_libpython import find_libpython

if __name__ == "__main__":
    library = find_libpython()
    if library is None:
        sys.exit(f"{sys.executable} has no shared library; Debian's is in the package python3-dev")
    sys.stdout.flush()
    sys.stdout.buffer.write(os.fsencode(f"{sys.executable}\n{library}\n"))
