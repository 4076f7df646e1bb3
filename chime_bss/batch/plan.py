"""Deciding what is left to do. Planning writes nothing and reads no samples."""

from collections import Counter
from dataclasses import dataclass, field

from chime_bss.batch import fingerprints, guards
from chime_bss.batch.folder import OutputFolder
from chime_bss.batch.job import Job
from chime_bss.batch.records import Record
from chime_bss.batch.shards import take_shard, weight
from chime_bss.corpus.discovery import discover, select
from chime_bss.corpus.recording import Recording, open_recording
from chime_bss.corpus.utterance import Corpus, Utterance
from chime_bss.corpus.wording import count, some
from chime_bss.errors import InputError
from chime_bss.recipe.schema import Recipe


@dataclass
class Item:
    """An utterance of this job."""

    utterance: Utterance
    stamp: str
    seconds: float = 0
    done: bool = False
    earlier: Record | None = None  # its output stands if the audio proves to be the same
    recording: Recording | None = None  # once the headers are read
    problem: str | None = None

    def examine(self, recipe: Recipe, utterance: Utterance) -> None:
        """Read the headers of `utterance`: this one, with files in place of any commands."""
        try:
            self.recording = open_for(recipe, utterance)
        except InputError as error:
            self.problem, self.seconds = str(error), 0
        else:
            self.seconds = self.recording.seconds
            guards.check_channel_limit(utterance.name, self.recording)


@dataclass
class Plan:
    job: Job
    folder: OutputFolder
    corpus: Corpus
    selected: list[Utterance]  # of all shards
    settings: fingerprints.Settings
    items: list[Item] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)  # files to set aside before any work
    warnings: list[str] = field(default_factory=list)

    @property
    def pending(self) -> list[Item]:
        return [item for item in self.items if not item.done]


def wanted_channels(recipe: Recipe) -> tuple[int, ...] | None:
    return None if recipe.channels == "all" else recipe.channels


def open_for(recipe: Recipe, utterance: Utterance) -> Recording:
    reference = None if recipe.reference == "auto" else recipe.reference
    return open_recording(utterance, wanted_channels(recipe), reference)


def make_plan(job: Job, run_pipes: bool = True) -> Plan:
    source, output = job.input_path(), job.output_path()
    # A recipe is data, so one that names a wav.scp cannot make its commands run.
    corpus = discover(source, job.recipe.pattern, pipes=job.input is not None)
    selected = select(corpus.utterances, job.include)
    guards.check_places(source, output)
    guards.check_output(corpus, output, job.force)
    guards.check_multichannel(corpus.utterances, source, run_pipes)

    plan = Plan(job, OutputFolder(output), corpus, selected, fingerprints.settings_of(job.recipe))
    plan.warnings += corpus.warnings
    wanted = wanted_channels(job.recipe)
    for utterance in take_shard(selected, *job.shard) if job.shard else selected:
        plan.items.append(Item(utterance, fingerprints.input_stamp(utterance, wanted)))
    _compare_with_outputs(plan)
    for item in plan.pending:
        if any(source.piped for source in item.utterance.sources):
            item.seconds = weight(item.utterance)
        else:
            item.examine(job.recipe, item.utterance)
    plan.warnings += _missing_channels(plan.pending, wanted or ())
    return plan


def _compare_with_outputs(plan: Plan) -> None:
    job, folder = plan.job, plan.folder
    present, history = folder.survey()
    mine = {item.utterance.output: item for item in plan.items}
    known = {utterance.output for utterance in plan.corpus.utterances}
    foreign, others, strays = [], {}, []
    for output, records in present.items():
        current = [record for record in records if record.settings == plan.settings]
        if records and not current:
            others[output] = records[0].settings
        elif output not in known:
            strays.append(output)
        if not (item := mine.get(output)):
            continue
        if output not in history:
            foreign.append(output)
        if job.force or not current:
            plan.outdated.append(output)
            continue
        stamps = item.stamp, fingerprints.output_stamp(folder.path / output)
        item.earlier, item.seconds = current[0], current[0].line["seconds"]
        item.done = not fingerprints.stamp_is_blind(item.utterance) and any(
            (r.fingerprint["input_stamp"], r.fingerprint["output_stamp"]) == stamps for r in current
        )

    if foreign:
        guards.check_not_inputs(plan.corpus, [folder.path / output for output in foreign])
    if others and not job.force:
        changes = fingerprints.differences(next(iter(others.values())), plan.settings)
        raise InputError(
            f"{folder.path} has {count(len(others), 'file')} made with other settings: "
            f"{some(changes, 8)}.\nChoose another OUTPUT, or redo them with --force."
        )
    if foreign and not job.force:
        raise InputError(
            f"{folder.path} has {count(len(foreign), 'file')} that chime-bss has no record of: "
            f"{some(foreign)}.\nChoose another OUTPUT, or replace them with --force."
        )
    if left := [output for output in others if output not in mine]:
        fate = "left to the other shards" if job.shard else "renamed to *.wav.outdated"
        plan.warnings.append(f"{count(len(left), 'file')} of other settings {fate}: {some(left)}")
        plan.outdated += [] if job.shard else left
    if strays:
        plan.warnings.append(
            f"{count(len(strays), 'wav file')} in OUTPUT but not from this INPUT, which Kaldi "
            f"would decode too: {some(strays)}"
        )


def _missing_channels(items: list[Item], wanted: tuple[int, ...]) -> list[str]:
    lacking: dict[int, list[str]] = {channel: [] for channel in wanted}
    for item in items:
        named = [source.channel for source in item.utterance.sources if source.channel]
        present = item.recording.channels if item.recording else named or wanted
        for channel in set(wanted) - set(present):
            lacking[channel].append(item.utterance.name)
    return [
        f"channel {channel} is missing from {count(len(names), 'utterance')}: {some(names)}"
        for channel, names in lacking.items()
        if names
    ]


def describe(plan: Plan) -> list[str]:
    """A table of utterances and hours per set, and the problems found."""
    columns = ("utterances", "hours", "done", "to do")
    sets: dict[str, Counter[str]] = {}
    for item in plan.items:
        for name in (item.utterance.group, "all sets"):
            row = sets.setdefault(name, Counter())
            row.update({"utterances": 1, "done" if item.done else "to do": 1})
            row["ms"] += round(item.seconds * 1000)
    sets["all sets"] = sets.pop("all sets", Counter())
    width = max(map(len, sets))
    lines = [f"{'set':{width}}" + "".join(f"{column:>12}" for column in columns)]
    for name, row in sets.items():
        cells = row["utterances"], f"{row['ms'] / 3.6e6:.3f}", row["done"], row["to do"]
        lines.append(f"{name:{width}}" + "".join(f"{cell:>12}" for cell in cells))
    lines += [f"Warning: {warning}" for warning in plan.warnings]
    lines += [f"Would fail: {i.utterance.name}: {i.problem}" for i in plan.items if i.problem]
    if unread := [item for item in plan.pending if not (item.recording or item.problem)]:
        lines.append(f"Not checked, since commands were not run: {count(len(unread), 'utterance')}")
    return lines
