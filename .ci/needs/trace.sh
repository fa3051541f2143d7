#!/bin/sh
# What the tests of bundles need: another reader of RO-Crates.
set -eu
"$RTML_TEST_VENV/bin/python" -m pip install --quiet rocrate
