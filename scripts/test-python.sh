#!/usr/bin/env bash
# Makes the Python package's wheel from a finished build, installs it in a fresh environment, checks
# its types and runs its tests. Those that need a GPU, CuPy, PyTorch or JAX are skipped without them.
#
# Usage: scripts/test-python.sh [BUILD_DIRECTORY]
set -euo pipefail
cd "$(dirname "$0")/.."
FHEGPU_BUILD=$(realpath "${1:-build/default}")
export FHEGPU_BUILD PYTHONDONTWRITEBYTECODE=1 PIP_DISABLE_PIP_VERSION_CHECK=1
environment=$FHEGPU_BUILD/python

python3 -m venv --clear "$environment"
"$environment/bin/pip" wheel --quiet --no-deps --wheel-dir "$environment" integrations/python
"$environment/bin/pip" install --quiet "$(echo "$environment"/fhegpu-*.whl)[dev]"

cd integrations/python
"$environment/bin/mypy" --cache-dir "$environment/mypy" src examples hatch_build.py
"$environment/bin/pytest" --quiet tests
