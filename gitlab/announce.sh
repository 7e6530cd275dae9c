#!/usr/bin/env bash
# Adds the digest of a receipt that was just signed to the dotenv report, under its scanner's name and shard.
# shellcheck source=gitlab/lib.sh
source "$(dirname "$0")/lib.sh"

if [[ $SCANSEAL_MODE =~ ^(check|scan|sign)$ && -f scanseal.env ]]; then
  # Later jobs inherit the report, and a scanner could write to it. So it is made anew, from the two values alone.
  verdict=$(sed -n '1s/^SCANSEAL_VERDICT=\([a-z-]*\)$/\1/p' scanseal.env)
  digest=$(sed -n '2s/^SCANSEAL_RECEIPT_DIGEST=\([a-z0-9:,]*\)$/\1/p' scanseal.env)
  rm -f scanseal.env
  # A verdict with no receipt is of a change that needed no scanner. A job that died has neither.
  announced=${digest:-${verdict:+$no_receipt}}
  scan=$(own_scan_name)
  printf '%s\n' "SCANSEAL_VERDICT=$verdict" "SCANSEAL_RECEIPT_DIGEST=$digest" "$(digest_variable "$scan")=$announced" \
    >scanseal.env
fi
