#!/usr/bin/env bash
# Checks TFHE-rs's CUDA backend, times it beside fhegpu's own kernels, and prints the comparison.
#
# Usage: integrations/tfhe-rs/compare.sh [STEP...]
#   The steps are the functions step_* below. By default, all but verify-companions and sample-shapes run.
#   BUILD             a folder with a built fhegpu; by default this builds build/default
#   PLUGIN            a built libfhegpu_tfhe_rs.so; by default this builds it in build/tfhe-rs
#   TFHE_RS_CHECKOUT  a checkout of TFHE-rs to build it from, in place of the pinned release
#   RECORD            where the results go; by default results/<the GPU's name>
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"

ensure_build
find_record
fhegpu=$BUILD/fhegpu

# Unless PLUGIN names a built plugin, builds it for this machine's GPU.
ensure_plugin() {
  [[ -z ${PLUGIN:-} ]] || return 0
  local folder=$root/build/tfhe-rs
  PATH=$PATH:$root/build/cuda/bin cmake -S "$root/integrations/tfhe-rs" -B "$folder" -G Ninja \
    -DTFHE_RS_CHECKOUT="${TFHE_RS_CHECKOUT:+$(realpath "$TFHE_RS_CHECKOUT")}"
  cmake --build "$folder" --parallel "$(nproc)"
  PLUGIN=$folder/libfhegpu_tfhe_rs.so
}

sets=(--params 2_2 --params 2_2-mb4)
sweep=(--no-cpu-baseline --op "keyswitch,pbs" --batch "1,4,16,32,66,132,264,528,1056,2048,4096,8192")
companions=(--op "compress,decompress,squash,squash-compress")

# Each of these runs a command of fhegpu on both sets, with one side's kernels.
theirs() { "$fhegpu" "$@" --backend "$PLUGIN" "${sets[@]}"; }
ours() { "$fhegpu" "$@" --backend cuda "${sets[@]}"; }

step_verify() {
  {
    theirs verify --op keyswitch,pbs,ks-pbs
    theirs verify --op pbs --kind many-lut
  } | keep_verdicts tfhe-rs-verify
}

# This step is slow, since the squashing keys take gigabytes. The step `companions` also checks each
# case before it times it.
step_verify-companions() { theirs verify "${companions[@]}" | keep_verdicts tfhe-rs-verify-companions; }

step_noise() { theirs noise --op keyswitch,pbs --json "$draft/tfhe-rs-noise.json"; }

step_sweep() { theirs bench "${sweep[@]}" --json "$draft/tfhe-rs-sweep.json"; }

step_companions() { theirs bench --no-cpu-baseline "${companions[@]}" --json "$draft/tfhe-rs-companions.json"; }

# The last of these shapes, with N = 32768, is too large for TFHE-rs.
step_sample-shapes() {
  "$fhegpu" bench --backend "$PLUGIN" --no-cpu-baseline --params "$root/tests/data/sample_shapes.json" --op pbs \
    --batch 1 --cases 1-7 --json "$draft/tfhe-rs-sample-shapes.json"
}

step_our-sweep() { ours bench "${sweep[@]}" --json "$draft/beside-tfhe-rs-sweep.json"; }

step_our-companions() {
  ours bench --no-cpu-baseline "${companions[@]}" --json "$draft/beside-tfhe-rs-companions.json"
}

# Prints the comparison from the record, for each benchmark that both sides have run.
step_table() {
  local benchmark files tables=0
  for benchmark in sweep companions; do
    files=("$RECORD"/{beside-,}"tfhe-rs-$benchmark.json")
    [[ -f ${files[0]} && -f ${files[1]} ]] || continue
    "$fhegpu" report "${files[@]}" --format markdown
    tables=$((tables + 1))
  done
  if ((tables == 0)); then
    echo "$RECORD has no benchmark of both sides; run the steps sweep and our-sweep first" >&2
    exit 2
  fi
}

(($# > 0)) || set -- verify noise sweep our-sweep companions our-companions table
ensure_plugin
run_steps "$@"
