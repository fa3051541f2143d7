#!/bin/sh
# The type checker and the linter of the report's script. They go beside the Python tools, which are on the PATH.
set -eu
command -v npm >/dev/null || apt-get install -y -qq --no-install-recommends nodejs npm >/dev/null
npm install --global --prefix "$RTML_TEST_VENV" --silent --no-audit --no-fund typescript@5.9.3 @biomejs/biome@2.6.12
