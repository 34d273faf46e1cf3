#!/usr/bin/env bash
# Installs the releases of TFHE-rs that tests/tfhe_rs/package.json names, from npm, unless they are
# there already. The tests run this themselves, several of them at once.
#
# Usage: scripts/install-node-tfhe.sh FOLDER
set -euo pipefail
source=$(realpath "$(dirname "$0")/../tests/tfhe_rs")
mkdir -p "$1"
cd "$1"
exec 9>lock
flock 9

cmp --silent "$source/package-lock.json" installed.json && exit 0
cp "$source"/package{,-lock}.json .
npm ci --ignore-scripts --no-audit --no-fund --fetch-retries=1 --loglevel=error
cp package-lock.json installed.json
