name: Set up scanseal
description: Put scanseal on PATH. Where it must be compiled, one job can do that for all the jobs of a run.

inputs:
  share:
    description: If true, upload the binary if it had to be compiled. Use it only in a job that runs nothing else.
    default: "false"
  artifact-id:
    description: The artifact-id output of the job that shared its build
  digest:
    description: The digest output of that job

outputs:
  artifact-id:
    description: The id of the uploaded binary; empty if nothing was compiled
    value: ${{ steps.upload.outputs.artifact-id }}
  digest:
    description: The SHA-256 digest of that binary
    value: ${{ steps.share.outputs.digest }}

runs:
  using: composite
  steps:
    - name: Make a folder
      id: folder
      shell: bash
      run: |
        work=$(mktemp -d "$RUNNER_TEMP/scanseal-XXXXXX")
        echo "work=$work" >>"$GITHUB_OUTPUT"

    - name: Download the earlier job's build
      if: inputs.artifact-id != ''
      # If it is gone, the next step compiles scanseal.
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        artifact-ids: ${{ inputs.artifact-id }}
        path: ${{ steps.folder.outputs.work }}/shared

    - name: Install scanseal
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../install.sh"
      env:
        SCANSEAL_WORK: ${{ steps.folder.outputs.work }}
        SCANSEAL_SHARED_DIGEST: ${{ inputs.digest }}

    - name: Take the build's digest
      id: share
      if: inputs.share == 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/share.sh"
      env:
        SCANSEAL_WORK: ${{ steps.folder.outputs.work }}

    - name: Upload the build
      id: upload
      if: steps.share.outputs.digest != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        # An artifact whose name starts with scanseal- would be taken for evidence.
        name: program-${{ github.job }}-${{ runner.os }}-${{ runner.arch }}-${{ github.run_attempt }}
        path: ${{ steps.folder.outputs.work }}/shared
        retention-days: 1
