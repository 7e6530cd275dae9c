# shellcheck shell=bash
# What the scripts of the action and of the GitLab template share. They run on macOS's bash 3.2 too.
set -euo pipefail

fail() {
  printf 'scanseal: %s\n' "$1" >&2
  exit 2
}

# The name goes into paths, variables and artifact names.
check_scanner_name() {
  [[ $1 =~ ^[a-z0-9][a-z0-9._+-]*$ ]] || fail "give the scanner's name, in lower case and with no space"
}

# Lets this process's git log in to SCANSEAL_SERVER. The environment keeps the token off the disk and out of `ps`.
log_in() {
  local number=${GIT_CONFIG_COUNT:-0} encoded
  [[ -n ${SCANSEAL_LOGIN#*:} ]] || return 0
  encoded=$(printf %s "$SCANSEAL_LOGIN" | base64 | tr -d '\n')
  export "GIT_CONFIG_KEY_$number=http.$SCANSEAL_SERVER/.extraHeader"
  export "GIT_CONFIG_VALUE_$number=Authorization: Basic $encoded"
  export GIT_CONFIG_COUNT=$((number + 1))
}
