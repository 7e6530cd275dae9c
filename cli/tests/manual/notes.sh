# shellcheck shell=sh disable=SC2034,SC2154,SC2016
# How each note of docs/reasons.md comes about. example.sh has the functions and the variables.

# waived_until DATE: a change with a finding, whose rule is waived.
waived_until() {
  lint 'command = ["acme-lint", "lines=eval("]' \
    '[[waiver]]' 'scanner = "acme-lint"' 'rule = "no-eval"' 'reason = "The name is ours."' "expires = $1"
  add_finding; scan -- acme-lint 'lines=eval('
}

# The scan ends within the present second, and git dates a commit to a whole one.
in_a_moment() {
  GIT_COMMITTER_DATE="$(($(date +%s) + 2)) +0000"
  export GIT_COMMITTER_DATE
}

case $name in
finding.self_negating) strix 1.5.3/self-negating-high; verify ;;
finding.withdrawn) strix 1.8.0/deleted-finding; verify ;;
finding.suppressed)
  lint 'suppression_markers = ["acme-ignore"]'
  write src/upload.py 'def upload(name):' '    return eval(name)  # acme-ignore'
  commit; scan -- acme-lint; verify ;;
finding.review)
  lint
  scan -- sh -c 'acme-lint finding=none:src/login.py:2 && sed "s/\"level\"/\"kind\": \"review\", &/" "$1" >x && mv x "$1"' \
    wrapper '{sarif}'
  verify ;;
finding.uncompared)
  lint 'findings = "new"'
  write src/old.py 'OLD = eval("1")'
  commit
  scan -- sh -c 'test -f "$1/src/login.py" || exit 7; acme-lint "lines=eval("' wrapper '{scope}'
  verify ;;
finding.waived) waived_until 2099-03-01; verify ;;
waiver.expired) waived_until 2020-03-01; verify ;;
waiver.expiring) waived_until 2099-03-01; verify --at 2099-02-20 ;;
waiver.exceeded)
  lint 'findings = "new"' 'command = ["acme-lint", "lines=eval("]'; add_finding
  fingerprint=$(scanseal check | sed -n 's/^ *fingerprint //p')
  cp .scanseal/policy.toml ../own.toml
  quietly waive "$fingerprint" --reason 'The name is ours.' --expires 2099-03-01 --policy ../own.toml
  echo '    return eval(name)' >>src/upload.py
  scanseal check --policy ../own.toml | excerpt ;;
report.hollow-note) strix 1.5.3/all-read-generic 'reports = "note"'; verify ;;
report.contradiction-note) strix 1.5.3/finding-only-in-prose 'reports = "note"'; verify ;;
scope.withheld)
  write tests/.acme-lint.ini 'rules = none'
  lint 'configuration = ["**/.acme-lint.ini"]'
  write tests/test_login.py 'assert True'
  commit; scan -- acme-lint; verify ;;
scope.unscanned) lint '[scope]' 'exclude = ["deploy.sh"]'; write deploy.sh 'rsync -a . "$1"'; commit; scan -- acme-lint; verify ;;
scope.deleted) lint; rm src/old.py; commit; scan -- acme-lint; verify ;;
scope.excluded) lint; echo 'fail_on = "high"' >>.scanseal/policy.toml; commit; scan -- acme-lint; verify ;;
base.advanced) lint '[freshness]' 'base = "compatible"'; scan -- acme-lint; on_main src/other.py 'OTHER = 1'; verify ;;
scan.exit_code)
  strix 1.5.3/clean-substantive
  rm -r ../evidence
  scan -- sh -c 'replay "$@"; exit 1' wrapper '{instruction}' "$recordings/1.5.3/clean-substantive"
  verify ;;
scan.retried)
  strix 1.5.3/clean-substantive
  rm -r ../evidence
  scan -- replay '{instruction}' "$recordings/1.5.3/stopped-rate-limit" "$recordings/1.5.3/clean-substantive"
  verify ;;
scan.unsigned) lint 'accept_unsigned_scan = true'; scan_then_sign; verify ;;
scan.reused)
  lint 'reuse = true'
  out=first
  scan -- acme-lint
  write src/upload.py 'def upload(name):' '    return name.strip()'
  commit
  out=evidence
  scan -- acme-lint; verify ;;
scan.superseded)
  lint
  out=evidence/1
  scan --attempt 1 -- acme-lint exit=7
  out=evidence/2
  scan --attempt 2 -- acme-lint; verify ;;
check.unsigned) lint 'command = ["acme-lint"]'; scanseal check | excerpt ;;
coverage.compacted) strix 1.5.3/clean-substantive-compacted 'coverage = ["transcript", "observed"]'; verify ;;
coverage.encoding) lint; printf 'A = 1\rB = 2\r' >src/legacy.py; commit; scan -- acme-lint; verify ;;
coverage.partial) lint 'min_coverage = 0.5'; scan -- acme-lint read=login.py; verify ;;
scan.disagreed)
  lint; add_finding; scan -- acme-lint
  in_a_moment; squash; sleep 3
  out=later
  scan --base start --head change -- acme-lint 'lines=eval('
  audit_note ;;
scan.afterwards)
  lint
  (export GIT_COMMITTER_DATE='2024-01-01T12:00:00Z' && squash)
  scan --base start --head main -- acme-lint
  audit | excerpt ;;
landing.merged)
  write src/shared.py 'A = 1' '' '' '' '' 'B = 1'
  lint '[audit]' 'merges = "accept"'
  write src/shared.py 'A = 2' '' '' '' '' 'B = 1'
  commit; scan -- acme-lint
  on_main src/shared.py 'A = 1' '' '' '' '' 'B = 2'
  squash; audit_note ;;
landing.excluded)
  write CHANGELOG.md 'Added:' '' '' '' '' 'Fixed:'
  lint
  write CHANGELOG.md 'Added: login' '' '' '' '' 'Fixed:'
  commit; scan -- acme-lint
  on_main CHANGELOG.md 'Added:' '' '' '' '' 'Fixed: a typo'
  squash; audit_note ;;
landing.context) lint 'sees = "folder"'; scan -- acme-lint; on_main src/old.py 'OLD = 2'; squash; audit_note ;;
landing.other_target)
  lint; add_finding
  git branch master main
  scan --base master -- acme-lint
  git branch -q -D master
  git branch -f main change
  audit | excerpt ;;
landing.range) lint; add_finding; scan -- acme-lint; git branch -f main change; audit_note ;;
ledger.not_consulted) lint; scan -- acme-lint; verify ;;
ledger.other_repository)
  lint; scan -- acme-lint; squash
  scanseal audit --repository acme/web --since start --ledger ../ledger.redb | excerpt ;;
ledger.pruned)
  lint; scan --dotenv ../scan.env -- acme-lint
  quietly ledger prune "$(sed -n 's/^SCANSEAL_RECEIPT_DIGEST=//p' ../scan.env)" --ledger ../ledger.redb
  check_ledger ;;
ledger.unpinned) lint; scan -- acme-lint; check_ledger ;;
ledger.unsigned | ledger.untrusted)
  lint
  mv ../keys ../trusted
  quietly keygen --out ../keys
  scan -- acme-lint
  if [ "$name" = ledger.unsigned ]; then
    audit | excerpt
  else
    rm -r ../keys
    mv ../trusted ../keys
    out=second
    scan -- acme-lint; check_ledger
  fi ;;
esac
