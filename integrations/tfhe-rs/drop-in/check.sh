#!/usr/bin/env bash
# Checks what can be checked of the drop-in without a GPU, and without compiling TFHE-rs's kernels:
# that a program type-checks against it, and that each incomplete or untested build is refused.
#
# Usage: integrations/tfhe-rs/drop-in/check.sh FOLDER
#   FOLDER is where cargo works. It needs nvcc on the PATH.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
folder=$(realpath -m "$1")
# With DOCS_RS=1, no crate compiles CUDA.
export DOCS_RS=1 TFHE_RS_ARCHITECTURE=90

dependency="fhegpu-tfhe-rs = { path = \"$here\" }"
patch="[patch.crates-io]
tfhe-cuda-backend = { path = \"$here/cuda-backend\" }"

# Makes a fresh copy of the benchmark, on a release of tfhe and with more lines in its manifest.
copy_benchmark() {
  mkdir -p "$folder"
  cp -r "$here"/benchmark/{Cargo.toml,Cargo.lock,src} "$folder"
  cd "$folder"
  sed -i "s/\"=[0-9.]*\"/\"=$1\"/" Cargo.toml
  printf '%s\n' "${@:2}" >>Cargo.toml
}

# Fails unless the copy's build fails, with a message that has this text. Further arguments go to cargo.
require_refusal() {
  local message
  if message=$(cargo clippy "${@:2}" 2>&1) || [[ $message != *"$1"* ]]; then
    printf 'Expected a refusal that mentions "%s", but got:\n%s\n' "$1" "$message" >&2
    exit 1
  fi
}

rustfmt --check --edition 2021 "$here"/*.rs "$here"/cuda-backend/*.rs "$here/benchmark/src/main.rs"
copy_benchmark 1.8.2 "$dependency" "$patch"
cargo clippy --quiet --package benchmark --package fhegpu-tfhe-rs --package tfhe-cuda-backend -- --deny warnings

copy_benchmark 1.8.1 "$dependency" "$patch"
require_refusal 'failed to select a version'
copy_benchmark 0.11.3 "$dependency" "$patch"
require_refusal 'a second tfhe-cuda-backend' --package fhegpu-tfhe-rs
copy_benchmark 1.8.2 "$dependency"
require_refusal patched-to-fhegpu
copy_benchmark 1.8.2 "$patch"
require_refusal 'Add fhegpu-tfhe-rs to the [dependencies]'
echo "The drop-in type-checks, and refuses four wrong builds."
