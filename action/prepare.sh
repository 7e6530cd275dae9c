#!/usr/bin/env bash
# Checks the action's inputs before any time is spent, and names the folder and the artifacts for its other steps.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

# A re-run must not reuse a name: of two artifacts with one name, only the newer can be downloaded.
case $SCANSEAL_MODE in
check | scan | sign) name=scanseal-$(own_scan_name)-$GITHUB_RUN_ATTEMPT ;;
check-unsigned | scan-unsigned) name=unsigned-$(own_scan_name)-$GITHUB_RUN_ATTEMPT ;;
audit) name=scanseal-audit ;;
log | verify) name= ;;
*) unknown_mode ;;
esac
check_inputs

# No evidence could make this a pass, and the run that replaces a cancelled one waits for this job.
if [[ $SCANSEAL_MODE == verify && ${SCANSEAL_RESULTS:-} =~ cancelled|skipped ]]; then
  refuse_the_check "a job that this one needs was ${BASH_REMATCH[0]}. If no newer run has replaced this one, read the \
earlier jobs' logs and re-run them"
fi

# A job that died leaves a gap in the list. With no id at all, download-artifact would take every artifact of the run.
[[ $SCANSEAL_ARTIFACT_IDS =~ ^[0-9,[:space:]]*$ ]] || fail "artifact-ids must be numbers with commas between them"
ids=$(tr -cs '0-9' ',' <<<"$SCANSEAL_ARTIFACT_IDS" | sed 's/^,//; s/,$//')

# These take the signed evidence of every job and attempt of the run.
pattern=
if [[ -z $ids && ($SCANSEAL_MODE == log || ($SCANSEAL_MODE == verify && -n ${SCANSEAL_RESULTS:-})) ]]; then
  pattern='scanseal-*'
fi

work=$(mktemp -d "$RUNNER_TEMP/scanseal-XXXXXX")
printf '%s\n' "work=$work" "artifact-name=$name" "artifact-ids=$ids" "artifact-pattern=$pattern" >>"$GITHUB_OUTPUT"
