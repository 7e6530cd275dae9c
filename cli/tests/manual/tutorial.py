"""Follows docs/tutorial.md in an empty home folder, and checks that it prints what the page shows.

Usage: tutorial.py WHEEL, or tutorial.py FOLDER with the two programs in it. `.ci/tutorial` runs this.

Every `sh` block of the page runs, in one shell. A `text` block right after it is its standard output. Every command must
succeed, unless a comment above the block says `exit N`. The blocks whose comment says `picture` make docs/verdict.svg.
SCANSEAL_BLESS=1 writes the outputs and the picture again.
"""

import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import picture

DOCS = Path(__file__).resolve().parents[3] / "docs"
PAGE = DOCS / "tutorial.md"
PICTURE = DOCS / "verdict.svg"
STEP = re.compile(
    r"^(?:<!-- (?P<comment>[^\n]*) -->\n)?```sh\n(?P<commands>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
UNSTEADY = re.compile(
    r"\b[0-9a-f]{12,}\b"  # digests and commit ids
    r"|\b\d{4}-\d\d-\d\d(T[\d:.]+Z)?"  # dates and times
    r"|\b\d+\.\d+\.\d+\b"  # versions
    r"|MCowBQYDK2Vw\S+"  # Ed25519 public keys
    r"|(ok|skip) +kernel\.isolation .*"  # not every kernel has Landlock, and the tutorial needs none
)
# What pip needs to reach its index. Nothing else of the caller's environment gets in.
KEPT_VARIABLES = re.compile(r"PIP_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|\w+_proxy", re.IGNORECASE)


@dataclass
class Outcome:
    stdout: str
    stderr: str
    failures: list[str]


def pack_wheel(programs: Path, folder: Path) -> None:
    """Wraps a debug build in a wheel, so that the page's `pipx install` runs without a release build."""
    with zipfile.ZipFile(folder / "scanseal-0-py3-none-any.whl", "w") as wheel:
        for name in ["scanseal", "scanseal-verify"]:
            wheel.write(programs / name, f"scanseal-0.data/scripts/{name}")
        wheel.writestr("scanseal-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: scanseal\nVersion: 0\n")
        wheel.writestr("scanseal-0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n")
        wheel.writestr("scanseal-0.dist-info/RECORD", "".join(f"{name},,\n" for name in wheel.namelist()))


def follow(steps: list[re.Match[str]], source: Path, scratch: Path) -> list[Outcome]:
    home = scratch / "home"
    tools = scratch / "bin"
    home.mkdir()
    tools.mkdir()
    if source.is_dir():
        pack_wheel(source, home)
    else:
        shutil.copy(source, home)
    # A scanner that is installed elsewhere must not make up for a step that the page lacks.
    for name in ["git", "pipx"]:
        (tools / name).symlink_to(shutil.which(name) or sys.exit(f"the tutorial needs {name} on PATH"))

    script = ""
    for number, step in enumerate(steps):
        log = f'"$LOGS/{number}'
        colour = "export CLICOLOR_FORCE=1" if is_pictured(step) else "unset CLICOLOR_FORCE"
        script += f"{colour}\n: >{log}.failures\"\ntrap 'echo $? >>{log}.failures\"' ERR\n"
        script += f'{{\n{step["commands"]}}} >{log}.out" 2>{log}.err"\n'
    environment = {name: value for name, value in os.environ.items() if KEPT_VARIABLES.fullmatch(name)}
    environment |= {"HOME": str(home), "PATH": f"{tools}:/usr/bin:/bin", "LANG": "C.UTF-8", "LOGS": str(scratch)}
    subprocess.run(["bash", "-c", script], cwd=home, env=environment, stdin=subprocess.DEVNULL, check=False)

    def read(number: int, kind: str) -> str:
        return (scratch / f"{number}.{kind}").read_text().replace(str(home), "/home/you")

    return [Outcome(read(n, "out"), read(n, "err"), read(n, "failures").split()) for n in range(len(steps))]


def is_pictured(step: re.Match[str]) -> bool:
    return "picture" in (step["comment"] or "")


def with_outputs(page: str, steps: list[re.Match[str]], outcomes: list[Outcome]) -> str:
    """The page with each output that differs in more than ids, dates and versions replaced."""
    for step, outcome in reversed(list(zip(steps, outcomes, strict=True))):
        printed = picture.STYLE.sub("", outcome.stdout)
        if step["shown"] is not None and UNSTEADY.sub("", step["shown"]) != UNSTEADY.sub("", printed):
            page = page[: step.start("shown")] + printed + page[step.end("shown") :]
    return page


def main(source: Path) -> int:
    page = PAGE.read_text()
    steps = list(STEP.finditer(page))
    if not steps or len(steps) != page.count("```sh"):
        sys.exit(f"{PAGE} has no commands, or an `sh` block that is indented or not closed")
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = follow(steps, source, Path(scratch).resolve())
    for step, outcome in zip(steps, outcomes, strict=True):
        expected = re.findall(r"exit (\d+)", step["comment"] or "")
        if outcome.failures != expected:
            output = outcome.stdout + outcome.stderr
            sys.exit(f"{step['commands']}{output}\nfailed with {outcome.failures}, and the page says {expected}")

    session = [(step["commands"], done.stdout) for step, done in zip(steps, outcomes, strict=True) if is_pictured(step)]
    differences: list[str] = []
    for path, fresh in [(PAGE, with_outputs(page, steps, outcomes)), (PICTURE, picture.draw(session))]:
        if "SCANSEAL_BLESS" in os.environ:
            path.write_text(fresh)
        differences += difflib.unified_diff(path.read_text().splitlines(), fresh.splitlines(), path.name, "printed")
    if differences:
        print(*differences, "If that is meant, run again with SCANSEAL_BLESS=1.", sep="\n")
        return 1
    print(f"The {len(steps)} steps of the tutorial did what the page shows.")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
