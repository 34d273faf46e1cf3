#!/usr/bin/env bash
# Checks formatting, the direction of includes, scripts, the workflow, and all C, C++ and CUDA.
# It needs version 22 of the clang tools, as older ones cannot parse CUDA 13, and shellcheck, ruff
# and mypy. Without cargo, which fetches TFHE-rs's headers, clang-tidy leaves out that integration.
#
# Usage: scripts/lint.sh [BUILD_DIRECTORY]
set -euo pipefail
cd "$(dirname "$0")/.."
build=${1:-build/default}

# Lists the files whose extension fits a pattern, in the folders that follow or else in fhegpu's own.
sources() {
  local folders=("${@:2}")
  (($# > 1)) || folders=(app examples include kernels tests)
  find "${folders[@]}" -regextype egrep -regex ".*\.($1)" | sort
}

forbid_includes() {
  local pattern=$1
  shift
  if grep -rnE "#include \"($pattern)/" "$@"; then
    echo "lint: $* must not include $pattern" >&2
    return 1
  fi
}

# Takes a top-level folder, and then all of its folders from the lowest layer to the highest.
require_order() {
  local top=$1 folder
  shift
  if ! diff <(printf '%s\n' "$@" | sort) <(find "$top" -mindepth 1 -maxdepth 1 -type d -printf '%f\n' | sort); then
    echo "lint: give each folder of $top its place in the order of scripts/lint.sh" >&2
    return 1
  fi
  while (($# > 1)); do
    folder=$1
    shift
    forbid_includes "$top/($(IFS='|' && echo "$*"))" "$top/$folder"
  done
}

code='c|cpp|hpp|cu|cuh|h'
{ sources "$code" && sources "$code" integrations; } | xargs clang-format-22 --dry-run --Werror
shellcheck .ci/run scripts/*.sh integrations/*/*.sh integrations/*/*/*.sh
ruff check scripts integrations
ruff format --check scripts integrations
mypy --strict scripts integrations/tfhe-rs/drop-in
if command -v actionlint >/dev/null; then
  actionlint .github/workflows/*.yml examples/plugin/workflow.yml
else
  echo "lint: skipped the workflow, since actionlint is not installed" >&2
fi

# Each folder may include only those before it, so no two include each other.
require_order kernels core ptx runtime jit ntt fft api keyswitch drift bootstrap packing squash rand circuit \
  rng bit_reverse setup tfhe_rs
require_order app model io noise reference backends harness checks ops params results vectors search cli

# The reference and the kernels share no code, or one bug could pass in both.
forbid_includes 'app|tests' kernels
forbid_includes 'kernels' app --exclude-dir=backends
forbid_includes 'app/reference' app/backends/{cuda,plugin} app/backends/library_*
forbid_includes 'app|kernels|tests' include examples integrations

# CMake's answer, since the nvcc on the PATH may be a script far from the toolkit.
toolkit=$(sed -n 's|^CUDAToolkit_BIN_DIR:PATH=\(.*\)/bin$|\1|p' "$build/CMakeCache.txt")
if [[ ! -f $toolkit/include/cuda_runtime_api.h ]]; then
  echo "lint: $build was configured without the CUDA Toolkit, whose headers clang-tidy needs" >&2
  exit 1
fi
flags=(-std=c++20 -I. -Iinclude -Iexamples -isystem "$build" -isystem "$toolkit/include" -DSPDLOG_FMT_EXTERNAL
  -DSPDLOG_COMPILED_LIB -DFHEGPU_HAS_CUDA -DFHEGPU_VERSION='""')
cuda_flags=(-x cuda --cuda-host-only -nocudalib --cuda-path="$toolkit" --cuda-gpu-arch=sm_90
  -Wno-unknown-cuda-version -D_CG_CLUSTER_INTRINSICS_AVAILABLE -isystem "$toolkit/include/cccl")

sources 'c|h' | xargs -I{} clang-tidy-22 --quiet {} -- -x c -std=c99 -pedantic-errors -Iinclude -Iexamples
clang-tidy-22 --quiet --config-file=.clang-tidy include/fhegpu/*.hpp -- -x c++ -std=c++20
sources cpp | xargs -P "$(nproc)" -I{} clang-tidy-22 --quiet {} -- "${flags[@]}"
sources cu | xargs -P "$(nproc)" -I{} clang-tidy-22 --quiet {} -- "${flags[@]}" "${cuda_flags[@]}"

if ! command -v cargo >/dev/null; then
  echo "lint: skipped clang-tidy on integrations/tfhe-rs, since cargo is not installed" >&2
  exit 0
fi
# Configuring fetches TFHE-rs and writes the compile commands, which say where its headers are.
nvcc=$(sed -n 's|^CUDAToolkit_NVCC_EXECUTABLE:FILEPATH=||p' "$build/CMakeCache.txt")
cmake -S integrations/tfhe-rs -B "$build/tfhe-rs" -G Ninja --log-level=WARNING \
  -DCUDAToolkit_NVCC_EXECUTABLE="$nvcc" -DTFHE_RS_ARCHITECTURE=90 -DTFHE_RS_DROP_IN=ON
sources cpp integrations | xargs -P "$(nproc)" -I{} clang-tidy-22 --quiet -p "$build/tfhe-rs" {}
sources cu integrations | xargs -I{} clang-tidy-22 --quiet {} -- "${flags[@]}" "${cuda_flags[@]}"
