"""What the schema allows for a key, read from its annotations and put into words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from chime_bss.recipe.hints import either
from chime_bss.recipe.schema import Section

_NOUNS = {
    int: "a whole number",
    float: "a number",
    str: "text",
    bool: "true or false",
    NoneType: "null",
}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


@dataclass(frozen=True)
class Kind:
    """One of the forms that a value may take."""

    type: Any
    bounds: Sequence[Any] = ()
    choice: Any = None  # the one value of a literal
    items: Sequence["Kind"] = ()  # of a list


def kinds_of(field: FieldInfo) -> list[Kind]:
    return list(_kinds(field.annotation, field.metadata))


def _kinds(annotation: Any, bounds: Sequence[Any] = ()) -> Iterator[Kind]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _kinds(arguments[0], [*bounds, *getattr(arguments[1], "metadata", ())])
    elif origin in (Union, UnionType):
        for argument in arguments:
            yield from _kinds(argument, bounds)
    elif origin is Literal:
        yield from (Kind(type(choice), choice=choice) for choice in arguments)
    elif origin is tuple:
        yield Kind(tuple, items=list(_kinds(arguments[0])))
    else:
        yield Kind(annotation, bounds)


def sections(kinds: Sequence[Kind]) -> list[type[Section]]:
    return [kind.type for kind in kinds if issubclass(kind.type, Section)]


def words(kinds: Sequence[Kind]) -> list[str]:
    """The fixed words that are valid values."""
    flags = ["true", "false"] if any(kind.type is bool for kind in kinds) else []
    return flags + [kind.choice for kind in kinds if isinstance(kind.choice, str)]


def dotted_keys(model: type[Section]) -> Iterator[str]:
    """Every key at or below `model`, under any choice of its sections."""
    for key, field in model.model_fields.items():
        yield key
        for section in sections(kinds_of(field)):
            yield from (f"{key}.{inner}" for inner in dotted_keys(section))


def describe(kinds: Sequence[Kind]) -> str:
    """Such as "a whole number (at least 2, at most 16) or channels"."""
    return either(dict.fromkeys(map(_describe, kinds)))


def _describe(kind: Kind) -> str:
    if kind.choice is not None:
        return str(kind.choice)
    if kind.items:
        return f"a list with each item {describe(kind.items)}"
    if issubclass(kind.type, Section):
        keys = ["name"] if "name" in kind.type.model_fields else kind.type.model_fields
        return "a section such as {" + ", ".join(f"{key}: ..." for key in keys) + "}"
    bounds = [
        f"{phrase} {getattr(bound, attribute)}"
        for bound in kind.bounds
        for attribute, phrase in _BOUNDS.items()
        if hasattr(bound, attribute)
    ]
    return _NOUNS[kind.type] + (f" ({', '.join(bounds)})" if bounds else "")
