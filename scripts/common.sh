# shellcheck shell=bash
# What the scripts that keep a record share.

# The checkout, or share/fhegpu in an installed copy.
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

is_checkout() { [[ -f $root/CMakePresets.json ]]; }

# Unless BUILD names a folder with built executables, sets it to the installed one, or in a checkout
# builds build/default.
ensure_build() {
  [[ -z ${BUILD:-} ]] || return 0
  if ! is_checkout; then
    BUILD=$root/../../bin
    return
  fi
  (
    cd "$root" || exit
    scripts/install-packages.sh
    cmake --preset default
    cmake --build --preset default --parallel "$(nproc)"
  )
  BUILD=$root/build/default
}

# Prints a device's name as the name of a folder.
folder_name() { tr -cs '[:alnum:]\n' '-' <<<"${1,,}"; }

# Sets RECORD to the first GPU's folder under results/, unless it is set.
find_record() {
  [[ -z ${RECORD:-} ]] || return 0
  local gpu
  gpu=$("$BUILD/fhegpu" devices | sed -n 's/^0: //p')
  if [[ -z $gpu ]]; then
    "$BUILD/fhegpu" devices >&2
    exit 4
  fi
  RECORD=$root/results/$(folder_name "$gpu")
}

# Copies files into the record, so that none is ever there in part.
add_to_record() {
  local file draft
  mkdir -p "$RECORD"
  for file in "$@"; do
    draft=$(mktemp --dry-run "$RECORD/.draft-XXXXXXXX")
    cp "$file" "$draft"
    mv "$draft" "$RECORD/${file##*/}"
  done
}

# Passes a check's log through, and keeps only its verdicts, in the record's file NAME.txt.
keep_verdicts() {
  local log
  log=$(mktemp -p "$draft" .log-XXXXXXXX)
  tee "$log"
  grep -E '^(All tests passed|[0-9]+ passed,)' "$log" >>"$draft/$1.txt"
}

# Runs the calling script's function step_NAME for each NAME given. A step writes its files to the
# folder $draft. They enter the record only if it succeeds, so a failure leaves the last good record
# as it was.
run_steps() {
  local step files
  for step in "$@"; do
    if ! declare -F "step_$step" >/dev/null; then
      echo "unknown step $step; see the functions of $0" >&2
      exit 2
    fi
  done
  draft=$(mktemp -d)
  trap 'rm -rf "$draft"' EXIT
  for step in "$@"; do
    echo "== $step"
    "step_$step"
    files=("$draft"/*)
    [[ -e ${files[0]} ]] || continue
    add_to_record "${files[@]}"
    rm "${files[@]}"
  done
}
