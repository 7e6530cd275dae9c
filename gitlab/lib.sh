# shellcheck shell=bash
# shellcheck source=action/lib.sh
source "$(dirname "$0")/../action/lib.sh"

# shellcheck disable=SC2034 # the scripts that source this one use it
no_receipt=none

# All the dotenv reports that a job needs are merged, so each scan's digest has a variable of its own.
digest_variable() {
  printf 'SCANSEAL_RECEIPT_DIGEST_%s' "$(printf %s "$1" | tr '[:lower:]' '[:upper:]' | tr -c '[:alnum:]' _)"
}

# The scans that one word of SCANSEAL_SCANNERS stands for: bandit is one, and bandit/3 is three shards. The word check
# stands for a job that runs all the policy's scanners.
scans_of() {
  local number
  [[ $1 == */* ]] || { echo "$1" && return; }
  [[ ${1#*/} =~ ^[1-9][0-9]*$ ]] || fail "in SCANSEAL_SCANNERS, write a scanner that has shards as NAME/N"
  for ((number = 1; number <= ${1#*/}; number++)); do
    scan_name "${1%%/*}" "$number/${1#*/}"
    echo
  done
}
