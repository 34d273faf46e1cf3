#!/usr/bin/env bash
# Where there is no CUDA Toolkit, installs the parts of it that the build needs into build/cuda,
# from conda-forge. It needs micromamba, but neither root nor a GPU. The CMake presets look there
# after the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$PWD/build/cuda

# CMake also looks in /usr/local/cuda, where NVIDIA's installers put the toolkit.
if PATH=$PATH:/usr/local/cuda/bin command -v nvcc >/dev/null; then exit 0; fi
packages=(cuda-version=13.0 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-cccl libcurand-dev
  cuda-nvtx-dev cuda-nvrtc-dev cuda-cuobjdump cuda-nvdisasm)
# This file is written last, so an installation that was interrupted or lacks a package is made again.
if grep -qsxF "${packages[*]}" "$prefix/complete"; then exit 0; fi

if ! command -v micromamba >/dev/null; then
  echo "Found neither nvcc nor micromamba, which would install it. Install one of the two." >&2
  exit 1
fi
echo "Installing CUDA 13.0 in $prefix" >&2
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
  "${packages[@]}"
echo "${packages[*]}" >"$prefix/complete"
