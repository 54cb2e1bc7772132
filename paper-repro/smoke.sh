#!/usr/bin/env bash
# Runs every example that needs no outside data, at a small size. Fails if a comparison does.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --quiet --examples
built=${CARGO_TARGET_DIR:-target}/debug/examples
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

smoke() {
    local name=$1 replicates=$2 start=$SECONDS
    if ! "$built/$name" --out "$out/$name" --replicates "$replicates" >"$out/log" 2>&1; then
        cat "$out/log"
        exit 1
    fi
    local figures=("$out/$name"/*.svg)
    if [[ ! -s ${figures[0]} ]]; then
        echo "$name drew no figure"
        exit 1
    fi
    echo "$name: ${#figures[@]} figures in $((SECONDS - start)) s"
}

smoke talk_penguins 2000
smoke neurips_estimates 300
smoke neurips_tests 200
smoke neurips_grids 4
smoke neurips_timings 4
smoke iclr_ols 200
smoke iclr_estimators 50
smoke iclr_tests 20
smoke iclr_friedman 4
smoke aistats_lenses 4
