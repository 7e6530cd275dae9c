#!/usr/bin/env bash
# Checks the action's inputs before any time is spent, and names the folder and the artifacts for its other steps.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

# A re-run must not reuse a name: of two artifacts with one name, only the newer can be downloaded.
case $SCANSEAL_MODE in
scan | sign) name=scanseal-$SCANSEAL_SCANNER-$GITHUB_RUN_ATTEMPT ;;
scan-unsigned) name=unsigned-$SCANSEAL_SCANNER-$GITHUB_RUN_ATTEMPT ;;
verify) name= ;;
*) fail "the mode must be scan, scan-unsigned, sign or verify" ;;
esac
[[ -z $name ]] || check_scanner_name "$SCANSEAL_SCANNER"

# A job that died leaves a gap in the list. With no id at all, download-artifact would take every artifact of the run.
[[ $SCANSEAL_ARTIFACT_IDS =~ ^[0-9,[:space:]]*$ ]] || fail "artifact-ids must be numbers with commas between them"
ids=$(tr -cs '0-9' ',' <<<"$SCANSEAL_ARTIFACT_IDS" | sed 's/^,//; s/,$//')

work=$(mktemp -d "$RUNNER_TEMP/scanseal-XXXXXX")
printf '%s\n' "work=$work" "artifact-name=$name" "artifact-ids=$ids" >>"$GITHUB_OUTPUT"
