"""Enhancing a corpus."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator

import joblib

from chime_bss.batch import fingerprints
from chime_bss.batch.folder import RECIPE, REPORT
from chime_bss.batch.job import Job
from chime_bss.batch.plan import Item, Plan, make_plan
from chime_bss.batch.records import Record
from chime_bss.batch.report import Summary, finish
from chime_bss.batch.rounds import rounds
from chime_bss.batch.workers import Block, Outcome, Pool, WorkersLost, start_pool
from chime_bss.corpus import data_directory
from chime_bss.corpus.audio import write_wav
from chime_bss.corpus.files import cannot_write, replacing, write_text
from chime_bss.corpus.recording import Recording
from chime_bss.errors import InputError
from chime_bss.pipeline import blocks
from chime_bss.pipeline.results import Enhanced
from chime_bss.pipeline.warmup import compile_once

Say = Callable[[str], None]
Progress = Callable[[float, float], None]  # seconds of audio: done, total


def enhance_corpus(
    job: Job,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    say: Say = lambda _: None,
    progress: Progress = lambda *_: None,
) -> Summary:
    """Do what is left of `job`, on `jobs` processes or on the Dask cluster at `scheduler`.

    Raises a ChimeBssError for a wrong call or input. Failed utterances are in the summary.
    """
    plan = make_plan(job)
    jobs = jobs or joblib.cpu_count()
    needed = sum(1 + item.seconds // job.recipe.blocks.seconds for item in plan.pending)
    run = _Run(plan, say, progress)
    stopped = None
    with start_pool(int(min(jobs, max(needed, 1))), scheduler) as pool, plan.folder.opened():
        try:
            prepare(plan, say)
            if plan.pending and not scheduler:
                compile_once(job.recipe, say)
            for items in rounds(plan, jobs):
                run.enhance(items, pool)
        except WorkersLost as error:
            stopped = str(error)
        except OSError as error:
            stopped = cannot_write(plan.folder.path, error)
        summary = finish(plan)
    return dataclasses.replace(summary, enhanced=run.enhanced, stopped=stopped or summary.stopped)


def prepare(plan: Plan, say: Say) -> None:
    """Take all that is out of date out of Kaldi's sight first, so that a crash leaves no mix."""
    folder, job = plan.folder, plan.job
    for warning in plan.warnings:
        say(f"Warning: {warning}")
    if plan.pending or plan.outdated:
        (folder.path / REPORT).unlink(missing_ok=True)
        if plan.corpus.write_tables:
            (folder.path / data_directory.FOLDER / "wav.scp").unlink(missing_ok=True)
    for output in plan.outdated:
        folder.set_aside(output)
    write_text(folder.path / RECIPE, job.resolved_recipe(), folder.scratch)


class _Run:
    def __init__(self, plan: Plan, say: Say, progress: Progress) -> None:
        self.plan, self.recipe, self.folder = plan, plan.job.recipe, plan.folder
        self.say, self.progress = say, progress
        self.enhanced = 0
        self.done_seconds = self.total_seconds = 0.0

    def enhance(self, items: list[Item], pool: Pool) -> None:
        work = []
        for item in sorted(items, key=lambda item: -item.seconds):
            if item.recording and self._still_stands(item, item.recording):
                item.seconds = 0
                continue
            self.folder.set_aside(item.utterance.output)
            if item.recording:
                work.append((item, item.recording, self._spans(item.recording)))
            else:
                self._fail(item, str(item.problem))
        if not work:
            return
        self.total_seconds = sum(item.seconds for item in self.plan.pending)
        self.progress(self.done_seconds, self.total_seconds)
        outcomes = pool(Block(self.recipe, r, span) for _, r, spans in work for span in spans)
        for item, recording, spans in work:
            its_own = itertools.islice(outcomes, len(spans))
            try:
                self._store(item, recording, spans, its_own)
            except InputError as error:
                self._fail(item, str(error))
                for _ in its_own:  # the blocks after the one that failed
                    pass
            self.done_seconds += item.seconds
            self.progress(self.done_seconds, self.total_seconds)
        next(outcomes, None)  # lets joblib see that it is finished, so that it keeps its workers

    def _spans(self, recording: Recording) -> list[tuple[int, int]]:
        return blocks.spans(recording.samples, recording.rate, self.recipe)

    def _still_stands(self, item: Item, recording: Recording) -> bool:
        """Whether the files were only copied or touched. If so, note their new stamps."""
        if not (earlier := item.earlier):
            return False
        parts = (fingerprints.block_checksum(recording.read(*s)) for s in self._spans(recording))
        try:
            checksum = fingerprints.input_checksum(recording, parts)
        except InputError:
            return False
        if checksum != earlier.fingerprint["input_checksum"]:
            return False
        output = fingerprints.output_stamp(self.folder.path / item.utterance.output)
        stamps = earlier.fingerprint | {"input_stamp": item.stamp, "output_stamp": output}
        self.folder.record(Record(earlier.line, stamps, earlier.settings, recording.file_seconds))
        return True

    def _store(
        self,
        item: Item,
        recording: Recording,
        spans: list[tuple[int, int]],
        outcomes: Iterator[Outcome],
    ) -> None:
        reports, checksums, times = [], [], []

        def results() -> Iterator[Enhanced]:
            for (start, _), outcome in zip(spans, outcomes, strict=True):
                if isinstance(outcome, str):
                    raise InputError(outcome)
                reports.append(outcome.enhanced.report)
                checksums.append(outcome.checksum)
                times.append(outcome.seconds)
                self.progress(self.done_seconds + start / recording.rate, self.total_seconds)
                yield outcome.enhanced

        rate, output = self.recipe.rate or recording.rate, item.utterance.output
        with replacing(self.folder.path / output, self.folder.scratch) as file:
            samples, gain = write_wav(file, blocks.join(spans, results(), recording.rate), rate)
            report = blocks.merge_reports(reports)
            report.warnings += recording.warnings
            facts = {"seconds": recording.seconds, "samples": samples, "rate": rate, "gain": gain}
            line = self._line(item, "done") | facts | vars(report) | {"time": round(sum(times), 3)}
            fingerprint = {
                "input_stamp": item.stamp,
                "input_checksum": fingerprints.input_checksum(recording, checksums),
                "output_stamp": fingerprints.output_stamp(file),
                "output_checksum": fingerprints.output_checksum(file),
            }
            # Before the file gets its name, so that no crash leaves one of unknown origin.
            self.folder.record(
                Record(line, fingerprint, self.plan.settings, recording.file_seconds)
            )
        self.folder.discard_outdated(output)
        self.enhanced += 1

    def _fail(self, item: Item, cause: str) -> None:
        self.say(f"Failed: {item.utterance.name}: {cause}")
        line = self._line(item, "failed") | {"error": cause}
        self.folder.record(Record(line, {"input_stamp": item.stamp}, self.plan.settings))

    @staticmethod
    def _line(item: Item, status: str) -> dict[str, object]:
        return {"utterance": item.utterance.name, "output": item.utterance.output, "status": status}
