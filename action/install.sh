#!/usr/bin/env bash
# Builds scanseal from this checkout into SCANSEAL_WORK/bin, unless it is on PATH already.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

if command -v scanseal >/dev/null; then
  exit 0
fi
command -v cargo >/dev/null || fail "neither scanseal nor cargo is on PATH; install one of them first"

# Cargo and rustup take settings from the folder in which they start, so that must not be the workspace.
cd "$(dirname "$0")/.."
cargo install --locked --path cli --root "$SCANSEAL_WORK" --target-dir "$SCANSEAL_WORK/build"
if [[ -n ${GITHUB_PATH:-} ]]; then
  echo "$SCANSEAL_WORK/bin" >>"$GITHUB_PATH"
fi
