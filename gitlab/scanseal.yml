# Jobs to extend; docs/ci.md shows how. An include brings only this file, so each job fetches the scripts from the
# project and ref in SCANSEAL_PROJECT and SCANSEAL_REF.

.scanseal:
  image: rust:1
  stage: test
  inherit:
    default: [tags]
  variables:
    # The merge request is never checked out.
    GIT_STRATEGY: empty
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # The runner gives this file, without which git would not trust a server that has a private certificate authority.
    - |
      if [ -n "${CI_SERVER_TLS_CA_FILE:-}" ]; then
        export "GIT_CONFIG_KEY_${GIT_CONFIG_COUNT:=0}=http.$CI_SERVER_URL/.sslCAInfo"
        export "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$CI_SERVER_TLS_CA_FILE" GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
      fi
    - scanseal_source=$(mktemp -d)
    - git init --quiet --object-format=sha1 "$scanseal_source"
    - >-
      git -C "$scanseal_source"
      -c credential.helper='!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f'
      fetch --quiet --depth 1 "$CI_SERVER_URL/$SCANSEAL_PROJECT.git" "$SCANSEAL_REF"
    - git -C "$scanseal_source" checkout --quiet FETCH_HEAD
    - scanseal_status=0
    - bash "$scanseal_source/gitlab/job.sh" || scanseal_status=$?
    - bash "$scanseal_source/gitlab/announce.sh"
    - exit "$scanseal_status"

# If no prebuilt binary is pinned, it compiles scanseal for the jobs that need this one.
.scanseal-setup:
  extends: .scanseal
  needs: []
  variables:
    SCANSEAL_MODE: setup
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  artifacts:
    expire_in: 1 week
    paths: [scanseal-build/]
    reports:
      dotenv: scanseal.env

# Runs the scanners of the target branch's policy.
.scanseal-check:
  extends: .scanseal-scan
  variables:
    SCANSEAL_MODE: check

.scanseal-check-unsigned:
  extends: .scanseal-scan-unsigned
  variables:
    SCANSEAL_MODE: check-unsigned

# Runs them on every file of the default branch.
.scanseal-check-all:
  extends: .scanseal-check
  variables:
    SCANSEAL_ALL: "true"
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

# Runs one scanner, with the command in SCANSEAL_COMMAND.
.scanseal-scan:
  extends: .scanseal
  needs: []
  variables:
    SCANSEAL_MODE: scan
  artifacts:
    when: always
    paths: [scanseal-evidence/]
    reports:
      dotenv: scanseal.env

# It has no dotenv report, with which it could set variables in the job that holds the key.
.scanseal-scan-unsigned:
  extends: .scanseal
  needs: []
  variables:
    SCANSEAL_MODE: scan-unsigned
  artifacts:
    when: always
    paths: [scanseal-unsigned/]

.scanseal-sign:
  extends: .scanseal-scan
  variables:
    SCANSEAL_MODE: sign
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always

# Limit the variable SCANSEAL_LEDGER_TOKEN to this environment, so that no job with a scanner gets it. This job still
# inherits the scan jobs' dotenv variables, which GitLab does not part from their artifacts; docs/ci.md has the limit.
.scanseal-log:
  extends: .scanseal
  environment: { name: scanseal-ledger, action: prepare }
  variables:
    SCANSEAL_MODE: log
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always

.scanseal-verify:
  extends: .scanseal
  variables:
    SCANSEAL_MODE: verify
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  artifacts:
    when: always
    reports:
      dotenv: scanseal.env

# The checkpoint is in the cache, since the artifacts API gives only those of a pipeline that succeeded.
.scanseal-audit:
  extends: .scanseal
  needs: []
  variables:
    SCANSEAL_MODE: audit
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  cache:
    key: scanseal-audit
    when: always
    paths: [scanseal-audit/checkpoint]
  artifacts:
    when: always
    access: developer
    expire_in: 1 year
    paths: [scanseal-audit/]
