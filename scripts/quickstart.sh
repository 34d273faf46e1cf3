#!/usr/bin/env bash
# Installs what is missing, builds fhegpu, and verifies and times its kernels.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh
cmake --preset default
cmake --build --preset default --target fhegpu
build/default/fhegpu verify
build/default/fhegpu bench
