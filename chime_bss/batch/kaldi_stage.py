"""A stage of a Kaldi recipe: shards launched through run.pl, queue.pl or slurm.pl."""

import dataclasses
import fnmatch
import glob
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from chime_bss.batch.fingerprints import digest
from chime_bss.batch.folder import RECIPE
from chime_bss.batch.job import Job
from chime_bss.batch.plan import make_plan
from chime_bss.batch.report import Summary, finish
from chime_bss.batch.run import Say, prepare
from chime_bss.corpus.discovery import discover
from chime_bss.corpus.files import cannot_write, write_text
from chime_bss.corpus.layouts.tree import CHIME_SET
from chime_bss.corpus.wording import count, some
from chime_bss.errors import InputError
from chime_bss.pipeline.warmup import compile_once


def default_recipe(source: str) -> str:
    """The baseline's two scripts have one command line, so the input tells the track."""
    utterances = discover(source, pipes=True).utterances
    return "2ch_best" if max(len(each.sources) for each in utterances) == 2 else "6ch_best"


def run_stage(job: Job, launcher: str, parts: int, evaluation: bool, say: Say) -> Summary:
    """Run `parts` shards through `launcher`, then check every file and merge the reports."""
    command = launcher.split()  # as the shell does with $cmd
    if not (command and shutil.which(command[0])):
        raise InputError(
            f"--cmd {launcher!r} was not found. Run this from a recipe's folder, whose path.sh "
            "puts Kaldi's utils on the PATH."
        )
    job = dataclasses.replace(job, include=_baseline_sets(job, evaluation))
    plan = make_plan(job)
    with plan.folder.opened():
        try:
            # --force acts here and only here, so that a requeued job goes on where it was.
            prepare(plan, say)
            script = _write_script(job)
        except OSError as error:
            raise InputError(cannot_write(plan.folder.path, error)) from error
        status, pending = 0, len(plan.pending)
        if pending:
            compile_once(job.recipe, say)
            log = script.with_name("enhance.JOB.log")
            say(f"Enhancing {count(pending, 'utterance')} in {count(parts, 'job')}; logs: {log}")
            shard = ["bash", str(script), "--shard", f"JOB/{parts}"]
            status = subprocess.call([*command, f"JOB=1:{parts}", str(log), *shard])
        summary = finish(plan)
    for line in summary.lines:
        if line["status"] == "failed":
            say(f"Failed: {line['utterance']}: {line['error']}")
    states = [line["status"] for line in summary.lines]
    summary.enhanced = max(0, states.count("done") - (len(states) - pending))
    if status and "failed" not in states:
        summary.stopped = f"{command[0]} ended with status {status}; see {script.parent}"
    return summary


def _baseline_sets(job: Job, evaluation: bool) -> list[str]:
    """The baseline takes only the real and simulated sets, not the booth recordings."""
    corpus = discover(job.input_path(), job.recipe.pattern, pipes=True)
    found = sorted({utterance.group for utterance in corpus.utterances})
    sets = [name for name in found if CHIME_SET.fullmatch(name)] or found
    for wanted in job.include:
        if not fnmatch.filter(sets, wanted):
            raise InputError(f"--include {wanted!r} matches none of the sets: {some(sets, 24)}.")
    if job.include:
        sets = [name for name in sets if any(fnmatch.fnmatch(name, g) for g in job.include)]
    sets = [name for name in sets if evaluation or not name.startswith("et05")]
    if not sets:
        raise InputError(f"--eval-flag false leaves nothing of {job.input_path()}.")
    return [] if sets == found else [glob.escape(name) for name in sets]


def _write_script(job: Job) -> Path:
    """Put the user's paths in a script, where no launcher sees them.

    Launchers pass their arguments through a shell unquoted, and replace every JOB in them.
    """
    output = job.output_path()
    name = re.sub(r"[^a-z0-9_]", "_", output.name.lower())[:64]
    script = Path("exp", "chime_bss", f"{name}_{digest(str(output))[:6]}", "enhance.sh")
    recipe = script.with_name(RECIPE)
    write_text(recipe, job.resolved_recipe())
    words = [sys.executable, "-P", "-m", "chime_bss", "enhance", "--jobs", "1"]
    words += ["--config", str(recipe), *(f"--include={each}" for each in job.include)]
    words += [str(job.input_path()), str(output)]
    write_text(script, f'#!/usr/bin/env bash\nexec {shlex.join(words)} "$@"\n')
    return script
