#!/usr/bin/env bash
# Fuzzes the library's readers of TFHE-rs's files and of netlists with libFuzzer, for SECONDS each,
# under AddressSanitizer and UndefinedBehaviorSanitizer. It needs clang-22, libclang-rt-22-dev and
# libomp-22-dev. The corpora and any failing input stay in build/fuzz.
#
# Usage: scripts/fuzz.sh [SECONDS]
set -euo pipefail
cd "$(dirname "$0")/.."

cmake -S . -B build/fuzz -G Ninja --log-level=WARNING -DFHEGPU_CUDA=OFF \
  -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS='-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
cmake --build build/fuzz --target tfhe_rs_fuzzer netlist_fuzzer
cd build/fuzz
./tfhe_rs_fuzzer -max_total_time="${1:-60}" -use_value_profile=1 corpus
mkdir -p netlists
./netlist_fuzzer -max_total_time="${1:-60}" -use_value_profile=1 netlists ../../tests/data/netlists
