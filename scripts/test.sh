#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. Without a GPU, those that need one are
# reported as skipped.
#
# Usage: scripts/test.sh [default|cpu|strict]
set -euo pipefail
cd "$(dirname "$0")/.."
preset=${1:-default}

scripts/install-packages.sh
cmake --preset "$preset"
cmake --build --preset "$preset" --parallel "$(nproc)"
ctest --preset "$preset"
