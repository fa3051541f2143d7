#!/bin/sh
# What the tests of users' own stages need: uv, a schema validator, and a conda environment with R and renv.
set -eu
"$RTML_TEST_VENV/bin/python" -m pip install --quiet uv check-jsonschema
[ -d "$RTML_TEST_VENV/conda/lib/R/library/renv" ] ||
  micromamba create --quiet --yes --prefix "$RTML_TEST_VENV/conda" --channel conda-forge r-base r-renv
