"""Draws commands and their coloured output as a terminal window, in SVG."""

import html
import re
import textwrap

STYLE = re.compile(r"\x1b\[([\d;]*)m")
COLUMNS = 104
CHARACTER_WIDTH = 8.45
LINE_HEIGHT = 19
MARGIN = 20
ATTRIBUTES = {
    "1": 'font-weight="bold"',
    "2": 'fill="#9198a1"',
    "31": 'fill="#ff7b72"',
    "32": 'fill="#56d364"',
    "33": 'fill="#e3b341"',
}


def wrap(line: str) -> list[str]:
    """Breaks a long line between words, and lines the rest up with the text after the line's label."""
    plain = STYLE.sub("", line)
    if len(plain) <= COLUMNS:
        return [line]
    label = re.match(r" *\S+ {2,}", plain)
    indent = " " * (label.end() if label else 4)
    first, *rest = textwrap.wrap(plain, COLUMNS, subsequent_indent=indent, break_on_hyphens=False)
    # Only labels are coloured, so the part that is cut off holds no style.
    return [line.removesuffix(plain.removeprefix(first)), *rest]


def spans(line: str) -> str:
    parts = STYLE.split(line)
    codes: list[str] = []
    drawn = html.escape(parts[0])
    for style, text in zip(parts[1::2], parts[2::2], strict=True):
        codes = [] if style in ("", "0") else codes + style.split(";")
        attributes = " ".join(ATTRIBUTES[code] for code in codes)
        drawn += f"<tspan {attributes}>{html.escape(text)}</tspan>" if attributes and text else html.escape(text)
    return drawn


def draw(session: list[tuple[str, str]]) -> str:
    """`session` holds commands, one to a line, and what they printed."""
    lines: list[str] = []
    for commands, printed in session:
        lines += [f"\x1b[2m$\x1b[0m \x1b[1m{command}\x1b[0m" for command in commands.splitlines()]
        lines += [part for line in printed.splitlines() for part in wrap(line)]
    width = round(COLUMNS * CHARACTER_WIDTH) + 2 * MARGIN
    height = len(lines) * LINE_HEIGHT + 2 * MARGIN
    rows = [
        f'<text x="{MARGIN}" y="{MARGIN + 15 + number * LINE_HEIGHT}" xml:space="preserve">{spans(line)}</text>\n'
        for number, line in enumerate(lines)
        if line
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">\n'
        "<!-- Real output of docs/tutorial.md. To draw it again: SCANSEAL_BLESS=1 .ci/tutorial -->\n"
        '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n'
        '<g fill="#e6edf3" font-size="14" font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace">\n'
        f"{''.join(rows)}</g>\n</svg>\n"
    )
