"""Tables that line up in a terminal and render as Markdown."""

import re
from collections.abc import Sequence

# An underscore inside a word is no markup.
_MARKUP = re.compile(r"[\\|`*<\[&~$]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    """The text with control characters and undecodable bytes spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> str:
    """The first `labels` columns are set to the left, and the rest to the right."""
    cells = [[_MARKUP.sub(r"\\\g<0>", printable(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (w - 1) + "-:"[i >= labels] for i, w in enumerate(widths)])
    padded = [
        [(cell.ljust if i < labels else cell.rjust)(widths[i]) for i, cell in enumerate(row)]
        for row in cells
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)
