#!/bin/sh
# Plays recorded Strix runs back into ./strix_runs, as if each had just scanned the scope.
# Usage: scanseal run ... -- sh replay.sh {instruction} RECORDING...
set -eu
instruction=$(printf %s "$1" | tr -c 'A-Za-z0-9' ' ')
shift
find "$SCANSEAL_SCOPE" -type f -exec cksum {} + >/dev/null
mkdir -p strix_runs
number=0
for recording; do
  number=$((number + 1))
  now=$(date -u +%Y-%m-%dT%H:%M:%S.99999${number}Z)
  for run in "$recording"/strix_runs/*; do
    [ -d "$run" ] || continue
    cp -R "$run" strix_runs/
    chmod -R u+w strix_runs
    for file in "$run"/*.json "$run"/*.sarif; do
      [ -f "$file" ] || continue
      sed -e "s|/tmp/strix-pr-scope.abc123|$SCANSEAL_SCOPE|g" \
        -e "s|strix-pr-scope\.abc123|${SCANSEAL_SCOPE##*/}|g" \
        -e "s|\(_time\": \)\"[^\"]*\"|\1\"$now\"|" \
        -e "s|\(\"instruction\": \"\)|\1$instruction|" \
        "$file" >"strix_runs/${run##*/}/${file##*/}"
    done
  done
  [ ! -f "$recording/console.log" ] || cat "$recording/console.log"
  status=$(cat "$recording/exit_code.txt")
done
exit "$status"
