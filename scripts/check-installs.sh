#!/usr/bin/env bash
# Installs the committed project in three ways, and has each binary build the report in an empty folder.
# Needs git, and Python with venv. All three share the target folder, so dependencies compile once.
set -euo pipefail
cd "$(dirname "$0")/.."

export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

try() {
    mkdir "$scratch/study-$1"
    (cd "$scratch/study-$1" && "$scratch/$1/bin/rtml-make" init && "$scratch/$1/bin/rtml-make" build report 2>&1 | tail -n 1)
    grep -qi simulated "$scratch/study-$1/artifacts/report/report.html"
    echo "installed from $1: the report builds"
    # Or cargo could take this build for the next one's, and that source would go untried.
    cargo clean --quiet --release --package rtml-make
}

python3 -m venv "$scratch/wheel"
"$scratch/wheel/bin/pip" install --quiet maturin
"$scratch/wheel/bin/maturin" build --quiet --release --out "$scratch/wheels"
"$scratch/wheel/bin/pip" install --quiet --no-index "$scratch"/wheels/*.whl
try wheel

cargo install --quiet --locked --git "file://$PWD" --rev "$(git rev-parse HEAD)" --root "$scratch/git" rtml-make
try git

cargo package --quiet --locked --no-verify
tar -xzf "$CARGO_TARGET_DIR"/package/rtml-make-*.crate -C "$scratch"
cargo install --quiet --locked --path "$scratch"/rtml-make-*/ --root "$scratch/package"
try package
