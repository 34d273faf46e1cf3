# shellcheck shell=bash
# What the scripts that use a GPU share. They source it from the project's root.

# Builds build/default, unless BUILD names a folder with built executables.
ensure_build() {
  [[ -z ${BUILD:-} ]] || return 0
  scripts/install-packages.sh
  cmake --preset default
  cmake --build --preset default --parallel "$(nproc)"
  BUILD=build/default
}

# Sets RECORD to the first GPU's folder under results/, unless it is set.
find_record() {
  [[ -z ${RECORD:-} ]] || return 0
  local gpu
  gpu=$("$BUILD/fhegpu" devices | sed -n 's/^0: //p')
  if [[ -z $gpu ]]; then
    "$BUILD/fhegpu" devices >&2
    exit 4
  fi
  RECORD=results/$(tr -cs '[:alnum:]\n' '-' <<<"${gpu,,}")
}

# Copies files into the record, so that none is ever there in part.
add_to_record() {
  local file
  mkdir -p "$RECORD"
  for file in "$@"; do
    cp "$file" "$RECORD/.draft"
    mv "$RECORD/.draft" "$RECORD/${file##*/}"
  done
}
