#!/usr/bin/env bash
# Runs everything that needs a GPU, and writes the record of it to a folder under results/.
#
# Usage: scripts/gpu-record.sh [STEP...]
#   The steps are the functions step_* below. By default, all run that need nothing else.
#   BUILD    a folder with built executables; by default this builds build/default
#   RECORD   where the record goes; by default results/<the GPU's name>
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

ensure_build
find_record
fhegpu=$BUILD/fhegpu
companions=compress,decompress,squash,squash-compress

step_tests() { "$BUILD/fhegpu_gpu_tests" | keep_verdicts tests; }

# Runs the rest of its arguments under one tool. read_zeros only keeps the stream busy, and would take
# most of the time. synccheck underestimates how many mbarriers it must track.
under() {
  local options=(--tool "$1" --error-exitcode 1 --kernel-name-exclude kns=read_zeros)
  [[ $1 != synccheck ]] || options+=(--num-cuda-barriers 64)
  compute-sanitizer "${options[@]}" "${@:2}" | summarize
}

# Runs a sample of the fixed-shape kernel's instances under one tool.
sanitize_instances() { under "$1" "$BUILD/fhegpu_gpu_tests" '[sanitizer]'; }

sanitize_with() {
  local verify=(under "$1" "$fhegpu" verify --backend cuda)
  local large_kernels=("${verify[@]}")
  echo "$1"
  # racecheck is too slow for all the calls that verify makes, so these cases make one call each.
  # Three outputs are enough for that call to be judged.
  [[ $1 != racecheck ]] || large_kernels=(under racecheck "$fhegpu" bench --profile --backend cuda)
  "${large_kernels[@]}" --params tests/data/companion_shapes.json --op "$companions" --batch 3
  "${large_kernels[@]}" --params tests/data/companion_shapes.json --only k2-n2048 --op squash --batch 45
  "${verify[@]}" --params tests/data/companions.json --only with-companions --op pbs,circuit --kind many-lut,add \
    --bits 6 --batch 3
  "${verify[@]}" --params tests/data/sanitizer_shapes.json --variant all --batch 3 --op keygen,keyswitch,keybundle,pbs
  "${verify[@]}" --params tests/data/sanitizer_shapes.json --batch 9,41,133,233,529 --op pbs
  "${verify[@]}" --params toy --op keyswitch --batch 700
  "${verify[@]}" --params toy --op keyswitch,rand,rng,bit-reverse --batch 65 --log-size 12
  "${verify[@]}" --op bit-reverse --batch 1 --log-size 3,14 --in-place
  "${verify[@]}" --op bit-reverse --batch 1 --log-size 19 --element-bytes 8
}

step_memcheck() { sanitize_with memcheck | tee "$draft/memcheck.txt"; }
step_racecheck() { sanitize_with racecheck | tee "$draft/racecheck.txt"; }
step_initcheck() { sanitize_with initcheck | tee "$draft/initcheck.txt"; }
step_synccheck() { sanitize_with synccheck | tee "$draft/synccheck.txt"; }

step_instances-sanitizer() {
  local tool
  for tool in memcheck racecheck initcheck synccheck; do
    echo "$tool"
    sanitize_instances "$tool"
  done | tee "$draft/instances-sanitizer.txt"
}

# Many more random configurations than the tests draw by default.
step_instances() { FHEGPU_INSTANCES=0-399 "$BUILD/fhegpu_gpu_tests" '[random]' | keep_verdicts instances; }

step_sanitizer() {
  step_instances-sanitizer
  step_memcheck
  step_racecheck
  step_initcheck
  step_synccheck
}

# Keeps the verdicts of a run under a sanitizer. It fails unless something passed and nothing was
# skipped, since a sanitizer finds no fault in a kernel that did not run.
summarize() {
  local summary
  summary=$(grep -E '^=====|^FAIL|passed( \(|,)' | grep -v COMPUTE-SANITIZER)
  echo "$summary"
  grep -qE '^[1-9][0-9]* passed, 0 failed, 0 skipped|^All tests passed \([1-9]' <<<"$summary"
}

step_verify() { "$fhegpu" verify --backend cuda --variant all | keep_verdicts verify; }

step_thorough() { "$fhegpu" verify --backend cuda --thorough | keep_verdicts thorough; }

# The baseline of the gate: noise.json, and bench.json with each case timed in several processes.
step_baseline() {
  "$fhegpu" gate --accept --backend cuda --commands "noise bench" --record "$draft" --reports "$draft/.reports"
}

# Both sides of each batch at which an H100 changes kernel.
step_sweep() {
  "$fhegpu" bench --backend cuda --no-cpu-baseline --op pbs,keyswitch --json "$draft/sweep.json" \
    --batch 1,4,16,32,33,66,67,72,73,100,132,133,200,240,241,264,265,330,396,460,528,529,660,792,924,1056,1057,2048,4096,8192
}

# Many small batches at once, with as many hardware queues as there can be, and with CUDA's default.
step_streams() {
  local bench=("$fhegpu" bench --backend cuda --no-cpu-baseline --op pbs)
  local sets=(--params 2_2 --params 2_2-mb4)
  CUDA_DEVICE_MAX_CONNECTIONS=32 "${bench[@]}" "${sets[@]}" --batch 32 --streams 16 --label "32 queues" --json "$draft/streams.json"
  CUDA_DEVICE_MAX_CONNECTIONS=8 "${bench[@]}" "${sets[@]}" --batch 32 --streams 16 --label "8 queues" --json "$draft/streams-8-queues.json"
}

# What the same words at every batch size cost.
step_reproducible() {
  local bench=("$fhegpu" bench --backend cuda --no-cpu-baseline --op pbs --params 2_2 --params bool --params 1_1
    --params 2_2-mb3 --params 3_3 --batch "1,1056")
  "${bench[@]}" --label default --json "$draft/not-reproducible.json"
  "${bench[@]}" --reproducible --label reproducible --json "$draft/reproducible.json"
}

# One set of each shape.
step_shapes() {
  local bench=("$fhegpu" bench --backend cuda --no-cpu-baseline)
  "${bench[@]}" --params 1_1 --params 2_2-mb3 --params 2_2-mb2 --params tests/data/k2_1024.json \
    --params 1_1-mb2 --params 1_1-mb3 --params 1_1-mb3-cpu --op pbs --batch 1,32,2112 --json "$draft/shapes.json"
  "${bench[@]}" --params 3_3 --params 3_3-mb4 --params 3_3-mb2 --params 3_3-mb3 --op pbs --batch 1,32,1024 \
    --json "$draft/large-shapes.json"
  "${bench[@]}" --params 1_1 --params 2_2-mb3 --params 2_2-mb2 --params 3_3 --op keyswitch --batch 1024 \
    --json "$draft/shapes-keyswitch.json"
}

# Shapes that are not built in, first as they are planned and then after tuning. A cache of its own
# keeps the user's tuning out of the first run, and this tuning out of the user's cache.
step_sample-shapes() {
  local -x FHEGPU_CACHE_DIR=$draft/.cache
  local sets=(--params tests/data/sample_shapes.json --batch "1,2112")
  local bench=("$fhegpu" bench --backend cuda --no-cpu-baseline --op pbs "${sets[@]}")
  "${bench[@]}" --label untuned --json "$draft/sample-shapes.json"
  "$fhegpu" tune "${sets[@]}"
  "${bench[@]}" --label tuned --json "$draft/sample-shapes-tuned.json"
}

# How near the planner's choice comes to the best that tuning finds, on shapes that are new to it.
step_planner() {
  local -x FHEGPU_CACHE_DIR=$draft/.cache
  local batch
  # Each batch is planned without the tuning of the others.
  for batch in 1 100 2112; do
    "$fhegpu" tune --params tests/data/unseen_shapes.json --batch "$batch" --time-limit 3600 --json "$draft/.fft-$batch.json"
    "$fhegpu" tune --params tests/data/unseen_integer_shapes.json --plan-for sm_89 --batch "$batch" --time-limit 3600 \
      --json "$draft/.integer-$batch.json"
    rm -r "$FHEGPU_CACHE_DIR/tuning"
  done
  scripts/fit_weights.py "$draft"/.{fft,integer}-*.json | tee /dev/stderr | grep -E '^(The planner|It took)' >"$draft/planner.txt"
}

step_shapes-noise() {
  "$fhegpu" noise --backend cuda --params 2_2-hpu --params 1_1 --params 2_2-mb3 --params 2_2-mb2 \
    --params tests/data/k2_1024.json --params 3_3 --params 3_3-mb4 --params 4_4 --json "$draft/shapes-noise.json"
}

step_exact() {
  "$fhegpu" bench --backend cuda --no-cpu-baseline --params 2_2 --params 2_2-mb4 --op pbs --variant exact \
    --batch 1,1056 --json "$draft/exact.json"
}

step_largest() {
  "$fhegpu" bench --backend cuda --no-cpu-baseline --params 4_4-mb3 --op keygen,pbs --batch 1 --json "$draft/largest.json"
}

boolean_sets=(--params tfhelib-128 --params tfhelib-80 --params bool --params bool-2m165)

step_torus-32() {
  "$fhegpu" bench --backend cuda --no-cpu-baseline "${boolean_sets[@]}" --op pbs,keyswitch --batch 1,4224 \
    --json "$draft/torus-32.json"
}

step_torus-32-noise() {
  "$fhegpu" noise --backend cuda "${boolean_sets[@]}" --params bool-ks-pbs --params bool-2m165-ks-pbs \
    --json "$draft/torus-32-noise.json"
}

# Plans for other cards, run on this one.
sm_80=(--backend cuda --op pbs --params 2_2 --params 2_2-mb4 --plan-for sm_80)
sm_89=(--backend cuda --op pbs --params 2_2 --params 2_2-mb4 --params 1_1 --params 1_1-mb2 --params 1_1-mb3
  --params 1_1-mb3-cpu --params 2_2-mb2 --params 2_2-mb3 "${boolean_sets[@]}" --plan-for sm_89)

step_plans() {
  "$fhegpu" bench "${sm_80[@]}" --no-cpu-baseline --batch 1,4224 --json "$draft/sm_80.json"
  "$fhegpu" bench "${sm_89[@]}" --no-cpu-baseline --batch 1,4224 --json "$draft/sm_89.json"
}

step_plans-noise() {
  "$fhegpu" noise "${sm_80[@]}" --json "$draft/sm_80-noise.json"
  "$fhegpu" noise "${sm_89[@]}" --json "$draft/sm_89-noise.json"
}

both=(--backend cuda --params 2_2 --params 2_2-mb4)

step_companions() {
  "$fhegpu" bench "${both[@]}" --no-cpu-baseline --op "$companions" --json "$draft/companions.json"
}

step_companions-noise() {
  "$fhegpu" noise "${both[@]}" --op "$companions,many-lut" --json "$draft/companions-noise.json"
}

step_circuits() {
  "$fhegpu" bench "${both[@]}" --no-cpu-baseline --op circuit --json "$draft/circuits.json"
}

# This step runs only if named, since it needs the Python package to be installed.
step_built-circuits() { python3 integrations/python/examples/time_circuits.py 2_2-mb4 | tee "$draft/built-circuits.md"; }

# This step runs only if named. NETLISTS is a folder with aes_128.txt of the Bristol Fashion circuits.
step_netlists() (
  program=$(realpath "$fhegpu")
  cd "$NETLISTS"
  "$program" bench "${both[@]}" --no-cpu-baseline --circuit aes_128.txt --batch 1 --json "$draft/netlists.json"
)

# The operations whose keys or circuits are too large for a plain verify, on the sets made for them.
step_large-operations() {
  "$fhegpu" verify "${both[@]}" --params 2_2-ks32 --params 2_2-gaussian --params 2_2-mb4-gaussian --params toy \
    --op "$companions" | keep_verdicts companions
  "$fhegpu" verify "${both[@]}" --params 2_2-mb2 --params 2_2-mb3 --params 2_2-ks32 --params 3_3 --params toy \
    --op pbs,circuit --kind many-lut,add,sub,mul,less,equal,select,transfer,rand-range | keep_verdicts circuits
}

step_search() {
  local bits
  for bits in 1 2 3; do
    "$fhegpu" search --backend cuda --message-bits "$bits" --carry-bits "$bits" --out - 2>&1 >/dev/null
  done | tee "$draft/search.txt"
}

step_all-sets() {
  "$fhegpu" verify --backend cuda --params all | keep_verdicts all-sets
}

(($# > 0)) || set -- tests instances sanitizer verify thorough baseline sweep streams reproducible shapes sample-shapes planner shapes-noise exact largest \
  torus-32 torus-32-noise plans plans-noise companions companions-noise circuits search large-operations all-sets
run_steps "$@"
