# shellcheck shell=sh disable=SC2034,SC2154,SC2016
# How each message of docs/troubleshooting.md comes about. example.sh has the functions and the variables.

# Prints what scanseal says on both streams, without its lines of progress.
say() {
  scanseal "$@" 2>&1 | grep -v -e ' is scanning ' -e ' after [0-9.]* s' || true
}

runnable() {
  lint 'command = ["acme-lint"]' "$@"
}

case $name in
no-policy) commit; git checkout -q -b change; write src/login.py 'A = 1'; say check ;;
no-change) runnable; git checkout -q main; say check | excerpt scope.empty ;;
not-installed)
  lint 'command = ["acme-lint-2"]' 'install = "pipx install acme-lint"'
  say check | excerpt scan.incomplete ;;
no-default-branch) runnable; git branch -m main trunk; say check ;;
unknown-base) runnable; say check --base origin/release ;;
shallow)
  runnable; on_main src/other.py 'OTHER = 1'
  git rev-parse main change >.git/shallow
  say check ;;
several-merge-bases)
  runnable; on_main src/other.py 'OTHER = 1'
  git tag before
  git merge -q --no-edit main
  git checkout -q main
  git merge -q --no-edit before
  say check --head change ;;
invalid-policy) runnable '[freshness]' 'max-age = "2d"'; say check ;;
missed-probe)
  lint 'command = ["acme-lint", "lines=eval(", "read=login.py", "declare"]' \
    'probes = [{ paths = ["**/*.py"], append = "exec(input())\n" }]'
  rm src/upload.py
  say check | excerpt coverage.missing ;;
no-key) runnable; say check --out ../evidence ;;
public-key) runnable; say check --key ../keys/scanseal.pub --out ../evidence ;;
out-exists) runnable; scan -- acme-lint; say check --key ../keys/scanseal.key --out ../evidence ;;
uncommitted)
  runnable
  write src/upload.py 'A = 1'
  say check --key ../keys/scanseal.key --out ../evidence | sed 1q ;;
no-token) runnable; say check --keyless --out ../evidence ;;
no-trusted-key)
  lint; scan -- acme-lint
  write ../own.toml 'version = 1'
  # shellcheck disable=SC2086
  say verify ../evidence $context --policy ../own.toml | excerpt receipt.untrusted ;;
no-ledger) lint; say audit --ledger ledger.redb ;;
unscanned-push) lint; scan -- acme-lint; squash; write src/hotfix.py 'A = 1'; commit Hotfix; audit | excerpt missing ;;
edited-merge) lint; scan -- acme-lint; add_finding; squash; audit | excerpt changed ;;
esac
