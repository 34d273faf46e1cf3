#!/usr/bin/env bash
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

usage() {
  cat <<EOF
The gate for CI: runs verify, noise and bench, and compares with this device's baseline.
It exits with the code of the first step that fails.

Usage: $0 [--accept] [OPTION...]
  --accept  if every result is right and every time steady, make this run the baseline
  OPTION    for each command that takes it; the backend is cuda unless one is named

Variables:
  COMMANDS          by default "verify noise bench"
  BUILD             a folder with fhegpu; by default the installed one, or a fresh build/default
  RECORD            the baseline's folder; by default results/<the device's name>
  REPORTS           where JSON, JUnit, summary.md and report.html go; by default build/regression
  THRESHOLD         the slowdown that is allowed, in percent; by default 3
  MEMORY_THRESHOLD  the growth in memory that is allowed, in percent; by default any
  RETRIES           how often a slower case is measured again before it fails; by default 15

The default folders are in the checkout, or for an installed copy in the current directory.

Examples:
  $0 --accept
  RECORD=pbs-only $0 --accept --op pbs,ks-pbs --params 2_2
  RECORD=baseline $0 --backend ./libmine.so
EOF
}

refuse() {
  echo "$1" >&2
  exit 2
}

# Whether a command takes an option.
takes_option() {
  case $2 in
    --thorough) [[ $1 == verify ]] ;;
    --warm-cache | --host-to-host | --no-cpu-baseline) [[ $1 == bench ]] ;;
    --kind | --log-size | --element-bytes | --in-place) [[ $1 != noise ]] ;;
  esac
}

# Whether a command has an operation. An unknown name goes to verify and bench, which refuse it.
has_operation() {
  case $2 in
    keyswitch | pbs) ;;
    modulus-switch) [[ $1 == noise ]] ;;
    *) [[ $1 != noise ]] ;;
  esac
}

# Sets `arguments` to the options that apply to a command. Fails if they select none of its cases.
select_arguments() {
  local command=$1 i operation kept=()
  for operation in "${operations[@]}"; do
    if has_operation "$command" "$operation"; then kept+=("$operation"); fi
  done
  ((${#kept[@]} > 0 || ${#operations[@]} == 0)) || return 1
  arguments=()
  ((${#kept[@]} == 0)) || arguments=(--op "${kept[@]}")
  for i in "${!words[@]}"; do
    if ! takes_option "$command" "${option_of_word[i]}"; then
      # A kind or a size with no set and no operation asks only for operations that noise lacks.
      if takes_option verify "${option_of_word[i]}" && takes_option bench "${option_of_word[i]}"; then
        [[ ${#kept[@]} != 0 || " ${option_of_word[*]} " == *" --params "* ]] || return 1
      fi
    # Of the operations of noise, only pbs has variants.
    elif [[ $command != noise || ${option_of_word[i]} != --variant || " ${kept[*]:-pbs} " == *" pbs "* ]]; then
      arguments+=("${words[i]}")
    fi
  done
}

status=0
note_failure() { ((status != 0)) || status=$1; }

# Runs a command with its options, and then with any that follow its name here.
run() {
  local command=$1 code=0
  select_arguments "$command"
  "$fhegpu" "$@" "${arguments[@]}" --json "$REPORTS/$command.json" --junit "$REPORTS/$command.xml" || code=$?
  # Bad usage, an absent backend and an interrupt leave nothing to compare.
  [[ -f $REPORTS/$command.json && $code != 130 ]] || exit "$code"
  note_failure "$code"
}

# Measures again the cases of bench whose times `compare BASELINE OPTION...` doubts, until
# none is left. Another process's load comes and goes, but a real slowdown shows every time.
remeasure() {
  local baseline=$1 remainder=$REPORTS/.remeasure.json retry flagged
  shift
  for ((retry = 1; retry <= RETRIES && status == 0; ++retry)); do
    rm -f "$remainder"
    # The comparison that follows the last measurement reports any error of this one.
    "$fhegpu" compare "$baseline" "$REPORTS/bench.json" --threshold "$THRESHOLD" "$@" \
      --remeasure "$remainder" &>/dev/null || [[ -f $remainder ]] || break
    flagged=$(sed -n 's/^  "unfinished": \([0-9]*\).*/\1/p' "$remainder")
    [[ -n $flagged ]] || break
    echo "== bench again, $retry of at most $RETRIES times, for $flagged of its cases"
    # A host's slow spells last for tens of seconds, so the pauses grow until they outlast one.
    if grep -q '^  "gpu": null' "$remainder"; then sleep $((retry - 1)); fi
    mv "$remainder" "$REPORTS/bench.json"
    run bench --resume
  done
  rm -f "$remainder"
}

# Prints a section of the summary, for `compare BASELINE CURRENT OPTION...` on a command's results.
compare() {
  local command=$1 baseline=$2
  shift 2
  printf '### %s\n\n' "$command"
  if [[ ! -f $baseline ]]; then
    echo "There is no baseline yet. Run regression.sh --accept, and commit what it writes."
    return 2
  fi
  "$fhegpu" compare "$baseline" "$REPORTS/$command.json" --threshold "$THRESHOLD" "$@"
}

accept=false
operations=()
words=()
option_of_word=()
option=
for word in "$@"; do
  [[ $word != --* ]] || option=${word%%=*}
  case $word in
    -h | --help) usage && exit ;;
    --accept) accept=true && continue ;;
  esac
  if [[ $option == --op && $word != --op ]]; then
    IFS=, read -ra named <<<"${word#--op=}"
    operations+=("${named[@]}")
  elif [[ $option != --op ]]; then
    words+=("$word")
    option_of_word+=("$option")
  fi
done
if [[ " ${option_of_word[*]} " != *" --backend "* ]]; then
  words+=(--backend=cuda)
  option_of_word+=(--backend)
fi
[[ " $* " != *" --op "* || ${#operations[@]} != 0 ]] || refuse "--op needs an operation"

home=.
if is_checkout; then home=$root; fi
REPORTS=${REPORTS:-$home/build/regression}
THRESHOLD=${THRESHOLD:-3}
RETRIES=${RETRIES:-15}
[[ $RETRIES =~ ^(0|[1-9][0-9]*)$ ]] || refuse "RETRIES is $RETRIES; expected a whole number"
reports=$(realpath -m "$REPORTS")
if [[ -n ${RECORD:-} && $reports == "$(realpath -m "$RECORD")" ||
  -z ${RECORD:-} && ${reports%/*} == "$(realpath -m "$home/results")" ]]; then
  refuse "REPORTS names a baseline's folder, $REPORTS, so the run would replace that baseline"
fi

read -ra wanted <<<"${COMMANDS:-verify noise bench}"
commands=()
for command in "${wanted[@]}"; do
  [[ $command =~ ^(verify|noise|bench)$ ]] || refuse "COMMANDS has $command; expected verify, noise or bench"
  if select_arguments "$command"; then commands+=("$command"); fi
done
((${#commands[@]} > 0)) || refuse "the options select no case of ${wanted[*]}"

ensure_build
fhegpu=$BUILD/fhegpu
mkdir -p "$REPORTS"
stale=("$REPORTS"/{verify,noise,bench}.{json,xml} "$REPORTS"/compare-{noise,bench}.xml
  "$REPORTS"/{summary.md,report.html})
for file in "${stale[@]}"; do
  for word in "${words[@]}"; do
    [[ ! ${word#--*=} -ef $file ]] || refuse "the run would replace its own input, $file; set REPORTS to another folder"
  done
done
rm -f "${stale[@]}"

results=()
for command in "${commands[@]}"; do
  echo "== $command"
  results+=("$REPORTS/$command.json")
  run "$command"
done

if [[ -z ${RECORD:-} ]]; then
  # The first name in a result file is that of its GPU, or of the CPU if it used no GPU.
  device=$(sed -n '/^   "name": /{s/^[^:]*: "\(.*\)",$/\1/p;q}' "${results[0]}")
  RECORD=$home/results/$(folder_name "$device")
fi

if [[ -f $REPORTS/bench.json ]]; then
  if $accept; then
    remeasure "$REPORTS/bench.json" --require-steady
  else
    remeasure "$RECORD/bench.json"
  fi
fi
"$fhegpu" report "${results[@]}" --format html --out "$REPORTS/report.html" || note_failure $?

baselines=()
for command in "${commands[@]}"; do
  [[ $command != verify ]] || continue
  baselines+=("$REPORTS/$command.json")
  compare "$command" "$RECORD/$command.json" --junit "$REPORTS/compare-$command.xml" \
    ${MEMORY_THRESHOLD:+--memory-threshold "$MEMORY_THRESHOLD"} | tee -a "$REPORTS/summary.md" || {
    code=$?
    $accept || note_failure "$code"
  }
  echo | tee -a "$REPORTS/summary.md"
done
$accept || exit "$status"

if ((status != 0)); then
  echo "Not accepted: a case failed or could not run." >&2
  exit "$status"
fi
if [[ -f $REPORTS/bench.json ]]; then
  steadiness=$(compare bench "$REPORTS/bench.json" --require-steady) || {
    code=$?
    echo "$steadiness" | tee -a "$REPORTS/summary.md"
    ((code != 3)) || echo "Not accepted: the times are too noisy to gate on. Try a quieter machine." >&2
    exit "$code"
  }
fi
add_to_record "${baselines[@]}"
echo "The baseline in $RECORD is now this run."
