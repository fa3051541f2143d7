#!/usr/bin/env bash
# What building LightGBM and linting the scripts need.
set -euo pipefail

apt-get update -qq
apt-get install -y -qq --no-install-recommends libclang-dev g++ make shellcheck >/dev/null
"$RTML_TEST_VENV/bin/pip" install --quiet 'cmake>=3.28' ruff mypy
