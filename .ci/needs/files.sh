#!/usr/bin/env bash
# What saving tables as pandas does needs.
set -euo pipefail

"$RTML_TEST_VENV/bin/pip" install --quiet pandas pyarrow openpyxl
