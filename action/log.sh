#!/usr/bin/env bash
# Pushes the scan jobs' receipts to the shared ledger. No scanner runs here, so this job may hold a token that writes.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

url=$(ledger_url)
[[ -n $url ]] || fail "name the ledger to log to: own, own-public or a URL"
if [[ $SCANSEAL_LEDGER == own ]] && is_public; then
  fail "nothing was logged: this repository is public, so anyone could fetch its ledger and read every finding, fixed or \
not. Set SCANSEAL_LEDGER to a private home (git+https://SERVER/OWNER/PRIVATE.git or s3://BUCKET/PREFIX), or to \
own-public to publish them"
fi
need_key

ledger=$SCANSEAL_WORK/ledger.redb
words=(--ledger "$ledger" --policy "$(policy_file)" --repository "$SCANSEAL_REPOSITORY")
add_words "the flags" "${SCANSEAL_ARGS:-}"

# One folder at a time, so that a damaged one cannot keep the findings of the others out of the ledger.
status=0
import_below() { # folder, levels
  local inner
  if [[ -f $1/receipt.sigstore.json ]]; then
    scanseal ledger import "$1" "${words[@]}" || status=$?
  elif [[ $2 -gt 0 && -d $1 && ! -L $1 ]]; then
    for inner in "$1"/*; do
      import_below "$inner" $(($2 - 1))
    done
  fi
}
import_below "$SCANSEAL_RECEIVED" 2

if [[ ${SCANSEAL_DOWNLOAD:-} == failure ]]; then
  echo "scanseal: not all of the evidence could be downloaded, so some may not be logged; run this job again" >&2
  status=2
fi
if [[ ! -f $ledger ]]; then
  if [[ $status == 0 ]] && earlier_jobs_succeeded; then
    echo "No scanner had a file in the change, so there is nothing to log."
    exit 0
  fi
  fail "the scan jobs left no receipt to log, so whatever they found is NOT in the ledger; read their logs"
fi
if [[ ${SCANSEAL_RESULTS:-} == *cancelled* ]]; then
  echo "scanseal: warning: the scan was cancelled. What it had handed over is logged; its log shows if that was all" >&2
fi

log_in
scanseal ledger push "$url" "${words[@]}" ||
  fail "could not push to the ledger; check that this job's token may write to it and has not expired, and run the job again"
exit "$status"
