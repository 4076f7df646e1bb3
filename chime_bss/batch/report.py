"""Merging every job's records into report.jsonl, the tables and the closing summary."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from chime_bss.batch.folder import REPORT
from chime_bss.batch.plan import Plan
from chime_bss.batch.records import Record
from chime_bss.corpus.files import cannot_write, write_text
from chime_bss.corpus.utterance import Finished
from chime_bss.corpus.wording import count, some

Line = dict[str, Any]


@dataclass
class Summary:
    """The state of a job's utterances, whichever run made them."""

    lines: list[Line]  # as in report.jsonl
    warnings: list[str] = field(default_factory=list)  # about the corpus as a whole
    enhanced: int = 0  # by this run
    stopped: str | None = None  # why the run ended early

    @property
    def complete(self) -> bool:
        return not self.stopped and all(line["status"] == "done" for line in self.lines)

    def describe(self) -> list[str]:
        failed = [line for line in self.lines if line["status"] == "failed"]
        done = [line for line in self.lines if line["status"] == "done"]
        notes = Counter(note for line in done for note in _notes(line))
        text = [f"Warning: {warning}" for warning in self.warnings]
        text += [f"Warning for {count(n, 'utterance')}: {note}" for note, n in notes.most_common()]
        if failed:
            text.append(f"Failed: {some([line['utterance'] for line in failed], 10)}")
        if self.stopped:
            text.append(f"Stopped: {self.stopped}. Run it again, without --force, for the rest.")
        left = len(self.lines) - len(done) - len(failed)
        text.append(
            f"{len(done)} of {count(len(self.lines), 'utterance')} done ({self.enhanced} in this "
            f"run), {len(failed)} failed, {f'{left} not done, ' if left else ''}"
            f"{count(notes.total() + len(self.warnings), 'warning')}."
        )
        return text


def _notes(line: Line) -> set[str]:
    # Without their numbers, warnings of one kind are counted together.
    notes = {re.sub(r"\d+(\.\d+)?", "N", warning) for warning in line["warnings"]}
    facts = {
        "a failed microphone was dropped": line["dropped"],
        "a channel of the recipe is missing": line["missing"],
        "scaled down so as not to clip": line["gain"] < 1,
    }
    return notes | {note for note, applies in facts.items() if applies}


def finish(plan: Plan) -> Summary:
    """Write the report and the tables from what the folder holds now."""
    folder, stopped = plan.folder, None
    # A shard that ends at the same moment must not leave its older view on top of ours.
    for _ in range(3):
        activity = folder.activity()
        lines, finished = _merge(plan)
        tried = all(lines[u.name]["status"] in ("done", "failed") for u in plan.selected)
        try:
            text = "".join(json.dumps(line) + "\n" for line in lines.values())
            write_text(folder.path / REPORT, text, folder.scratch)
            if plan.corpus.write_tables and tried:
                plan.corpus.write_tables(folder.path, folder.scratch, finished)
        except OSError as error:
            stopped = cannot_write(folder.path, error)
        if folder.activity() == activity:
            break
    mine = [lines[item.utterance.name] for item in plan.items]
    return Summary(mine, plan.warnings, stopped=stopped)


def _merge(plan: Plan) -> tuple[dict[str, Line], dict[str, Finished]]:
    present, history = plan.folder.survey()
    stamps = {item.utterance.name: item.stamp for item in plan.items}
    lines, finished = {}, {}

    def is_current(record: Record) -> bool:
        stamp = record.fingerprint["input_stamp"]
        same_input = stamps.get(record.line["utterance"], stamp) == stamp
        return same_input and record.settings == plan.settings

    for name, output, *_ in plan.corpus.utterances:
        last = history.get(output, [])[:1]
        candidates = present.get(output) or [record for record in last if record.failed]
        if record := next(filter(is_current, candidates), None):
            lines[name] = record.line
            if not record.failed:
                checksum = record.fingerprint["output_checksum"]
                finished[name] = Finished(checksum, record.recording_seconds)
        else:
            status = "outdated" if output in present else "pending"
            lines[name] = {"utterance": name, "output": output, "status": status}
    return lines, finished
