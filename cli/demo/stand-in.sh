#!/bin/sh
# A stand-in scanner for the demo. It flags each line with `eval(`, and prints SARIF. Like some real scanners, it says
# nothing of a file that is marked as generated, and lists it all the same.
set -eu
artifacts='' results=''
# The demo's file names are plain.
# shellcheck disable=SC2013,SC2044
for file in $(find . -name '*.py'); do
  artifacts="$artifacts${artifacts:+,}{\"location\": {\"uri\": \"$file\"}, \"roles\": [\"analysisTarget\"]}"
  if grep -q '^# generated' "$file"; then continue; fi
  for line in $(grep -nF 'eval(' "$file" | cut -d: -f1); do
    place="{\"artifactLocation\": {\"uri\": \"$file\"}, \"region\": {\"startLine\": $line}}"
    results="$results${results:+,}{\"ruleId\": \"eval\", \"level\": \"error\",
      \"message\": {\"text\": \"Input is run as code\"}, \"locations\": [{\"physicalLocation\": $place}]}"
  done
done
cat <<SARIF
{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "stand-in"}},
  "artifacts": [$artifacts], "results": [$results]}]}
SARIF
