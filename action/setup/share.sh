#!/usr/bin/env bash
# If install.sh had to compile scanseal, puts the binary into SCANSEAL_WORK/shared and appends the line
# `digest=DIGEST` to the file GITHUB_OUTPUT.
# shellcheck source=action/prebuilt.sh
source "$(dirname "$0")/../prebuilt.sh"

[[ -d $SCANSEAL_WORK/build ]] || exit 0
file=$SCANSEAL_WORK/shared/$(shared_name)
mkdir -p "$SCANSEAL_WORK/shared"
cp "$SCANSEAL_WORK/bin/scanseal" "$file"
digest=$(digest_of_input <"$file")
echo "digest=$digest" >>"$GITHUB_OUTPUT"
