# The workflow in the form that the first release's `init --scanner bandit --scanner ruff` wrote. Never edit it.
name: scanseal

on:
  pull_request_target:
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read

jobs:
  scan-bandit:
    runs-on: ubuntu-latest
    outputs:
      receipt-digest: ${{ steps.scan.outputs.receipt-digest }}
      artifact-id: ${{ steps.scan.outputs.artifact-id }}
    steps:
      - name: Install bandit
        run: |
          pipx install 'bandit[sarif]'
      - id: scan
        uses: REPLACE--OWNER/scanseal@REPLACE--COMMIT
        with:
          mode: scan
          scanner: "bandit"
          key: ${{ secrets.SCANSEAL_KEY }}
          command: >-
            bandit -q -r {scope} -x /.git/ -f sarif -o {sarif}

  scan-ruff:
    runs-on: ubuntu-latest
    outputs:
      receipt-digest: ${{ steps.scan.outputs.receipt-digest }}
      artifact-id: ${{ steps.scan.outputs.artifact-id }}
    steps:
      - name: Install ruff
        run: |
          pipx install ruff
      - id: scan
        uses: REPLACE--OWNER/scanseal@REPLACE--COMMIT
        with:
          mode: scan
          scanner: "ruff"
          key: ${{ secrets.SCANSEAL_KEY }}
          command: >-
            ruff check --isolated --no-cache --no-respect-gitignore --exclude .git --select S,E902 --ignore S101 --output-format sarif -o {sarif} {scope}

  scanseal:
    needs: [scan-bandit, scan-ruff]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: REPLACE--OWNER/scanseal@REPLACE--COMMIT
        with:
          mode: verify
          receipt-digests: >-
            ${{ needs.scan-bandit.outputs.receipt-digest }},
            ${{ needs.scan-ruff.outputs.receipt-digest }}
          artifact-ids: >-
            ${{ needs.scan-bandit.outputs.artifact-id }},
            ${{ needs.scan-ruff.outputs.artifact-id }}
