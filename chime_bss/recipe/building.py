"""From entries to a recipe: the schema gives each value its type, or explains what is wrong."""

import contextlib
from collections.abc import Sequence
from types import NoneType
from typing import Any

import yaml
from pydantic import ValidationError

from chime_bss.errors import RecipeError
from chime_bss.recipe.entries import Entry
from chime_bss.recipe.hints import either, suggestion
from chime_bss.recipe.kinds import Kind, describe, dotted_keys, kinds_of, sections, words
from chime_bss.recipe.schema import Recipe, Section

Overrides = Sequence[tuple[list[str], Entry]]

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NULLS = ("", "~", "null")


def build_recipe(document: Entry, overrides: Overrides) -> tuple[Recipe, dict[str, str]]:
    """The recipe, and the place of each dotted key that was given."""
    if not isinstance(document.node, yaml.MappingNode):
        raise document.error("a recipe is lines of `key: value`. See `chime-bss recipes NAME`.")
    places: dict[str, str] = {}
    return _section([Recipe], None, document, overrides, "", places), places


def _section(
    models: list[type[Section]],
    default: Any,
    entry: Entry,
    overrides: Overrides,
    prefix: str,
    places: dict[str, str],
) -> Any:
    entries = entry.keys(prefix) if isinstance(entry.node, yaml.MappingNode) else {}
    if entry.text is not None and not _is_null(entry):
        entries["name"] = entry
    written_for = _choose(models, default, entries.get("name"))

    deeper: dict[str, list[tuple[list[str], Entry]]] = {}
    for (key, *rest), override in overrides:
        if rest:
            deeper.setdefault(key, []).append((rest, override))
            entries.setdefault(key, override.emptied())
        else:
            entries[key], deeper[key] = override, []

    model = _choose(models, default, entries.get("name"))
    if model is None:
        raise _wrong_value(f"{prefix}name", _names(models), entries.get("name", entry))
    if written_for is not None:
        # An override of the name leaves behind the keys that only the old choice knows.
        for key in written_for.model_fields.keys() - model.model_fields.keys() - deeper.keys():
            entries.pop(key, None)

    values = {}
    for key, given in entries.items():
        if key not in model.model_fields:
            raise _unknown_key(prefix, key, model, given)
        field = model.model_fields[key]
        places[prefix + key] = given.place
        values[key] = _value(
            kinds_of(field), field.default, given, deeper.get(key, []), prefix + key, places
        )
    if "name" in model.model_fields and hasattr(default, "name"):
        values.setdefault("name", default.name)
    try:
        return model.model_validate(values, strict=True)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        kinds = kinds_of(model.model_fields[key])
        raise _wrong_value(prefix + key, kinds, entries.get(key, entry.emptied())) from None


def _choose(models: list[type[Section]], default: Any, name: Entry | None) -> type[Section] | None:
    if len(models) == 1:
        return models[0]
    wanted = name.parsed().text if name else getattr(default, "name", None)
    return next((model for model in models if wanted in words(_names([model]))), None)


def _names(models: list[type[Section]]) -> list[Kind]:
    fields = [model.model_fields["name"] for model in models if "name" in model.model_fields]
    return [kind for field in fields for kind in kinds_of(field)]


def _value(
    kinds: Sequence[Kind],
    default: Any,
    entry: Entry,
    overrides: Overrides,
    key: str,
    places: dict[str, str],
) -> Any:
    """The entry as one of `kinds`. What fits none stays as written, for validation to refuse."""
    types, models = {kind.type for kind in kinds}, sections(kinds)
    if overrides and not models:
        raise overrides[0][1].error(f"{key} has no keys inside it. Use --set {key}=VALUE.")
    if not any(kind.type is str and kind.choice is None for kind in kinds):
        entry = entry.parsed()
    if _is_null(entry) and NoneType in types and not overrides:
        return None
    if models:
        # `method: ilrma` is short for `method: {name: ilrma}`.
        named = entry.text is not None and _names(models) and not _is_null(entry)
        if isinstance(entry.node, yaml.MappingNode) or named or (overrides and _is_null(entry)):
            return _section(models, default, entry, overrides, f"{key}.", places)
    for kind in kinds:
        if kind.items and entry.text not in words(kinds):
            return tuple(_value(kind.items, None, item, [], key, places) for item in entry.items())
    if entry.text is None:
        return entry.node
    if bool in types and entry.text.lower() in _FLAGS:
        return _FLAGS[entry.text.lower()]
    return _number(entry.text) if types & {int, float} else entry.text


def _is_null(entry: Entry) -> bool:
    node = entry.node
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value.lower() in _NULLS


def _number(text: str) -> int | float | str:
    with contextlib.suppress(ValueError):
        return int(text)
    with contextlib.suppress(ValueError):
        number = float(text)
        return int(number) if number.is_integer() else number
    return text


def _wrong_value(key: str, kinds: Sequence[Kind], entry: Entry) -> RecipeError:
    if entry.text is not None:
        found, hint = repr(entry.text), suggestion(entry.text, words(kinds))
    elif isinstance(entry.node, yaml.SequenceNode):
        found, hint = f"[{', '.join(item.text or '...' for item in entry.items())}]", ""
    else:
        found, hint = "a section", ""
    return entry.error(f"{key} must be {describe(kinds)}, not {found}.{hint}")


def _unknown_key(prefix: str, key: str, model: type[Section], entry: Entry) -> RecipeError:
    known = [prefix + name for name in model.model_fields]
    # A right key at the wrong depth is a slip of indentation or a forgotten prefix.
    elsewhere = dict.fromkeys(
        other
        for other in dotted_keys(Recipe)
        if other.split(".")[-1] == key and other != prefix + key
    )
    if prefix + key in dotted_keys(Recipe):
        hint = " Write it inside its section."
        if "." not in key:
            hint = f" It belongs to another {prefix}name than {either(words(_names([model])))}."
    elif elsewhere:
        hint = f" Did you mean {either(elsewhere)}?"
    else:
        hint = suggestion(key, model.model_fields)
    return entry.error(f"unknown key {prefix + key!r}.{hint or f' Use {either(known)}.'}")
