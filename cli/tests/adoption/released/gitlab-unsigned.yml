# From the manual of the first release. Never edit it.
include:
  - project: REPLACE--OWNER/scanseal
    ref: REPLACE--COMMIT
    file: /gitlab/scanseal.yml

variables:
  SCANSEAL_PROJECT: REPLACE--OWNER/scanseal
  SCANSEAL_REF: REPLACE--COMMIT

scan:
  extends: .scanseal-scan-unsigned
  before_script:
    - apt-get update -qq && apt-get install -qqy pipx
    - export PATH="$PATH:$HOME/.local/bin"
    - pipx install 'bandit[sarif]'
  variables:
    SCANSEAL_SCANNER: bandit
    SCANSEAL_COMMAND: bandit -q -r {scope} -x /.git/ -f sarif -o {sarif}

sign:
  extends: .scanseal-sign
  needs: [scan]
  environment: { name: scanseal, action: prepare }
  variables:
    SCANSEAL_SCANNER: bandit

scanseal:
  extends: .scanseal-verify
  needs: [sign]
  variables:
    SCANSEAL_SCANNERS: bandit
