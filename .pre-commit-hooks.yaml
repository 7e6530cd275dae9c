# scanseal and the policy's scanners must be on PATH: pre-commit cannot build from the root of a Cargo workspace.
- id: scanseal
  name: scanseal check
  description: Runs the policy's scanners on what is staged, and gives the verdict that the gate would.
  entry: scanseal check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
