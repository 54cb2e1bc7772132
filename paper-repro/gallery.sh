#!/usr/bin/env bash
# Makes the README's pictures and the values in its tables from the last run of each example, so that
# both show the same run. Needs rsvg-convert and pngquant.
# Usage: run the commands in the README's headings, then paper-repro/gallery.sh [EXAMPLE...]
set -euo pipefail
cd "$(dirname "$0")"

# Each example's figures, as FIGURE=PICTURE.
declare -A figures=(
    [talk_penguins]="penguins=penguins confidence-talk=penguins-confidence reliability-talk=penguins-talk
        reliability-naive-bayes=penguins-naive-bayes"
    [aistats_lenses]="consistency-bars=consistency-bars confidence-M1=lens-confidence groups-M2=lens-groups"
    [neurips_estimates]="figure-1=neurips-estimates talk-ece=talk-ece talk-skce=talk-skce"
    [neurips_tests]="figure-2=neurips-tests fixed-predictions=fixed-predictions talk-bounds=talk-bounds
        talk-asymptotic=talk-asymptotic"
    [neurips_grids]="estimates-ECE_uniform-a0.1-uniform=neurips-grid
        errors-A_U2_median-a0.1-uniform=neurips-grid-tests"
    [neurips_cifar10]="figure-83=cifar10 figure-84=cifar10-tests"
    [neurips_timings]="figure-85=timings"
    [iclr_ols]="figures-1-4-5=ols"
    [iclr_estimators]="figure-6=iclr-estimators-d1 figure-7=iclr-estimators
        figure-8=iclr-estimators-uncalibrated-d1 figure-9=iclr-estimators-uncalibrated"
    [iclr_tests]="figure-10=iclr-tests-d1 figures-2-11=iclr-tests"
    [iclr_friedman]="figure-3=friedman figure-12=friedman-all"
)

# Prints the README with new values in the example's section. A row names its quantity in a comment.
tables() {
    local example=$1 from=$2
    shopt -s nullglob
    awk -F, -v example="$example" '
        function signed(number) { sub(/\.0$/, "", number); gsub(/-/, "−", number); return number }
        FILENAME != "README.md" { published[$1] = $2; reproduced[$1] = $3; next }
        /^#/ { inside = $0 ~ "--example " example "[ `]" }
        inside && match($0, /<!-- .* -->/) {
            name = substr($0, RSTART + 5, RLENGTH - 9)
            if (!(name in reproduced)) { print example " gave no " name >"/dev/stderr"; exit 1 }
            $0 = substr($0, 1, RSTART + RLENGTH) "| " signed(published[name]) " | " signed(reproduced[name]) " |"
        }
        { print }
    ' "$from"/compariso[n].csv "$from"/not-checke[d].csv "$from"/picture[d].csv README.md
}

(($#)) || set -- "${!figures[@]}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for example; do
    from=../target/paper-repro/$example
    for pair in ${figures[$example]:?is no example}; do
        rsvg-convert --background-color white "$from/${pair%=*}.svg" | pngquant --nofs --strip 64 - >"$work/${pair#*=}.png"
    done
    tables "$example" "$from" >"$work/README.md"
    mv "$work"/*.png gallery
    mv "$work/README.md" .
done
