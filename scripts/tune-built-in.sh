#!/usr/bin/env bash
# Makes the built-in tuning rows again, on an H100. Each distinct instance of the fixed-shape kernel
# among them is compiled with the library, so rebuild afterwards.
#
# Usage: scripts/tune-built-in.sh
#   BUILD    a folder with a built fhegpu; by default this builds build/default
#   ROWS     the file to write; by default kernels/bootstrap/tuning_rows.txt
#   SECONDS_EACH  the time limit of each call of `fhegpu tune`; by default 300
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

ensure_build
draft=$(mktemp)
trap 'rm -f "$draft"' EXIT

# Takes a list of sets between spaces, and then further options of `fhegpu tune`.
tune() {
  local set sets=()
  for set in $1; do sets+=(--params "$set"); done
  echo "# Tuned with ${*:2}"
  "$BUILD/fhegpu" tune "${sets[@]}" "${@:2}" --time-limit "${SECONDS_EACH:-300}" | grep -v '^#'
}

# These have one set of each built-in shape: those up to N = 4096, and those up to N = 16384.
multi_bit="2_2-mb3 2_2-mb2 1_1-mb2 1_1-mb3 1_1-mb3-cpu"
small="2_2 2_2-mb4 1_1 tfhelib-128 tfhelib-80 bool bool-2m165 $multi_bit"
large="3_3 3_3-mb4 3_3-mb2 3_3-mb3"

{
  echo "# scripts/tune-built-in.sh wrote this file, and tuning.hpp describes its rows."
  echo "# k, N, levels, grouping factor, word bytes, digit bytes, key parts, batch, ns a step, configuration"
  tune "$small" --batch 1,132,2112
  tune 2_2 --batch 264
  tune "$large" --batch 1,1024
  tune 4_4-mb4 --batch 1,132
  tune "$multi_bit $large" --batch 32
  # Other cards lack the clusters, or the shared memory, that some of the rows above need. A test
  # of the planner fails if a card has no precompiled kernel for a set.
  tune "2_2 2_2-mb4" --plan-for sm_80 --batch 1,2112
  tune 2_2-mb3 --plan-for sm_80 --batch 132,2112
  tune "1_1-mb2 1_1-mb3-cpu tfhelib-128 tfhelib-80 bool-2m165" --plan-for sm_80 --batch 2112
  tune "$multi_bit" --plan-for sm_80 --batch 1
  tune "$small" --plan-for sm_89 --batch 1,2112
  tune "2_2 2_2-mb4" --plan-for sm_75 --batch 2112
  tune toy --batch 4224
  tune toy --plan-for sm_89 --batch 4224
} >"$draft"
cp "$draft" "${ROWS:-kernels/bootstrap/tuning_rows.txt}"
