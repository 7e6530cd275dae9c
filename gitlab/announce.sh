#!/usr/bin/env bash
# Adds the digest of a receipt that was just signed to the dotenv report, under its scanner's name.
# shellcheck source=gitlab/lib.sh
source "$(dirname "$0")/lib.sh"

if [[ $SCANSEAL_MODE =~ ^(scan|sign)$ && -f scanseal.env ]]; then
  digest=$(sed -n 's/^SCANSEAL_RECEIPT_DIGEST=//p' scanseal.env)
  echo "$(digest_variable "$SCANSEAL_SCANNER")=$digest" >>scanseal.env
fi
