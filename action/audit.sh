#!/usr/bin/env bash
# Audits the branch against the shared ledger. It leaves the page, the JSON and a checkpoint in SCANSEAL_EVIDENCE, and
# finds the last audit's checkpoint in SCANSEAL_RECEIVED. A public repository gets only the checkpoint and the totals.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"
unset SCANSEAL_KEY

in_clone() { git --git-dir "$SCANSEAL_WORK/repo.git" "$@"; }

saved=$SCANSEAL_RECEIVED/checkpoint
mirror=$SCANSEAL_WORK/mirror.redb
against=(--ledger "$mirror")
mkdir -p "$SCANSEAL_EVIDENCE"
if [[ -f $saved ]]; then
  against+=(--checkpoint "$saved")
  # It is handed on until a ledger extends it. Otherwise the audit after a rollback would be the only one to fail.
  [[ $saved -ef $SCANSEAL_EVIDENCE/checkpoint ]] || cp "$saved" "$SCANSEAL_EVIDENCE"
fi

url=$(ledger_url)
[[ -n $url ]] || fail "name the ledger to audit against: own, own-public or a URL"
branch=$(in_clone symbolic-ref HEAD)
branch=${branch#refs/heads/}
words=(audit --repo "$SCANSEAL_WORK/repo.git" --repository "$SCANSEAL_REPOSITORY" --branch "$branch" "${against[@]}")
[[ -z ${SCANSEAL_POLICY:-} ]] || words+=(--policy "$(policy_file)")
add_words "the flags" "${SCANSEAL_ARGS:-}"

# Nothing up to the commit that brought the policy could have been scanned.
adoption=$(in_clone rev-list --first-parent "refs/heads/$branch" -- .scanseal/policy.toml | tail -n 1)
if [[ -n $adoption && ${SCANSEAL_ARGS:-} != *--since* ]]; then
  if [[ ! -f $saved && $adoption == "$(in_clone rev-parse "refs/heads/$branch")" ]]; then
    echo "Nothing has landed since the policy, so there is nothing to audit yet."
    exit 0
  fi
  words+=(--since "$adoption")
fi

log_in
trust=(--policy "$(policy_file)" --repository "$SCANSEAL_REPOSITORY")
status=0
scanseal ledger pull "$url" --ledger "$mirror" "${trust[@]}" 2>"$SCANSEAL_WORK/errors" || status=$?
if grep -q 'there is no log at' "$SCANSEAL_WORK/errors"; then
  [[ ! -f $saved ]] || refuse "the last audit saw a ledger at $url, and now there is none. If it was deleted, restore \
it from a backup; if it has moved, correct SCANSEAL_LEDGER; if it is on a share, mount that"
  refuse "commits have landed on $branch, but no scan has been logged yet at $url, so none can be graded. The first \
scanned pull request starts the ledger. If there has been one, read the log of its job scanseal-log, \
and check that this job sees the same ledger"
fi
cat "$SCANSEAL_WORK/errors" >&2
[[ $status == 0 ]] || exit "$status"

# Anyone can read a public repository's artifacts and job logs, and the results hold the findings of every merge.
results=$SCANSEAL_EVIDENCE
if is_public && [[ $SCANSEAL_LEDGER != own-public ]]; then
  results=$SCANSEAL_WORK
fi

# Exit code 3 is an audit that did not pass, whose results are needed most. The JSON also tells of a bad ledger.
scanseal "${words[@]}" --format json >"$results/audit.json" || [[ $? == 3 ]]
scanseal ledger check "${against[@]}" "${trust[@]}"
if [[ $results == "$SCANSEAL_EVIDENCE" ]]; then
  scanseal "${words[@]}" --format html >"$results/audit.html" || [[ $? == 3 ]]
  scanseal "${words[@]}" || status=$?
else
  # The totals end at the first empty line.
  scanseal "${words[@]}" | sed '/^$/,$d' || status=$?
  echo "This repository is public, so the page and the details are not kept. To see them, run \`scanseal ledger pull\`" \
    "and \`scanseal audit\` on your own machine."
fi
scanseal ledger checkpoint --ledger "$mirror" >"$SCANSEAL_WORK/checkpoint"
mv "$SCANSEAL_WORK/checkpoint" "$SCANSEAL_EVIDENCE"
exit "$status"
