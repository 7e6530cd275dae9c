#!/usr/bin/env bash
# Fetches the change into SCANSEAL_WORK/repo.git. SCANSEAL_WORK/base gets the base's .scanseal/, so that the policy, rule
# files and wrapper scripts come from the target branch and never from the change.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

words=(fetch --settings "$SCANSEAL_WORK/base")
add_change
exec scanseal "${words[@]}"
