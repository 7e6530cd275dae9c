#!/bin/sh
# A stand-in SARIF scanner. Each argument chooses one habit:
#   read=GLOB  declare  grep=TEXT  finding=LEVEL:URI[:LINE]  name=NAME  write=FILE  no-output  exit=N
#   lines=TEXT (one finding for each line that has it)  rule=ID (for the findings that follow)
set -eu
glob='*' declare='' grep='' lines='' rule=R1 name=fake status=0 results='' artifacts='' output=$SCANSEAL_SARIF
report() {
  results="$results${results:+,}{\"ruleId\": \"$rule\", \"level\": \"$1\", \"message\": {\"text\": \"tainted input\"},
    \"locations\": [{\"physicalLocation\": {\"artifactLocation\": {\"uri\": \"$2\"}, \"region\": {\"startLine\": ${3:-1}}}}]}"
}
cd "$SCANSEAL_SCOPE"
for habit; do
  value=${habit#*=}
  case $habit in
  read=*) glob=$value ;;
  declare) declare=yes ;;
  grep=*) grep=$value ;;
  finding=*) report "${value%%:*}" "$(echo "$value" | cut -d: -f2)" "$(echo "$value" | cut -d: -f3)" ;;
  lines=*) lines=$value ;;
  rule=*) rule=$value ;;
  name=*) name=$value ;;
  write=*) echo changed >"$value" ;;
  no-output) output=/dev/null ;;
  exit=*) status=$value ;;
  *) exit 99 ;;
  esac
done
find . -type f -name "$glob" -exec cksum {} + >/dev/null
# The names in the tests that use these habits are plain.
# shellcheck disable=SC2013,SC2044
if [ -n "$declare$grep$lines" ]; then
  for file in $(find . -type f -name "$glob"); do
    [ -z "$declare" ] || artifacts="$artifacts${artifacts:+,}{\"location\": {\"uri\": \"$file\"}, \"roles\": [\"analysisTarget\"]}"
    if [ -n "$grep" ] && grep -qF "$grep" "$file"; then report error "$file"; fi
    for line in $([ -z "$lines" ] || grep -nF "$lines" "$file" | cut -d: -f1); do report error "$file" "$line"; done
  done
fi
cat >"$output" <<SARIF
{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "$name", "version": "1.2.3"}},
  "artifacts": [$artifacts], "results": [$results]}]}
SARIF
exit "$status"
