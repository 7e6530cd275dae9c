#!/usr/bin/env bash
# Becomes the scanseal command of one mode, so that no shell with the key in its environment outlives the start.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

# xargs honours quotes and expands nothing. Placeholders are filled in later, so a file's name is never split.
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
    fail "the key is empty; set the secret SCANSEAL_KEY, and use a trigger that gives it to forks and Dependabot"
}

case $SCANSEAL_MODE in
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
  [[ -d $SCANSEAL_RECEIVED ]] || fail "the scan job left nothing to sign; read its log, and run it again"
  words=(sign --work "$SCANSEAL_RECEIVED" --out "$SCANSEAL_EVIDENCE")
  ;;
verify)
  unset SCANSEAL_KEY
  # An empty digest is passed on, to be refused.
  words=(verify "$SCANSEAL_RECEIVED" "--expect-receipt=${SCANSEAL_EXPECT//[[:space:]]/}")
  ;;
*) fail "the mode must be scan, scan-unsigned, sign or verify" ;;
esac

words+=(--repo "$SCANSEAL_WORK/repo.git")
case ${SCANSEAL_POLICY:-} in
'') ;;
/*) words+=(--policy "$SCANSEAL_POLICY") ;;
*) words+=(--policy "$PWD/$SCANSEAL_POLICY") ;;
esac
add_words "the flags" "${SCANSEAL_ARGS:-}"
words+=("$@")

if [[ $SCANSEAL_MODE == scan* ]]; then
  [[ ${SCANSEAL_COMMAND:-} =~ [^[:space:]] ]] || fail "give the scanner's command"
  words+=(--)
  add_words "the command" "$SCANSEAL_COMMAND"
  cd "$SCANSEAL_WORK/base"
else
  # No scanner runs here, so git may have the token, for a shared ledger.
  log_in
fi
unset SCANSEAL_LOGIN
exec scanseal "${words[@]}"
