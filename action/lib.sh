# shellcheck shell=bash
# What the scripts of the action and of the GitLab template share. They run on macOS's bash 3.2 too.
set -euo pipefail

unknown_mode() { fail "the mode must be check, scan, check-unsigned, scan-unsigned, sign, log, verify or audit"; }

runs_a_scanner() { [[ $SCANSEAL_MODE == check* || $SCANSEAL_MODE == scan* ]]; }

fail() {
  printf 'scanseal: %s\n' "$1" >&2
  exit 2
}

refuse() {
  printf 'scanseal: refused, since %s\n' "$1" >&2
  exit 3
}

# A refusal of the required check that is not scanseal's own. The summary may already hold another verdict.
refuse_the_check() {
  echo verdict=refused >>"$GITHUB_OUTPUT"
  printf '\n**This check is refused**, since %s.\n' "$1" >>"${GITHUB_STEP_SUMMARY:-/dev/null}"
  refuse "$1"
}

# The name goes into paths, variables and artifact names.
check_scanner_name() {
  [[ $1 =~ ^[a-z0-9][a-z0-9._+-]*$ ]] || fail "give the scanner's name, in lower case and with no space"
}

# The scanner's name with its shard, if it has one, as in bandit.2-of-3.
scan_name() { # scanner, shard
  check_scanner_name "$1"
  [[ $2 =~ ^([1-9][0-9]*/[1-9][0-9]*)?$ ]] || fail "write the shard as K/N, such as 2/3"
  printf %s "$1${2:+.${2/\//-of-}}"
}

# What this job's evidence is called. That of all the policy's scanners together is called check.
own_scan_name() {
  if [[ $SCANSEAL_MODE == scan* ]]; then
    scan_name "${SCANSEAL_SCANNER:-}" "${SCANSEAL_SHARD:-}"
  else
    scan_name "${SCANSEAL_SCANNER:-check}" "${SCANSEAL_SHARD:-}"
  fi
}

# An input that the mode would ignore is an error, since whoever gave it expects another scan than they would get.
check_inputs() {
  [[ ${SCANSEAL_ALL:-} =~ ^(true|false)?$ ]] || fail "all must be true or false"
  [[ ${SCANSEAL_ALL:-} != true || $SCANSEAL_MODE == check ]] || fail "all is only for the mode check"
  [[ -z ${SCANSEAL_COMMAND:-} || $SCANSEAL_MODE != check* ]] ||
    fail "the mode $SCANSEAL_MODE takes its commands from the policy; put this one there, or use the mode scan"
  [[ -z ${SCANSEAL_TARGET:-} || $SCANSEAL_MODE != audit ]] ||
    fail "the mode audit keeps one checkpoint, and so is only for the job's own repository"
  ledger_url >/dev/null
}

earlier_jobs_succeeded() {
  local results=${SCANSEAL_RESULTS:-}
  [[ ${results//[[:space:]]/} =~ ^success(,success)*$ ]]
}

# Appends to the array `words` what was given in place of the platform's own account of the change.
add_change() {
  words+=(--repo "$SCANSEAL_WORK/repo.git")
  [[ -z ${SCANSEAL_TARGET:-} ]] || words+=("--repository=$SCANSEAL_TARGET")
  [[ -z ${SCANSEAL_PR:-} ]] || words+=("--pr=$SCANSEAL_PR")
  [[ -z ${SCANSEAL_HEAD:-} ]] || words+=("--head=$SCANSEAL_HEAD")
  [[ -z ${SCANSEAL_BASE:-} ]] || words+=("--base=$SCANSEAL_BASE")
}

# The URL that SCANSEAL_LEDGER stands for, or nothing.
ledger_url() {
  case ${SCANSEAL_LEDGER:-} in
  '' | none) ;;
  own | own-public) echo "git+$SCANSEAL_SERVER/$SCANSEAL_REPOSITORY.git" ;;
  *://*) echo "$SCANSEAL_LEDGER" ;;
  *) fail "the ledger must be own, own-public, none or a URL" ;;
  esac
}

# A platform that does not say counts as public.
is_public() { [[ ! ${SCANSEAL_VISIBILITY:-} =~ ^(private|internal)$ ]]; }

# The policy file that was given, or else the target branch's.
policy_file() {
  case ${SCANSEAL_POLICY:-} in
  '') echo "$SCANSEAL_WORK/base/.scanseal/policy.toml" ;;
  /*) echo "$SCANSEAL_POLICY" ;;
  *) echo "$PWD/$SCANSEAL_POLICY" ;;
  esac
}

# Appends to the array `words`. xargs honours quotes and expands nothing. Placeholders are filled in later, so a file's
# name is never split.
add_words() {
  local word
  [[ $2 =~ [^[:space:]] ]] || return 0
  xargs printf '%s\0' <<<"$2" >"$SCANSEAL_WORK/words" || fail "could not split $1 into words; check its quotes"
  while IFS= read -r -d '' word; do
    words+=("$word")
  done <"$SCANSEAL_WORK/words"
}

need_key() {
  [[ -z ${SCANSEAL_KEY:-} ]] || return 0
  unset SCANSEAL_KEY
  [[ ${SCANSEAL_ARGS:-} == *--key* ]] ||
    fail "the key is empty; set the secret SCANSEAL_KEY, and see \"Forks and Dependabot\" in docs/ci.md"
}

# Lets this process's git reach a ledger on SCANSEAL_SERVER. The environment keeps the token off the disk and out of `ps`.
log_in() {
  local number=${GIT_CONFIG_COUNT:-0} encoded
  [[ -n ${SCANSEAL_LOGIN#*:} ]] || return 0
  encoded=$(printf %s "$SCANSEAL_LOGIN" | base64 | tr -d '\n')
  export "GIT_CONFIG_KEY_$number=http.$SCANSEAL_SERVER/.extraHeader"
  export "GIT_CONFIG_VALUE_$number=Authorization: Basic $encoded"
  export GIT_CONFIG_COUNT=$((number + 1))
}
