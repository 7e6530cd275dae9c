# From the manual of the first release. Never edit it.
name: scanseal

on: # zizmor: ignore[dangerous-triggers] no code of the pull request is checked out or run
  pull_request_target:
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read

jobs:
  scan:
    runs-on: ubuntu-latest
    outputs:
      artifact-id: ${{ steps.scan.outputs.artifact-id }}
    steps:
      - run: pipx install 'bandit[sarif]'
      - id: scan
        uses: REPLACE--OWNER/scanseal@REPLACE--COMMIT
        with:
          mode: scan-unsigned
          scanner: bandit
          command: bandit -q -r {scope} -x /.git/ -f sarif -o {sarif}

  sign:
    needs: [scan]
    if: always() # a failed scan gets a receipt too
    runs-on: ubuntu-latest
    outputs:
      receipt-digest: ${{ steps.sign.outputs.receipt-digest }}
      artifact-id: ${{ steps.sign.outputs.artifact-id }}
    steps:
      - id: sign
        uses: REPLACE--OWNER/scanseal@REPLACE--COMMIT
        with:
          mode: sign
          scanner: bandit
          key: ${{ secrets.SCANSEAL_KEY }}
          artifact-ids: ${{ needs.scan.outputs.artifact-id }}

  scanseal:
    needs: [sign]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: REPLACE--OWNER/scanseal@REPLACE--COMMIT
        with:
          mode: verify
          receipt-digests: ${{ needs.sign.outputs.receipt-digest }}
          artifact-ids: ${{ needs.sign.outputs.artifact-id }}
