#!/usr/bin/env bash
# Makes the README's pictures from the examples' figures. Needs rsvg-convert and pngquant.
# Usage: paper-repro/gallery.sh [the folder that holds each example's output folder]
set -euo pipefail
here=$(dirname "$0")
from=${1:-$here/../target/paper-repro}
mkdir -p "$here/gallery"

picture() {
    rsvg-convert --background-color white "$from/$1.svg" | pngquant --nofs --strip 48 - >"$here/gallery/$2.png"
}

picture talk_penguins/penguins penguins
picture talk_penguins/reliability-talk penguins-talk
picture talk_penguins/reliability-naive-bayes penguins-naive-bayes
picture neurips_estimates/figure-1 neurips-estimates
picture neurips_tests/figure-2 neurips-tests
picture neurips_tests/fixed-predictions fixed-predictions
picture neurips_grids/estimates-ECE_uniform-a0.1-uniform neurips-grid
picture neurips_cifar10/figure-83 cifar10
picture neurips_timings/figure-85 timings
picture iclr_ols/figures-1-4-5 ols
picture iclr_estimators/figure-7 iclr-estimators
picture iclr_tests/figures-2-11 iclr-tests
picture iclr_friedman/figure-3 friedman
picture aistats_lenses/confidence-data-dependent-M1 lens-confidence
picture aistats_lenses/groups-M2 lens-groups
