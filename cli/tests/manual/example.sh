#!/bin/sh
# Prints one example of the manual: `sh example.sh NAME`, in an empty folder, with scanseal on PATH.
# A page asks for it with `<!-- example: NAME -->`, and cli/tests/cli/examples.rs compares the two.
set -eu
project=$(cd "$(dirname "$0")/../../.." && pwd)
recordings=$project/testdata/recordings/strix
name=$1
context='--repository acme/app --pr 7 --run-id 100'

# `acme-lint` is the stand-in scanner of the other tests. Its arguments are its habits.
mkdir bin
printf '#!/bin/sh\nexec sh "%s" name=acme-lint rule=no-eval "$@"\n' "$project/cli/tests/lab/scanner.sh" >bin/acme-lint
printf '#!/bin/sh\nexec sh "%s" "$@"\n' "$project/cli/demo/replay.sh" >bin/replay
chmod +x bin/*
PATH=$PWD/bin:$PATH
scanseal keygen --out keys >/dev/null 2>&1
git init -q -b main app
cd app

# write FILE LINE...
write() {
  mkdir -p "$(dirname "$1")"
  file=$1
  shift
  printf '%s\n' "$@" >"$file"
}

commit() {
  git add -A
  git commit -q --allow-empty -m "${1:-Change}"
}

# base LINE...: commits a policy with these lines on main, and starts the branch `change`.
base() {
  write .scanseal/policy.toml 'version = 1' '[[key]]' 'name = "ci"' "public_key = '''$(cat ../keys/scanseal.pub)'''" "$@"
  write src/old.py 'OLD = 1'
  commit 'Adopt scanseal'
  git tag start
  git checkout -q -b change
}

# lint LINE...: a change to two files, under a policy whose table for acme-lint goes on with these lines.
lint() {
  base '[[scanner]]' 'name = "acme-lint"' 'paths = ["**/*.py"]' "$@"
  write src/login.py 'def login(user):' '    return user.is_active'
  write src/upload.py 'def upload(name):' '    return name'
  commit 'Add login and upload'
}

add_finding() {
  write src/upload.py 'def upload(name):' '    return eval(name)'
  commit 'Evaluate the name'
}

# on_main FILE LINE...: someone else's change lands.
on_main() {
  git checkout -q main
  write "$@"
  commit 'Another change'
  git checkout -q change
}

squash() {
  git checkout -q main
  git merge -q --squash change >/dev/null 2>&1
  commit 'Add login and upload (#7)'
}

# Runs scanseal and drops its output. Any verdict will do, but an error will not.
quietly() {
  status=0
  scanseal "$@" >../log 2>&1 || status=$?
  [ "$status" != 2 ] || { cat ../log >&2 && exit 1; }
}

# scan [FLAG...] -- COMMAND: the evidence goes to ../$out.
out=evidence
scan() {
  # shellcheck disable=SC2086
  quietly run $context --key ../keys/scanseal.key --ledger ../ledger.redb --out "../$out" "$@"
}

# One job scans with no key, and another signs.
# shellcheck disable=SC2086
scan_then_sign() {
  quietly run $context --unsigned --out ../unsigned -- acme-lint
  quietly sign $context --work ../unsigned --key ../keys/scanseal.key --out ../evidence
}

# strix RECORDING LINE...: plays a recording back on the change that it was made for.
strix() {
  recording=$recordings/$1
  shift
  base '[[scanner]]' 'name = "strix"' "$@"
  cp -R "$recordings/pr-source/." .
  commit
  scan -- replay '{instruction}' "$recording"
}

# excerpt [WORD]: keeps the first line that starts with WORD, or the example's name, and the lines indented below it.
# shellcheck disable=SC2120
excerpt() {
  awk -v code="${1:-${name%-note}}" '
    { depth = match($0, /[^ ]/) }
    is_inside && depth <= margin { is_inside = 0 }
    !margin && ($1 == code || $1 == code ":") { is_inside = 1; margin = depth }
    is_inside { print substr($0, margin) }'
}

verify() {
  # shellcheck disable=SC2086
  scanseal verify ../evidence $context "$@" | excerpt
}

audit() {
  scanseal audit --repository acme/app --branch main --since start --ledger ../ledger.redb "$@"
}

# The text of an audit leaves out most notes on a landing, so these come from its JSON.
audit_note() {
  audit --format json | awk -v code="\"$name\"," '
    !margin && $2 == code { is_inside = 1; margin = match($0, /[^ ]/) }
    is_inside && match($0, /[^ ]/) < margin { is_inside = 0 }
    is_inside { print substr($0, margin) }'
}

check_ledger() {
  scanseal ledger check --ledger ../ledger.redb --trusted-key ../keys/scanseal.pub "$@" | excerpt
}

# shellcheck source=cli/tests/manual/reasons.sh
. "$project/cli/tests/manual/reasons.sh"
# shellcheck source=cli/tests/manual/notes.sh
. "$project/cli/tests/manual/notes.sh"
# shellcheck source=cli/tests/manual/troubles.sh
. "$project/cli/tests/manual/troubles.sh"
