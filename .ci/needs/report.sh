#!/bin/sh
# What the report's tests need: a browser with Playwright to drive it, and LaTeX.
set -eu
command -v chromium >/dev/null && command -v pdflatex >/dev/null && command -v pdftotext >/dev/null &&
  kpsewhich booktabs.sty >/dev/null || {
  apt-get update -qq
  apt-get install -qq --no-install-recommends chromium texlive-latex-base texlive-latex-recommended poppler-utils
}
"$RTML_TEST_VENV/bin/python" -m pip install --quiet playwright
