# shellcheck shell=sh disable=SC2034,SC2154,SC2016
# How each reason of docs/reasons.md comes about. example.sh has the functions and the variables.
case $name in
receipt.missing) lint; verify ;;
receipt.malformed)
  lint; scan -- acme-lint
  : >../evidence/receipt.sigstore.json
  verify ;;
receipt.untrusted)
  lint
  rm -r ../keys
  quietly keygen --out ../keys
  scan -- acme-lint; verify ;;
mismatch.repository)
  lint; scan -- acme-lint
  context='--repository acme/web --pr 7'
  verify ;;
mismatch.pr)
  lint; scan -- acme-lint
  context='--repository acme/app --pr 8'
  verify ;;
mismatch.run)
  lint; scan -- acme-lint
  context='--repository acme/app --pr 7 --run-id 101'
  verify ;;
mismatch.receipt)
  lint; scan -- acme-lint
  out=announced
  scan --dotenv ../announced.env -- acme-lint
  verify --expect-receipt "$(sed -n 's/^SCANSEAL_RECEIPT_DIGEST=//p' ../announced.env)" ;;
mismatch.scanner) lint 'versions = ">=2"'; scan -- acme-lint; verify ;;
mismatch.scope)
  lint
  write ../own.toml 'version = 1' '[scope]' 'exclude = ["src/upload.py"]'
  scan --policy ../own.toml -- acme-lint; verify ;;
mismatch.artifact)
  lint; add_finding; scan -- acme-lint 'lines=eval('
  write ../evidence/files/results.sarif '{"version": "2.1.0", "runs": []}'
  verify ;;
mismatch.target)
  base '[[scanner]]' 'name = "strix"'
  cp -R "$recordings/pr-source/." .
  commit
  scan -- sh -c 'replay "Review this." "$1"' wrapper "$recordings/1.5.3/clean-substantive" '{instruction}'
  verify ;;
mismatch.findings)
  cp -R "$recordings" ../recordings
  recordings=$PWD/../recordings
  cp "$recordings"/1.5.3/clean-substantive/strix_runs/*/findings.sarif "$recordings"/1.5.3/real-high-finding/strix_runs/*/
  strix 1.5.3/real-high-finding; verify ;;
stale.head) lint; scan -- acme-lint; add_finding; verify ;;
stale.base) lint; scan -- acme-lint; on_main src/other.py 'OTHER = 1'; verify ;;
stale.age) lint; scan -- acme-lint; verify --at 2099-01-01 ;;
stale.attempt)
  lint; scan --attempt 1 -- acme-lint
  out=second
  scan --attempt 2 -- acme-lint; verify --ledger ../ledger.redb ;;
scope.empty) base; write README.md '# app'; commit; verify ;;
scope.modified) lint; scan -- acme-lint write=src/login.py; verify ;;
scope.policy) base; write .scanseal/policy.toml 'version = 1' '[scope]' 'exlude = ["docs/**"]'; commit; verify ;;
ledger.corrupt)
  lint; scan -- acme-lint
  rm -r ../keys
  quietly keygen --out ../keys
  check_ledger ;;
ledger.rollback)
  lint; scan -- acme-lint
  cp ../ledger.redb ../backup.redb
  out=second
  scan -- acme-lint
  scanseal ledger checkpoint --ledger ../ledger.redb >../saved
  mv ../backup.redb ../ledger.redb
  check_ledger --checkpoint ../saved ;;
ledger.fork)
  lint; scan -- acme-lint
  cp ../ledger.redb ../backup.redb
  out=second
  scan -- acme-lint
  scanseal ledger checkpoint --ledger ../ledger.redb >../saved
  mv ../backup.redb ../ledger.redb
  out=third
  scan -- acme-lint
  check_ledger --checkpoint ../saved ;;
ledger.unlogged)
  lint '[ledger]' "url = 'file://$HOME/home'"
  out=logged
  scan -- acme-lint
  out=evidence
  scan --no-push -- acme-lint; verify ;;
finding.blocking)
  lint 'findings = "new"' 'command = ["acme-lint", "lines=eval("]'; add_finding
  scanseal check | sed -n '3,/next/p' ;;
scan.provider_unavailable) strix 1.5.3/stopped-rate-limit; verify ;;
scan.sandbox_unavailable) strix 1.5.3/failed-sandbox; verify ;;
scan.timeout) lint; scan --timeout 10ms -- sleep 60; verify ;;
scan.incomplete) lint; scan -- acme-lint exit=7; verify ;;
report.missing) lint; scan -- sh -c acme-lint wrapper '{report}'; verify ;;
report.template) strix 1.5.3/all-read-template; verify ;;
report.hollow) strix 1.5.3/all-read-generic; verify ;;
report.contradiction) strix 1.5.3/finding-only-in-prose; verify ;;
coverage.missing) lint; scan -- acme-lint read=login.py; verify ;;
coverage.unassigned) lint; write deploy.sh 'rsync -a . "$1"'; commit; scan -- acme-lint; verify ;;
coverage.canary) lint 'canary = { path = "canary.py", content = "eval(input())" }'; scan -- acme-lint; verify ;;
finding.unbound) lint; scan -- acme-lint finding=error:vendor/parser.py; verify ;;
attempt.conflict)
  lint; add_finding
  out=first
  scan -- acme-lint 'lines=eval('
  out=evidence
  scan -- acme-lint; verify --ledger ../ledger.redb ;;
isolation.required)
  lint 'require_isolation = true'
  grep -v require_isolation .scanseal/policy.toml >../own.toml
  scan --policy ../own.toml -- acme-lint; verify ;;
isolation.transport) strix 1.5.3/clean-substantive 'require_mount_free = true'; verify ;;
isolation.unsigned) lint; scan_then_sign; verify ;;
esac
