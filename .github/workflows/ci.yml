# The lints and the first tier of tests. The second tier needs data that cannot be published: see .ci/run.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - run: cargo fmt --check
      - run: cargo clippy --locked --all-targets --test outside -- --deny warnings
      - run: cargo test --release

  build-on-macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo run --locked --release -- build report
