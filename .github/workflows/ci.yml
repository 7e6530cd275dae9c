name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --component clippy,rustfmt && rustup default stable
      - name: Install micromamba, with which the checks install their tools
        run: |
          conda create --yes --quiet --prefix "$RUNNER_TEMP/conda" --override-channels --channel conda-forge micromamba
          sudo ln -s "$RUNNER_TEMP/conda/bin/micromamba" /usr/local/bin/micromamba
      # scanseal reads its context from these variables, and the checks bring their own.
      - run: env -u GITHUB_ACTIONS .ci/run
