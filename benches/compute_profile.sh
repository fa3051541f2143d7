#!/usr/bin/env bash
# Measures Track A's first window at full size, and prints pipelines/compute_profile.csv. Needs GNU time.
#
#   benches/compute_profile.sh target/release/rtml-make > profile.csv && mv profile.csv pipelines/compute_profile.csv
set -euo pipefail

binary=$(realpath "$1")
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
"$binary" init "$project" >&2
cd "$project"

build=("$binary" -f pipelines/track_a.yaml --profile production -j 1 build
  --set params.crsp=stage:market.files/crsp/monthly.csv.gz --set params.bridge=null
  --set sample.common_only=false --set sample.exclude_financials=false --set panel.min_price=0
  --set panel.last_year=2014)

# Builds stages, and prints the CPU seconds and the peak megabytes that it took.
measure() {
  /usr/bin/time -o time.txt -f '%U %S %M' "${build[@]}" "$@" >&2
  awk '{ printf "%.0f %.0f\n", $1 + $2, $3 * 1024 / 1e6 }' time.txt
}

"${build[@]}" market >&2
preparing=$(measure ranks targets)
fitting=$(measure forecast)
read -r preparing_seconds preparing_peak <<<"$preparing"
read -r window_seconds window_peak <<<"$fitting"

# A window's time follows its training years, which run from 12 to 22 over the 11 windows.
sweep_seconds=$((window_seconds * (12 + 22) * 11 / 2 / 12))
cpu=$(sed -n 's/^model name[^:]*: //p' /proc/cpuinfo | head -n 1 | tr -d ,)

cat <<CSV
quantity,value,unit
Firm-years read,$("$binary" show priced.firm_years),rows
Signals ranked,$("$binary" show ranks.features | awk -F, 'NR == 1 { print NF - 2 }'),columns
Reading and ranking,$preparing_seconds,CPU seconds on one core of $cpu
First window: 15 grid points and the refit,$window_seconds,CPU seconds
All 11 windows (estimated from the first),$sweep_seconds,CPU seconds
Peak resident memory through the first window,$((preparing_peak > window_peak ? preparing_peak : window_peak)),MB
CSV
