#!/usr/bin/env bash
# The gate for CI: builds, runs verify, noise and bench, and compares with this GPU's baseline.
# It exits with the code of the first step that fails.
#
# Usage: scripts/regression.sh [--accept] [OPTION...]
#   --accept   if every result is right, make this run the baseline
#   --thorough for verify
#   OPTION     for every command; the backend is cuda unless one is named
#   COMMANDS   by default "verify noise bench"
#   BUILD      a folder with built executables; by default this builds build/default
#   RECORD     the baseline's folder; by default results/<the GPU's name>
#   REPORTS    where JSON, JUnit, summary.md and report.html go; by default build/regression
#   THRESHOLD  the slowdown that is allowed, in percent; by default 3
# Relative paths start at the project's root.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/common.sh

accept=false
has_backend=false
options=()
verify_options=()
for argument in "$@"; do
  case $argument in
    --accept) accept=true && continue ;;
    --thorough) verify_options+=("$argument") && continue ;;
    --backend | --backend=*) has_backend=true ;;
  esac
  options+=("$argument")
done
$has_backend || options+=(--backend cuda)

ensure_build
find_record
fhegpu=$BUILD/fhegpu
REPORTS=${REPORTS:-build/regression}
if [[ $(realpath -m "$REPORTS") == "$(realpath -m "$RECORD")" ]]; then
  echo "REPORTS and RECORD both name $RECORD, so the run would replace its own baseline" >&2
  exit 2
fi
mkdir -p "$REPORTS"
rm -f "$REPORTS"/{verify,noise,bench}.{json,xml} "$REPORTS"/compare-{noise,bench}.xml \
  "$REPORTS"/{summary.md,report.html}

status=0
note_failure() { ((status != 0)) || status=$1; }

read -ra commands <<<"${COMMANDS:-verify noise bench}"
results=()
for command in "${commands[@]}"; do
  echo "== $command"
  arguments=("${options[@]}")
  [[ $command != verify ]] || arguments+=("${verify_options[@]}")
  results+=("$REPORTS/$command.json")
  "$fhegpu" "$command" "${arguments[@]}" --json "$REPORTS/$command.json" --junit "$REPORTS/$command.xml" || {
    code=$?
    # Bad usage, an absent backend and an interrupt leave nothing to compare.
    [[ -f $REPORTS/$command.json && $code != 130 ]] || exit "$code"
    note_failure "$code"
  }
done
"$fhegpu" report "${results[@]}" --format html --out "$REPORTS/report.html"

compare() {
  printf '### %s\n\n' "$1"
  if [[ ! -f $RECORD/$1.json ]]; then
    echo "There is no baseline yet. Run scripts/regression.sh --accept, and commit what it writes."
    return 2
  fi
  "$fhegpu" compare "$RECORD/$1.json" "$REPORTS/$1.json" --threshold "${THRESHOLD:-3}" \
    --junit "$REPORTS/compare-$1.xml"
}

baselines=()
for command in "${commands[@]}"; do
  [[ $command != verify ]] || continue
  baselines+=("$REPORTS/$command.json")
  compare "$command" | tee -a "$REPORTS/summary.md" || {
    code=$?
    $accept || note_failure "$code"
  }
  echo | tee -a "$REPORTS/summary.md"
done

if $accept && ((status == 0)); then
  add_to_record "${baselines[@]}"
  echo "The baseline in $RECORD is now this run."
elif $accept; then
  echo "Not accepted: a case failed or could not run." >&2
fi
exit "$status"
