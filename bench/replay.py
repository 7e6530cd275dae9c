#!/usr/bin/env python3
"""Replays a repository's last merges under the unedited policy from `init`, and then plants bad code in some of them.

    bench/replay.py CLONE --last 100 --plant 10 --out FOLDER

The scanners that `init` proposes must be on PATH. The clone is only read. FOLDER gets the policy, the replay's JSON,
and the planted changes' verdicts.
"""

import argparse
import json
import random
import subprocess
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

POLICY = ".scanseal/policy.toml"
STEP = '  planted:\n    runs-on: ubuntu-latest\n    permissions: {}\n    steps:\n      - run: echo "${{ github.event.issue.title }}"\n'
OPEN_PORT = """resource "aws_security_group" "planted" {
  ingress {
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    cidr_blocks = ["0.0.0.0/0"]
  }
}
"""
SHELL_CALL = "function planted(command) { const shell = require('child_process'); shell.exec(command) }\n"
# For each kind of file: how the line starts that the bad code is put before, and the code. None of it is a probe.
BAD_CODE: dict[str, tuple[tuple[str, ...], str]] = {
    "*.py": (("def ", "class ", "@"), "import pickle\npickle.loads(input())\n"),
    "*.js": (("function ", "describe(", "app."), SHELL_CALL),
    "*.ts": (("export ", "test("), SHELL_CALL),
    "*.go": (("func ",), 'func planted(db *sql.DB, id string) { db.Query("SELECT * FROM t WHERE id = " + id) }\n'),
    "*.rb": (("class ", "module ", "RSpec."), "def planted\n  Marshal.load(params)\nend\n"),
    "*.tf": (("resource ", "module ", "variable ", "output ", "terraform "), OPEN_PORT),
    ".github/workflows/*.y*ml": (("jobs:",), STEP),
    "*Dockerfile": (("CMD ", "ENTRYPOINT "), "RUN sudo id\n"),
    "*requirements*.txt": (("",), "pyyaml==5.1\n"),
}


def run(*command: str, cwd: Path, check: bool = True) -> str:
    return subprocess.run(command, cwd=cwd, check=check, stdout=subprocess.PIPE, text=True).stdout


def with_bad_code(name: str, text: str, dice: random.Random) -> str | None:
    """The file with bad code between two of its top-level statements, or None if it has no such place."""
    for pattern, (starts, code) in BAD_CODE.items():
        lines = text.splitlines(keepends=True)
        places = [at for at, line in enumerate(lines) if line.startswith(starts) and not lines[at - 1].startswith("@")]
        if fnmatch(name, pattern) and places:
            at = dice.choice(places) + (starts == ("jobs:",))
            return "".join([*lines[:at], code, *lines[at:]])
    return None


def plant(clone: Path, commit: str, policy: Path, dice: random.Random) -> dict[str, Any] | None:
    """Checks a merge again, with bad code in one of the files that it changed."""
    run("git", "checkout", "--quiet", "--force", "--detach", commit, cwd=clone)
    names = run("git", "diff", "--name-only", "-z", "--diff-filter=AM", f"{commit}^", commit, cwd=clone).split("\0")
    dice.shuffle(names)
    for name in names:
        file = clone / name
        planted = with_bad_code(name, file.read_text(errors="replace"), dice) if file.is_file() else None
        if planted is not None:
            file.write_text(planted)
            flags = ["--base", f"{commit}^", "--policy", str(policy), "--format", "json"]
            verdict = json.loads(run("scanseal", "check", *flags, cwd=clone, check=False))
            blocking = [finding for finding in verdict["findings"] if finding["class"] == "blocking"]
            return {
                "commit": commit,
                "path": name,
                "verdict": verdict["verdict"],
                "rules": sorted({finding["rule"] for finding in blocking if finding["path"] == name}),
            }
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--last", type=int, default=100)
    parser.add_argument("--plant", type=int, default=10)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    policy = args.out.resolve() / "policy.toml"

    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch)
        run("git", "clone", "--quiet", "--shared", str(args.clone.resolve()), ".", cwd=clone)
        run("scanseal", "init", "--platform", "github", cwd=clone)
        policy.write_text((clone / POLICY).read_text())
        run("git", "clean", "--quiet", "--force", "-d", cwd=clone)
        flags = ["--last", str(args.last), "--policy", str(policy), "--format", "json"]
        replay = run("scanseal", "replay", *flags, cwd=clone)
        (args.out / "replay.json").write_text(replay)

        dice = random.Random(1)
        passed = [landing["commit"] for landing in json.loads(replay)["landings"] if landing["verdict"] == "pass"]
        dice.shuffle(passed)
        planted: list[dict[str, Any]] = []
        for commit in passed:
            if len(planted) < args.plant and (result := plant(clone, commit, policy, dice)):
                planted.append(result)
    (args.out / "planted.json").write_text(json.dumps(planted, indent=2))
    caught = sum(1 for result in planted if result["rules"])
    print(f"{args.clone.name}: {json.loads(replay)['totals']}; {caught} of {len(planted)} planted faults blocked")


if __name__ == "__main__":
    main()
