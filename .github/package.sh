#!/usr/bin/env bash
# package.sh TAG BINARIES OUT: packs both binaries, with completions and man pages, into one archive in OUT.
set -euo pipefail
tag=$1 binaries=$2 out=$3

version=$("$binaries/scanseal" --version)
if [[ $version != "scanseal ${tag#v}" ]]; then
  echo "the tag is $tag, but the binary is $version" >&2
  exit 1
fi

name=scanseal-$tag-$(rustc -vV | sed -n 's/^host: //p')
mkdir -p "$out/$name"/{completions,man}
cp "$binaries"/{scanseal,scanseal-verify} "$(dirname "$0")/../LICENSE" "$out/$name"
"$binaries/scanseal" completions bash >"$out/$name/completions/scanseal.bash"
"$binaries/scanseal" completions fish >"$out/$name/completions/scanseal.fish"
"$binaries/scanseal" completions zsh >"$out/$name/completions/_scanseal"
"$binaries/scanseal" man --out "$out/$name/man"
tar -czf "$out/$name.tar.gz" -C "$out" "$name"
