# shellcheck shell=bash
# What installing a prebuilt binary shares with making one. It runs on macOS's bash 3.2 too.
set -euo pipefail
# shellcheck source=action/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# packaging/pin writes it: a line `source DIGEST`, then a line `PLATFORM DIGEST LOCATION` for each archive.
# shellcheck disable=SC2034 # the scripts that source this one use it
pins=$checkout/action/prebuilt/pins.txt

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)

digest_of_input() { "${sha256[@]}" | cut -d ' ' -f 1; }

# This machine, named as Rust names its targets.
platform() {
  local processor system
  processor=$(uname -m)
  system=$(uname -s)
  case $system in
  Linux) system=unknown-linux-gnu ;;
  Darwin) system=apple-darwin ;;
  esac
  echo "${processor/arm64/aarch64}-$system"
}

# One digest of the names and contents of all files in FOLDER from which the programs are built. Docs, tests and the
# action's scripts are left out, so changing them keeps a pin valid. It needs no git, since an action has no .git.
source_digest() ( # folder
  cd "$1" || exit
  inputs=()
  for input in Cargo.toml Cargo.lock .cargo rust-toolchain.toml pyproject.toml packaging */Cargo.toml; do
    case $input in
    bench/* | fuzz/*) ;;
    *) [[ ! -e $input ]] || inputs+=("${input%/Cargo.toml}") ;;
    esac
  done
  [[ ${#inputs[@]} -gt 0 ]] || fail "$1 does not hold scanseal's source"
  for input in "${inputs[@]}"; do
    find -L "$input" -path "$input/tests" -prune -o -type f -print0 || exit
  done | LC_ALL=C sort -z | xargs -0 "${sha256[@]}" | digest_of_input
)

# The name under which one job hands its build to the next. A job on another platform or commit will not find it.
shared_name() {
  local source
  source=$(source_digest "$checkout") || exit
  echo "scanseal-$(platform)-$source"
}
