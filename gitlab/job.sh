#!/usr/bin/env bash
# Runs the action's scripts with GitLab's variables.
# shellcheck source=gitlab/lib.sh
source "$(dirname "$0")/lib.sh"
action=$(dirname "$0")/../action

if [[ $SCANSEAL_MODE == verify ]]; then
  read -ra scanners <<<"${SCANSEAL_SCANNERS:-}"
  [[ ${#scanners[@]} -gt 0 ]] || fail "list the scanners in SCANSEAL_SCANNERS, with spaces between them"
  digests=
  for scanner in "${scanners[@]}"; do
    variable=$(digest_variable "$scanner")
    digests+=,${!variable:-}
  done
  export SCANSEAL_EXPECT=${digests#,} SCANSEAL_RECEIVED=$PWD/scanseal-evidence
else
  check_scanner_name "${SCANSEAL_SCANNER:-}"
  export SCANSEAL_RECEIVED=$PWD/scanseal-unsigned/$SCANSEAL_SCANNER
  export SCANSEAL_EVIDENCE=$PWD/scanseal-evidence/$SCANSEAL_SCANNER
  [[ $SCANSEAL_MODE != scan-unsigned ]] || SCANSEAL_EVIDENCE=$SCANSEAL_RECEIVED
fi

SCANSEAL_WORK=$(mktemp -d)
export SCANSEAL_WORK PATH=$SCANSEAL_WORK/bin:$PATH SCANSEAL_SERVER=$CI_SERVER_URL
login=gitlab-ci-token:$CI_JOB_TOKEN
# Each of these holds the job's token, which neither the build nor the scanner may inherit.
unset CI_JOB_TOKEN CI_REPOSITORY_URL CI_REGISTRY_PASSWORD CI_DEPENDENCY_PROXY_PASSWORD

env -u SCANSEAL_KEY bash "$action/install.sh"

# A fork's pipeline has the fork as its project, but the base must come from the target.
SCANSEAL_REPOSITORY=${CI_MERGE_REQUEST_PROJECT_PATH:-$CI_PROJECT_PATH} \
  SCANSEAL_HEAD=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA} \
  SCANSEAL_BRANCH=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH} \
  SCANSEAL_BEFORE=${CI_COMMIT_BEFORE_SHA:-} \
  SCANSEAL_LOGIN=$login \
  bash "$action/fetch.sh"

export SCANSEAL_LOGIN=$login
exec bash "$action/scanseal.sh" --dotenv "$PWD/scanseal.env"
