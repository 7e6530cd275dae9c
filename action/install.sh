#!/usr/bin/env bash
# Puts scanseal into SCANSEAL_WORK/bin, unless it is on PATH already. It takes the first that exists of: the prebuilt
# binary that is pinned in this checkout, an earlier job's build, and a build of its own.
#
# It reads no cache. A job that scans a change could write to one, and so choose the program that signs and verifies.
# shellcheck source=action/prebuilt.sh
source "$(dirname "$0")/prebuilt.sh"

say() { printf 'scanseal: %s\n' "$1" >&2; }

# Ends the job, with no fallback: somebody must find out why the file is not the one that was promised.
require_digest() { # file, expected digest, where the file came from
  local actual
  actual=$(digest_of_input <"$1")
  [[ $actual == "$2" ]] || fail "$3 has the SHA-256 digest $actual, and not the expected $2; it was not run"
}

# curl's own --retry gives up on a download that breaks off.
download() { # URL, file
  local pause
  for pause in 0 1 2; do
    sleep "$pause"
    curl --silent --show-error --fail --location --globoff --proto =https,http --connect-timeout 10 --max-time 120 \
      --output "$2" --url "$1" && return
  done
  return 1
}

# Sets `pinned_source`, and the `digest` and `location` of this platform's archive if there is one.
read_pins() {
  local text name value place this_platform damaged="$pins is damaged; run packaging/pin again"
  this_platform=$(platform)
  text=$(LC_ALL=C sed $'1s/^\xef\xbb\xbf//; s/\r$//' "$pins") || fail "could not read $pins"
  while read -r name value place; do
    [[ -n $name && $name != '#'* ]] || continue
    [[ $value =~ ^[0-9a-f]{64}$ && ($name == source || -n $place) ]] || fail "$damaged"
    case $name in
    source) pinned_source=$value ;;
    "$this_platform") digest=$value location=$place ;;
    esac
  done <<<"$text"
  [[ -n $pinned_source ]] || fail "$damaged"
}

take_prebuilt() {
  local pinned_source='' digest='' location='' this_source
  local archive=$work/prebuilt.tar.gz unpacked=$work/prebuilt

  why_not="no prebuilt binary is pinned in this commit of the action"
  [[ -e $pins ]] || return 0
  read_pins

  why_not="no prebuilt binary is pinned for $(platform)"
  [[ -n $location ]] || return 0

  # Otherwise a commit that mends the verifier would go on running the verifier of the last release.
  why_not="the pinned binary was built from other source than this commit of the action has"
  this_source=$(source_digest "$checkout")
  [[ $pinned_source == "$this_source" ]] || return 0

  why_not="could not get $location"
  case $location in
  *://*) download "$location" "$archive" || return 0 ;;
  *) cp "$checkout/$location" "$archive" || return 0 ;;
  esac

  require_digest "$archive" "$digest" "$location"
  mkdir -p "$unpacked"
  tar -xzf "$archive" --no-same-owner --strip-components 1 -C "$unpacked" || fail "could not unpack $location"
  mv "$unpacked/scanseal" "$unpacked/scanseal-verify" "$bin" || fail "$location does not hold both programs"
  origin=$location
}

# The digest is an output of the job that built the file. Unlike an artifact, no other job can replace that.
take_shared() {
  local file
  [[ -n ${SCANSEAL_SHARED_DIGEST:-} ]] || return 0
  [[ $SCANSEAL_SHARED_DIGEST =~ ^[0-9a-f]{64}$ ]] || fail "the digest must be the output of the job that built scanseal"

  why_not="the earlier job's build is gone, or is for another platform or another commit of the action"
  file=$work/shared/$(shared_name)
  [[ -f $file ]] || return 0

  require_digest "$file" "$SCANSEAL_SHARED_DIGEST" "the earlier job's build"
  # Unlike a prebuilt binary it is not static, and this job's image may have an older C library.
  why_not="the earlier job's build does not start on this job's image"
  chmod 755 "$file"
  "$file" --version >/dev/null || return 0
  cp "$file" "$bin/scanseal"
  origin="the earlier job's build"
}

build() {
  local advice="docs/install.md says how to build it once for all jobs"
  command -v cargo >/dev/null || fail "$why_not, and neither scanseal nor cargo is on PATH; $advice"
  say "warning: $why_not, so this job compiles scanseal, which takes minutes; $advice"
  # This folder also tells setup/share.sh that there is a build to share.
  mkdir -p "$work/build"
  # Cargo and rustup take settings from the folder in which they start, so that must not be the workspace.
  (cd "$checkout" && cargo install --locked --path cli --root "$work" --target-dir "$work/build") ||
    fail "could not compile scanseal"
  origin="the action's source"
}

if found=$(command -v scanseal); then
  if "$found" fetch --help >/dev/null 2>&1; then
    say "using $found, which was on PATH already and is not checked against the action"
    exit 0
  fi
  say "warning: $found has no \`fetch\` and so is older than these scripts; they install their own"
fi

[[ -n ${SCANSEAL_WORK:-} ]] || fail "set SCANSEAL_WORK to the folder into which scanseal is to be installed"
mkdir -p "$SCANSEAL_WORK/bin"
work=$(cd "$SCANSEAL_WORK" && pwd)
bin=$work/bin

# Each of these sets `origin` or `why_not`. They are not chained with ||, inside which bash would ignore errors.
# The pin comes first, since no other job has a say in it.
origin=
take_prebuilt
[[ -n $origin ]] || take_shared
[[ -n $origin ]] || build

say "installed from $origin"
if [[ -n ${GITHUB_PATH:-} ]]; then
  echo "$bin" >>"$GITHUB_PATH"
fi
