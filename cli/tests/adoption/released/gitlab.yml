# The jobs in the form that the first release's `init --scanner bandit --scanner ruff` wrote. Never edit them.
include:
  - project: "REPLACE--OWNER/scanseal"
    ref: "REPLACE--COMMIT"
    file: /gitlab/scanseal.yml

variables:
  SCANSEAL_PROJECT: "REPLACE--OWNER/scanseal"
  SCANSEAL_REF: "REPLACE--COMMIT"

scan-bandit:
  extends: .scanseal-scan
  before_script:
    - apt-get update -qq && apt-get install -qqy pipx
    - export PATH="$PATH:$HOME/.local/bin"
    - |
      pipx install 'bandit[sarif]'
  variables:
    SCANSEAL_SCANNER: "bandit"
    SCANSEAL_COMMAND:
      expand: false
      value: >-
        bandit -q -r {scope} -x /.git/ -f sarif -o {sarif}

scan-ruff:
  extends: .scanseal-scan
  before_script:
    - apt-get update -qq && apt-get install -qqy pipx
    - export PATH="$PATH:$HOME/.local/bin"
    - |
      pipx install ruff
  variables:
    SCANSEAL_SCANNER: "ruff"
    SCANSEAL_COMMAND:
      expand: false
      value: >-
        ruff check --isolated --no-cache --no-respect-gitignore --exclude .git --select S,E902 --ignore S101 --output-format sarif -o {sarif} {scope}

scanseal:
  extends: .scanseal-verify
  needs: [scan-bandit, scan-ruff]
  variables:
    SCANSEAL_SCANNERS: "bandit ruff"
