#!/usr/bin/env bash
# Usage: scripts/check_architectures.sh LIBRARY
#
# Fails unless the kernels of libfhegpu.so compile for the cards that the default build gives no
# machine code. Their drivers compile the library's PTX, and this does the same with ptxas. To stay
# quick it takes one kernel of each source file for each card, and the architecture's number picks
# which. It needs CUDA 13.0 or later, which knows all of these architectures.
set -euo pipefail

library=$(realpath "$1")
folder=$(mktemp --directory)
trap 'rm -r "$folder"' EXIT
cd "$folder"
cuobjdump --extract-ptx all "$library" >/dev/null
shopt -s nullglob

# Compiles a sample of the PTX for architecture $1 as architecture $2.
compile_sample() {
  local file kernels compiled=0
  for file in *."sm_$1.ptx"; do
    mapfile -t kernels < <(grep --only-matching --perl-regexp '\.entry \K[\w$]+' "$file")
    ((${#kernels[@]} > 0)) || continue
    ptxas --gpu-name "sm_$2" --entry "${kernels[$2 % ${#kernels[@]}]}" --output-file sample.cubin "$file"
    compiled=$((compiled + 1))
  done
  if ((compiled == 0)); then
    echo "$library has no PTX for sm_$1, which sm_$2 needs" >&2
    exit 1
  fi
  echo "sm_$2: compiled $compiled kernels"
}

compile_sample 80 87
for architecture in 100 103 110 120 121; do
  compile_sample 90 "$architecture"
done
