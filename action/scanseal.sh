#!/usr/bin/env bash
# Becomes the scanseal command of one mode. So no shell with the key in its environment outlives the start, and the
# signal that cancels a job reaches scanseal itself.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

case $SCANSEAL_MODE in
check)
  need_key
  words=(check --out "$SCANSEAL_EVIDENCE")
  ;;
check-unsigned)
  unset SCANSEAL_KEY
  words=(check --unsigned --out "$SCANSEAL_EVIDENCE")
  ;;
scan)
  need_key
  words=(run --scanner "$SCANSEAL_SCANNER" --out "$SCANSEAL_EVIDENCE")
  ;;
scan-unsigned)
  unset SCANSEAL_KEY
  words=(run --unsigned --scanner "$SCANSEAL_SCANNER" --out "$SCANSEAL_EVIDENCE")
  ;;
sign)
  need_key
  # `check` leaves nothing if no scanner was needed. Given an empty folder, `sign` finds out whether one was.
  [[ -n ${SCANSEAL_SCANNER:-} ]] || mkdir -p "$SCANSEAL_RECEIVED"
  [[ -d $SCANSEAL_RECEIVED ]] || fail "the scan job left nothing to sign; read its log, and run it again"
  words=(sign --work "$SCANSEAL_RECEIVED" --out "$SCANSEAL_EVIDENCE")
  ;;
verify)
  unset SCANSEAL_KEY
  words=(verify "$SCANSEAL_RECEIVED")
  if [[ -z ${SCANSEAL_RESULTS:-} ]] || { [[ ! -d $SCANSEAL_RECEIVED ]] && ! earlier_jobs_succeeded; }; then
    # An empty digest is passed on, so that the refusal points to the job that announced nothing.
    words+=("--expect-receipt=${SCANSEAL_EXPECT//[[:space:]]/}")
  else
    # A job that announced nothing answers with its result, which results.sh checks.
    IFS=, read -ra digests <<<"${SCANSEAL_EXPECT//[[:space:]]/},"
    for digest in "${digests[@]}"; do
      [[ -z $digest ]] || words+=("--expect-receipt=$digest")
    done
  fi
  ;;
log | audit) exec bash "$(dirname "$0")/$SCANSEAL_MODE.sh" ;;
*) unknown_mode ;;
esac

add_change
[[ -z ${SCANSEAL_POLICY:-} ]] || words+=(--policy "$(policy_file)")
url=$(ledger_url)
if [[ -n $url ]]; then
  words+=(--ledger-url "$url")
  # Only the log job may write there.
  [[ $SCANSEAL_MODE == verify ]] || words+=(--no-push)
fi
add_words "the flags" "${SCANSEAL_ARGS:-}"
words+=("$@")

if runs_a_scanner && [[ -n ${SCANSEAL_SHARD:-} ]]; then
  words+=(--shard "$SCANSEAL_SHARD")
fi
if [[ $SCANSEAL_MODE == check* ]]; then
  [[ -z ${SCANSEAL_SCANNER:-} ]] || words+=(--scanner "$SCANSEAL_SCANNER")
  [[ ${SCANSEAL_ALL:-} != true ]] || words+=(--all)
elif [[ $SCANSEAL_MODE == scan* ]]; then
  [[ ${SCANSEAL_COMMAND:-} =~ [^[:space:]] ]] || fail "give the scanner's command"
  words+=(--)
  add_words "the command" "$SCANSEAL_COMMAND"
  cd "$SCANSEAL_WORK/base"
fi
# A scan needs the token only to read earlier scans from the ledger. scanseal keeps it from the scanner.
if [[ $SCANSEAL_MODE != scan* || -n $url ]]; then
  log_in
fi
unset SCANSEAL_LOGIN
exec scanseal "${words[@]}"
