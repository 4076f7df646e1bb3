"""What the user wrote, in a file or after `--set`, with where it stands. No value has a type yet.

YAML's own typing would read 010 as 8 and 1e-3 as text, so the schema decides instead.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from chime_bss.errors import RecipeError


@dataclass(frozen=True)
class Entry:
    node: yaml.Node
    source: str  # the file, followed by the override if this is one
    override: bool = False
    verbatim: bool = False  # the text of an override, not yet read as YAML
    line: int | None = None

    @property
    def place(self) -> str:
        return self.source if self.line is None else f"{self.source}, line {self.line}"

    @property
    def text(self) -> str | None:
        """None for a list or a section."""
        return self.node.value if isinstance(self.node, yaml.ScalarNode) else None

    def error(self, message: str) -> RecipeError:
        return RecipeError(f"{self.place}: {message}")

    def emptied(self) -> "Entry":
        """No value, at the same place."""
        return replace(self, node=_scalar(""))

    def parsed(self) -> "Entry":
        return _parse(self.node.value, self.source, override=True) if self.verbatim else self

    def keys(self, prefix: str) -> dict[str, "Entry"]:
        """The entries of a section, whose dotted keys start with `prefix`."""
        entries: dict[str, Entry] = {}
        for key, node in self.node.value:
            entry = replace(self, node=node, line=None if self.override else _line(key.start_mark))
            if not isinstance(key, yaml.ScalarNode):
                raise entry.error("a key must be a word. Put quotes around text with { or [.")
            if key.value in entries:
                first = entries[key.value].line
                also = f", first on line {first}" if first else ""
                raise entry.error(f"{prefix}{key.value} is given twice{also}. Keep one.")
            entries[key.value] = entry
        return entries

    def items(self) -> list["Entry"]:
        """The entries of a list, which may also be typed as `1,3,4` or `1 3 4`."""
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else [self.node]
        items: list[yaml.Node] = []
        for node in nodes:
            if isinstance(node, yaml.ScalarNode):
                items += map(_scalar, node.value.replace(",", " ").split())
            else:
                items.append(node)
        return [replace(self, node=item) for item in items]


def read_file(path: Path) -> Entry:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RecipeError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise RecipeError(f"{path}: this is not UTF-8 text. Save the recipe as UTF-8.") from error
    return _parse(text, str(path), override=False)


def read_override(override: str, path: Path) -> tuple[list[str], Entry]:
    """`a.b=c` as the keys [a, b] and the entry c."""
    key, equals, text = override.partition("=")
    keys = key.strip().split(".")
    if not equals or not all(keys):
        raise RecipeError(f"--set takes KEY=VALUE, such as method.iterations=50, not {override!r}.")
    source = f"{path} with --set {override!r}"
    return keys, Entry(_scalar(text.strip()), source, override=True, verbatim=True)


def _parse(text: str, source: str, override: bool) -> Entry:
    try:
        # YAML takes neither for a blank, but editors insert tabs and web pages no-break spaces.
        node = yaml.compose(text.expandtabs().replace("\u00a0", " "), yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        problem, line = str(error).splitlines()[0], None
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark and not override:
            line = _line(error.problem_mark)
            start = f" from line {_line(error.context_mark)}" if error.context_mark else ""
            problem = f"{error.context}{start}, " * bool(error.context) + str(error.problem)
        raise Entry(_scalar(text), source, line=line).error(
            f"this is not valid YAML ({problem}). Indent with spaces, check the brackets, "
            "and put single quotes around text that holds {, [, : or \\."
        ) from error
    return Entry(node or _scalar(""), source, override)


def _scalar(text: str) -> yaml.ScalarNode:
    return yaml.ScalarNode("", text)


def _line(mark: yaml.Mark) -> int:
    return mark.line + 1
