name: scanseal
description: Scan a pull request, log and verify the receipts, or audit a branch. It never checks out the pull request.

inputs:
  mode:
    description: >-
      check runs the policy's scanners, and scan runs one command. log, verify and audit follow them. check-unsigned or
      scan-unsigned, and then sign in another job, keep the key from the scanner's job.
    required: true
  scanner:
    description: A scanner's name in the policy. The modes scan and scan-unsigned need it, and check then runs no other.
  command:
    description: For scan and scan-unsigned, the scanner and its arguments. Quotes group words, and there is no shell.
  all:
    description: If true, check treats every file of the head as changed, as a scheduled scan needs
  shard:
    description: This job's share of the files, as K/N. For the modes that scan or sign.
  key:
    description: The private key as PEM text. For check, scan, sign and log.
  repository:
    description: Another repository of this server to scan, as OWNER/NAME. Give token one that can read it.
  pr:
    description: The number of a pull request that the event does not describe. It needs head and base.
  head:
    description: The full id of the commit to scan; by default the event's
  base:
    description: The target branch; by default the event's
  ledger:
    description: >-
      The shared ledger, which only the mode log then writes to: own for a ref of this repository, own-public for the
      same if anyone may read it, or a URL
  artifact-ids:
    description: The artifact-id outputs of the earlier jobs, with commas between them. For sign and verify.
  receipt-digests:
    description: The receipt-digest outputs of the earlier jobs, with commas between them. For verify.
  job-results:
    description: >-
      The results of the earlier jobs, with commas between them. For log and verify. With it, a job that succeeded need
      not announce a receipt, as a matrix cannot, and as check does not if no scanner has a file in the change.
  build-artifact-id:
    description: The artifact-id output of action/setup, so that this job need not compile scanseal again
  build-digest:
    description: The digest output of action/setup
  policy:
    description: A policy file in the workspace, to use instead of the base's .scanseal/policy.toml
  args:
    description: More flags for scanseal, such as --timeout 30m
  token:
    description: Reads the repository. It is not written to disk, and the scanner does not get it.
    default: ${{ github.token }}
  ledger-token:
    description: Used instead of token to reach a shared ledger on this server. In a scan job, give one that can only read.
  retention-days:
    description: How long the evidence is kept; by default, as long as the repository keeps artifacts

outputs:
  verdict:
    description: pass, not-applicable, fail, refused or deferred; empty after an error
    value: ${{ steps.prepare.outputs.verdict || steps.results.outputs.verdict || steps.scanseal.outputs.verdict }}
  receipt-digest:
    description: The digest of the receipt that was signed, or of those that were judged
    value: ${{ steps.scanseal.outputs.receipt-digest }}
  artifact-id:
    description: The id of the uploaded evidence
    value: ${{ steps.upload.outputs.artifact-id }}

runs:
  using: composite
  steps:
    - name: Check the inputs
      id: prepare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/prepare.sh"
      env:
        SCANSEAL_MODE: ${{ inputs.mode }}
        SCANSEAL_SCANNER: ${{ inputs.scanner }}
        SCANSEAL_COMMAND: ${{ inputs.command }}
        SCANSEAL_ALL: ${{ inputs.all }}
        SCANSEAL_SHARD: ${{ inputs.shard }}
        SCANSEAL_LEDGER: ${{ inputs.ledger }}
        SCANSEAL_SERVER: ${{ github.server_url }}
        SCANSEAL_REPOSITORY: ${{ inputs.repository || github.repository }}
        SCANSEAL_TARGET: ${{ inputs.repository }}
        SCANSEAL_RESULTS: ${{ inputs.job-results }}
        SCANSEAL_ARTIFACT_IDS: ${{ inputs.artifact-ids }}

    - name: Download the earlier job's build
      if: inputs.build-artifact-id != ''
      # If it is gone, the next step compiles scanseal.
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        artifact-ids: ${{ inputs.build-artifact-id }}
        path: ${{ steps.prepare.outputs.work }}/shared

    - name: Install scanseal
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        SCANSEAL_WORK: ${{ steps.prepare.outputs.work }}
        SCANSEAL_SHARED_DIGEST: ${{ inputs.build-digest }}

    - name: Fetch the head and the live base
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/fetch.sh"
      env:
        SCANSEAL_WORK: ${{ steps.prepare.outputs.work }}
        SCANSEAL_LOGIN: x-access-token:${{ inputs.token }}
        SCANSEAL_TARGET: ${{ inputs.repository }}
        SCANSEAL_PR: ${{ inputs.pr }}
        SCANSEAL_HEAD: ${{ inputs.head }}
        SCANSEAL_BASE: ${{ inputs.base }}

    - name: Download the evidence
      id: download
      if: steps.prepare.outputs.artifact-ids != '' || steps.prepare.outputs.artifact-pattern != ''
      # The next step refuses what is missing, and says why.
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        artifact-ids: ${{ steps.prepare.outputs.artifact-ids }}
        pattern: ${{ steps.prepare.outputs.artifact-pattern }}
        path: ${{ steps.prepare.outputs.work }}/received

    - name: Find the last audit
      id: last-audit
      if: inputs.mode == 'audit'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/last-audit.sh"
      env:
        GH_TOKEN: ${{ inputs.token }}

    - name: Download its checkpoint
      if: steps.last-audit.outputs.artifact-id != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        artifact-ids: ${{ steps.last-audit.outputs.artifact-id }}
        run-id: ${{ steps.last-audit.outputs.run-id }}
        github-token: ${{ inputs.token }}
        path: ${{ steps.prepare.outputs.work }}/received

    - name: Run scanseal
      id: scanseal
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/scanseal.sh"
      env:
        SCANSEAL_WORK: ${{ steps.prepare.outputs.work }}
        SCANSEAL_RECEIVED: ${{ steps.prepare.outputs.work }}/received
        SCANSEAL_EVIDENCE: ${{ steps.prepare.outputs.work }}/evidence
        SCANSEAL_MODE: ${{ inputs.mode }}
        SCANSEAL_SCANNER: ${{ inputs.scanner }}
        SCANSEAL_COMMAND: ${{ inputs.command }}
        SCANSEAL_ALL: ${{ inputs.all }}
        SCANSEAL_SHARD: ${{ inputs.shard }}
        SCANSEAL_KEY: ${{ inputs.key }}
        SCANSEAL_LEDGER: ${{ inputs.ledger }}
        SCANSEAL_REPOSITORY: ${{ inputs.repository || github.repository }}
        SCANSEAL_TARGET: ${{ inputs.repository }}
        SCANSEAL_PR: ${{ inputs.pr }}
        SCANSEAL_HEAD: ${{ inputs.head }}
        SCANSEAL_BASE: ${{ inputs.base }}
        # The event does not say whether another repository is private.
        SCANSEAL_VISIBILITY: ${{ inputs.repository == '' && github.event.repository.private && 'private' || 'public' }}
        SCANSEAL_DOWNLOAD: ${{ steps.download.outcome }}
        SCANSEAL_RESULTS: ${{ inputs.job-results }}
        SCANSEAL_EXPECT: ${{ inputs.receipt-digests }}
        SCANSEAL_POLICY: ${{ inputs.policy }}
        SCANSEAL_ARGS: ${{ inputs.args }}
        SCANSEAL_SERVER: ${{ github.server_url }}
        SCANSEAL_LOGIN: x-access-token:${{ inputs.ledger-token || inputs.token }}

    - name: Check that the earlier jobs succeeded
      id: results
      if: inputs.mode == 'verify' && inputs.job-results != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/results.sh"
      env:
        SCANSEAL_RESULTS: ${{ inputs.job-results }}

    - name: Upload the evidence
      id: upload
      # Also after a cancellation, when scanseal has signed what the scanners had found until then.
      if: always() && steps.prepare.outputs.artifact-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.prepare.outputs.artifact-name }}
        path: ${{ steps.prepare.outputs.work }}/evidence
        retention-days: ${{ inputs.retention-days }}
        if-no-files-found: ignore # no scanner had a file in the change
