#!/usr/bin/env bash
# What loading a saved model in Python, and the scikit-learn example, need.
set -euo pipefail

apt-get install -y -qq --no-install-recommends libgomp1 >/dev/null
"$RTML_TEST_VENV/bin/pip" install --quiet lightgbm==4.7.0 pandas scikit-learn
