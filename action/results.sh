#!/usr/bin/env bash
# A job that was run again and left nothing must not pass on the evidence of its earlier attempt. Digests would show
# that, but the jobs of a matrix overwrite each other's, and `check` has none if no scanner was needed.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

earlier_jobs_succeeded ||
  refuse_the_check "a job that this one needs did not succeed; read its log, and re-run the failed jobs"
