# shellcheck shell=bash
# shellcheck source=action/lib.sh
source "$(dirname "$0")/../action/lib.sh"

# All the dotenv reports that a job needs are merged, so each scanner's digest has a variable of its own.
digest_variable() {
  printf 'SCANSEAL_RECEIPT_DIGEST_%s' "$(printf %s "$1" | tr '[:lower:]' '[:upper:]' | tr -c '[:alnum:]' _)"
}
