name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04 # later images have no conda
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # cargo cannot install from a shallow clone
          persist-credentials: false
      - name: Install the oldest Rust that is supported
        run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - name: Install micromamba, with which the checks install their tools
        run: |
          conda create --yes --quiet --prefix "$RUNNER_TEMP/conda" --override-channels --channel conda-forge micromamba
          sudo ln -s "$RUNNER_TEMP/conda/bin/micromamba" /usr/local/bin/micromamba
      - name: Allow user namespaces, in which tests run with no network
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # scanseal reads its context from these variables, and the checks bring their own.
      - run: env -u GITHUB_ACTIONS .ci/run
      - run: PATH=$HOME/.cache/scanseal-tools/bin:$PATH cargo deny --locked check advisories
