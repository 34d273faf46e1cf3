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
