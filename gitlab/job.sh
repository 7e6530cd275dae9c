#!/usr/bin/env bash
# Runs the action's scripts with GitLab's variables.
# shellcheck source=gitlab/lib.sh
source "$(dirname "$0")/lib.sh"
action=$(dirname "$0")/../action

# A fork's pipeline has the fork as its project, but the ledger is the target's.
export SCANSEAL_REPOSITORY=${SCANSEAL_TARGET:-${CI_MERGE_REQUEST_PROJECT_PATH:-$CI_PROJECT_PATH}}
export SCANSEAL_SERVER=$CI_SERVER_URL SCANSEAL_RESULTS='' SCANSEAL_VISIBILITY=''
# The pipeline does not say whether another project is private.
[[ -n ${SCANSEAL_TARGET:-} ]] || SCANSEAL_VISIBILITY=${CI_PROJECT_VISIBILITY:-}
check_inputs

case $SCANSEAL_MODE in
setup) ;;
verify)
  read -ra scanners <<<"${SCANSEAL_SCANNERS:-}"
  [[ ${#scanners[@]} -gt 0 ]] || fail "set SCANSEAL_SCANNERS to check, or list the scan jobs' scanners in it"
  digests=
  for scanner in "${scanners[@]}"; do
    scans=$(scans_of "$scanner")
    for scan in $scans; do
      variable=$(digest_variable "$scan")
      [[ ${!variable:-} == "$no_receipt" ]] || digests+=,${!variable:-}
    done
  done
  # Every job finished and needed no scanner, which `verify` will now check for itself.
  [[ -n $digests ]] || SCANSEAL_RESULTS=success
  export SCANSEAL_EXPECT=${digests#,} SCANSEAL_RECEIVED=$PWD/scanseal-evidence
  ;;
log)
  [[ ${SCANSEAL_VERDICT:-} != not-applicable ]] || SCANSEAL_RESULTS=success
  export SCANSEAL_RECEIVED=$PWD/scanseal-evidence
  ;;
audit) export SCANSEAL_RECEIVED=$PWD/scanseal-audit SCANSEAL_EVIDENCE=$PWD/scanseal-audit ;;
*)
  scan=$(own_scan_name)
  export SCANSEAL_RECEIVED=$PWD/scanseal-unsigned/$scan
  export SCANSEAL_EVIDENCE=$PWD/scanseal-evidence/$scan
  [[ $SCANSEAL_MODE != *-unsigned ]] || SCANSEAL_EVIDENCE=$SCANSEAL_RECEIVED
  ;;
esac

SCANSEAL_WORK=$(mktemp -d)
export SCANSEAL_WORK PATH=$SCANSEAL_WORK/bin:$PATH
login=gitlab-ci-token:$CI_JOB_TOKEN
ledger_login=$login
# This token can write, so a job with a scanner does without it, even if the variable was not kept from that job.
if [[ -n ${SCANSEAL_LEDGER_TOKEN:-} ]] && ! runs_a_scanner; then
  ledger_login=scanseal:$SCANSEAL_LEDGER_TOKEN
fi
# Each of these holds a token, which neither the build nor the scanner may inherit.
unset SCANSEAL_LEDGER_TOKEN CI_JOB_TOKEN CI_REPOSITORY_URL CI_REGISTRY_PASSWORD CI_DEPENDENCY_PROXY_PASSWORD

# install.sh takes the set-up job's build only if it has the digest that the job announced.
[[ ! -d scanseal-build ]] || mv scanseal-build "$SCANSEAL_WORK/shared"
env -u SCANSEAL_KEY bash "$action/install.sh"

if [[ $SCANSEAL_MODE == setup ]]; then
  touch "$SCANSEAL_WORK/outputs"
  GITHUB_OUTPUT=$SCANSEAL_WORK/outputs bash "$action/setup/share.sh"
  [[ ! -d $SCANSEAL_WORK/shared ]] || mv "$SCANSEAL_WORK/shared" scanseal-build
  echo "SCANSEAL_SHARED_DIGEST=$(sed -n 's/^digest=//p' "$SCANSEAL_WORK/outputs")" >scanseal.env
  exit 0
fi

SCANSEAL_LOGIN=$login bash "$action/fetch.sh"
export SCANSEAL_LOGIN=$ledger_login
exec bash "$action/scanseal.sh" --dotenv "$PWD/scanseal.env"
