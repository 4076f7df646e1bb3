"""The comparison of systems, as JSON and as a table."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from chime_bss.corpus.files import cannot_write, write_text
from chime_bss.corpus.layouts.tree import CHIME_SET
from chime_bss.errors import InputError
from chime_bss.evaluation import markdown
from chime_bss.evaluation.scores import Score, Systems, totals
from chime_bss.evaluation.significance import bootstrap_interval, paired_p_value

_MEASURES = {"wer": ("WER %", ".1f"), "sdr": ("SDR dB", ".2f"), "estoi": ("ESTOI", ".3f")}


def as_json(systems: Systems) -> dict[str, Any]:
    overall = _overall(systems)
    return {
        name: {
            "all": overall[name],
            "sets": _totals_by(scores, str),
            "utterances": [asdict(score) for score in scores],
        }
        for name, scores in systems.items()
    }


def write_json(path: Path, systems: Systems, model: str | None) -> None:
    try:
        write_text(path, json.dumps({"asr": model, "systems": as_json(systems)}, indent=1) + "\n")
    except OSError as error:
        raise InputError(cannot_write(path, error)) from error


def as_table(systems: Systems) -> str:
    """A row for each measure and system, and a column for each set."""
    overall = _overall(systems)
    first = next(iter(systems))
    # CHiME results are quoted with the four environments pooled, unless that leaves one column.
    column_of = _pooled if len(_totals_by(systems[first], _pooled)) > 1 else str
    by_set = {name: _totals_by(scores, column_of) for name, scores in systems.items()}
    columns = list(by_set[first]) if len(by_set[first]) > 1 else []
    header = ["Measure", "System", *columns, "All"]
    if "wer" in overall[first]:
        header += ["95 % interval", "p"] if len(systems) > 1 else ["95 % interval"]
    rows = []
    for measure, (label, style) in _MEASURES.items():
        for name in systems if measure in overall[first] else ():
            groups = [*(by_set[name][column] for column in columns), overall[name]]
            row = [
                label,
                name,
                *(format(g[measure], style) if measure in g else "-" for g in groups),
            ]
            if measure == "wer":
                interval = overall[name]["wer_interval"]
                row.append("{:.1f} to {:.1f}".format(*interval) if interval else "-")
                if name != first:
                    row.append(f"{overall[name]['p']:.4f}")
            rows.append(row + [""] * (len(header) - len(row)))
    return markdown.table(header, rows, labels=2)


def _overall(systems: Systems) -> dict[str, dict[str, Any]]:
    """Each system's totals, with its WER's interval and its test against the first system."""
    overall: dict[str, dict[str, Any]] = {}
    baseline = None
    for name, scores in systems.items():
        overall[name] = totals(scores)
        if "wer" in overall[name]:
            errors, words = np.array([(score.errors, score.words) for score in scores]).T
            # One utterance would give an interval of no width.
            interval = bootstrap_interval(errors, words) if len(scores) > 1 else None
            overall[name]["wer_interval"] = interval
            if baseline is None:
                baseline = errors
            else:
                overall[name]["p"] = paired_p_value(errors, baseline)
    return overall


def _totals_by(scores: list[Score], group_of: Callable[[str], str]) -> dict[str, dict[str, float]]:
    groups = defaultdict(list)
    for score in scores:
        groups[group_of(score.set)].append(score)
    return {group: totals(groups[group]) for group in sorted(groups)}


def _pooled(set_name: str) -> str:
    match = CHIME_SET.fullmatch(set_name)
    return f"{match[1]}05_{match[2]}" if match else set_name
