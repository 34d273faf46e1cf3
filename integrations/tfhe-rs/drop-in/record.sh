#!/usr/bin/env bash
# Builds one TFHE-rs program with and without the drop-in, and records how both run on this GPU.
#
# Usage: integrations/tfhe-rs/drop-in/record.sh [STEP...]
#   The steps are the functions step_* below. By default, all run.
#   PROGRAMS  where the two build steps work and leave their programs, which the other steps run; by
#             default fhegpu-drop-in in the user's cache folder. Keep it outside the checkout, since
#             it gets a copy of TFHE-rs.
#   RECORD    where the results go; by default results/<the GPU's name>
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../../scripts/common.sh"

here=$root/integrations/tfhe-rs/drop-in
PROGRAMS=$(realpath -m "${PROGRAMS:-${XDG_CACHE_HOME:-$HOME/.cache}/fhegpu-drop-in}")
sides=(tfhe-rs drop-in)
sets=(2_2 2_2-mb4)

# Adds the drop-in's three lines to the manifest in a folder.
add_drop_in() {
  cat >>"$1/Cargo.toml" <<END

[dependencies.fhegpu-tfhe-rs]
path = "$here"

[patch.crates-io]
tfhe-cuda-backend = { path = "$here/cuda-backend" }
END
}

# Runs cargo in a folder of PROGRAMS. All builds share their dependencies.
cargo_in() { (cd "$PROGRAMS/$1" && CARGO_TARGET_DIR=$PROGRAMS/target cargo "${@:2}"); }

step_build() {
  local side
  for side in "${sides[@]}"; do
    mkdir -p "$PROGRAMS/$side-source"
    cp -r "$here"/benchmark/{Cargo.toml,Cargo.lock,src} "$PROGRAMS/$side-source"
    [[ $side == tfhe-rs ]] || add_drop_in "$PROGRAMS/$side-source"
    cargo_in "$side-source" build --release
    cp "$PROGRAMS/target/release/benchmark" "$PROGRAMS/$side"
  done
}

# TFHE-rs's tests lie inside its crate, so they are built in a copy of that.
step_build-tests() {
  local manifest copy=$PROGRAMS/tfhe-source
  manifest=$(cargo metadata --locked --format-version 1 --manifest-path "$here/benchmark/Cargo.toml" |
    jq -r '.packages[] | select(.name == "tfhe") | .manifest_path')
  rm -rf "$copy" "$PROGRAMS/tests.log"
  mkdir -p "$PROGRAMS"
  cp -r "${manifest%/*}" "$copy"
  cp "$here/benchmark/Cargo.lock" "$copy"
  add_drop_in "$copy"
  # Most of its tests never use a GPU. Unmarking those saves most of the time of this build.
  grep -rLZ gpu "$copy/src" | grep -zv '/tfhe-source/src/.*gpu' | xargs -0 sed -i 's/#\[test\]/#[allow(dead_code)]/'
  cp "$(cargo_in tfhe-source test --release --lib --no-run --features integer,gpu,zk-pok \
    --message-format json-render-diagnostics | jq -r '.executable // empty')" "$PROGRAMS/tfhe-tests"
}

# Runs a command of the benchmark on both sides, and writes its rows to a file of the
# record. Each row starts with the side and the number of the GPU's hardware queues.
on_both_sides() {
  local side
  for side in "${sides[@]}"; do
    "$PROGRAMS/$side" "$@" | sed --unbuffered "s/^/$side,${CUDA_DEVICE_MAX_CONNECTIONS:-8},/"
  done | tee -a "$draft/drop-in-$1.csv"
}

step_latency() {
  local set
  for set in "${sets[@]}"; do on_both_sides latency "$set"; done
}

# The keys of the step `storage` take 3 GB. Most of the time to make them is on one core.
step_keys() { printf '%s\n' "${sets[@]}" | xargs -P 0 -I{} "$PROGRAMS/tfhe-rs" keys {} "$PROGRAMS/{}.keys"; }

step_storage() {
  local set
  for set in "${sets[@]}"; do on_both_sides storage "$set" "$PROGRAMS/$set.keys"; done
}

step_throughput() {
  local queues set
  for queues in 32 8; do
    for set in "${sets[@]}"; do CUDA_DEVICE_MAX_CONNECTIONS=$queues on_both_sides throughput "$set" 8 16 32; done
  done
}

step_promises() {
  local set
  for set in "${sets[@]}"; do
    FHEGPU_TFHE_RS_REPORT=1 "$PROGRAMS/drop-in" promises "$set" 2>&1
  done | tee "$draft/drop-in-promises.txt"
}

# Prints the GPU tests of TFHE-rs that the record runs.
chosen_tests() {
  local left_out=(
    'long_run|noise_check|test::noise_distribution|pbs128_packing' # soaks and statistics, which take hours
    'multi_device'                                                 # several GPUs
    'xof_key_set'                                                  # the making of keys
    'aes.*_inputs_'                                                # AES on more than one block
    'unchecked'                                                    # the twins of the checked operations
    'message_3_carry_3|pbs_decrypt.*_3_3_'                         # sets whose keys take a minute each
  )
  local kept_anyway='unchecked_(div_rem|scalar_div_rem|contains_slice).*_2_carry_2|signed_unchecked_scalar_mul|gpu_integer_add_'
  "$PROGRAMS/tfhe-tests" --list | sed -n 's/: test$//p' |
    awk -v out="$(IFS='|' && echo "${left_out[*]}")" -v kept="$kept_anyway" '/gpu/ && ($0 !~ out || $0 ~ kept)'
}

# The tests take over ten minutes on 16 cores, since each makes its own keys. A run that was
# stopped goes on after the tests in PROGRAMS/tests.log. Only the tests that compare with TFHE-rs's
# own stored words may fail.
step_tests() (
  log=$PROGRAMS/tests.log
  verdicts() { grep -E '^test .* \.\.\. (ok|FAILED)$' "$log" | sort; }
  remaining_tests() { chosen_tests | grep -vxFf <(verdicts | cut -d ' ' -f 2); }
  touch "$log"
  mapfile -t tests < <(remaining_tests)
  # The tests keep keys in ../keys. When many run at once, rayon's threads overflow a usual stack.
  mkdir -p "$PROGRAMS/tfhe-source"
  cd "$PROGRAMS/tfhe-source"
  export RUST_MIN_STACK=$((512 << 20)) FHEGPU_TFHE_RS_REPORT=1
  ((${#tests[@]} == 0)) || "$PROGRAMS/tfhe-tests" --exact "${tests[@]}" 2>&1 | tee -a "$log" || true
  verdicts >"$draft/drop-in-tests.txt"
  [[ -z $(remaining_tests) ]] && ! verdicts | grep 'FAILED$' | grep -v _golden
)

step_table() { "$here/table.py" "$RECORD"; }

(($# > 0)) || set -- build latency keys storage throughput promises table build-tests tests
if [[ -z ${RECORD:-} && " $* " =~ \ (latency|storage|throughput|promises|table|tests)\  ]]; then
  RECORD=$root/results/$(folder_name "$(nvidia-smi --id=0 --query-gpu=name --format=csv,noheader)")
fi
run_steps "$@"
