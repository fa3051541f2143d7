#!/bin/sh
# What the report's tests need: a browser with Playwright to drive it, and LaTeX.
set -eu
if ! { command -v chromium && command -v pdflatex && command -v pdftotext && kpsewhich booktabs.sty; } >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends chromium texlive-latex-base texlive-latex-recommended poppler-utils >/dev/null
fi
"$RTML_TEST_VENV/bin/python" -m pip install --quiet playwright
