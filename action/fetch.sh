#!/usr/bin/env bash
# Fetches the head and the live target branch into a new bare repository, so it does not matter what the job has cloned.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

is_commit() { [[ $1 =~ ^[0-9a-f]{40}$ && $1 =~ [1-9a-f] ]]; }
in_clone() { git --git-dir "$SCANSEAL_WORK/repo.git" "$@"; }
fetch() { in_clone -c maintenance.auto=false fetch --quiet --no-tags --no-recurse-submodules origin "$@"; }

branch=${SCANSEAL_BRANCH#refs/heads/}
is_commit "$SCANSEAL_HEAD" || fail "this event names no commit to scan"
git check-ref-format "refs/heads/$branch" || fail "this event names no target branch"

export GIT_TERMINAL_PROMPT=0
log_in
git init --quiet --bare --template= --object-format=sha1 "$SCANSEAL_WORK/repo.git"
in_clone remote add origin "$SCANSEAL_SERVER/$SCANSEAL_REPOSITORY.git"

# A fork's commits are in the target repository too. All history is fetched, since a shallow merge base can be wrong.
fetch "+refs/heads/$branch:refs/remotes/origin/$branch" "$SCANSEAL_HEAD:refs/scanned/head" ||
  fail "could not fetch the head and the target branch; check that both still exist, and that the token may read them"

# After a forced push this commit may be gone. If it is needed, scanseal says so.
if is_commit "$SCANSEAL_BEFORE"; then
  fetch "$SCANSEAL_BEFORE:refs/scanned/before" || true
fi

# This becomes {cwd}, so that rule files and wrapper scripts come from the target branch and never from the change.
mkdir "$SCANSEAL_WORK/base"
if in_clone cat-file -e "refs/remotes/origin/$branch:.scanseal" 2>/dev/null; then
  in_clone --work-tree "$SCANSEAL_WORK/base" restore --source "refs/remotes/origin/$branch" -- .scanseal
fi
