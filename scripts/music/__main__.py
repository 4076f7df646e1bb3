"""Separate three instruments from three microphones, as Kitamura et al.'s poster does.

Prints each system's mean SDR improvement with its deviation over seeds, and its time on one
thread, and draws OUTPUT/convergence.png. A second run reuses what the first one finished.
"""

import math
from pathlib import Path

import click
import joblib
import numpy as np
from threadpoolctl import threadpool_limits

import chime_bss
from chime_bss.cli import options
from chime_bss.cli.progress import Progress
from chime_bss.errors import import_extra
from chime_bss.evaluation.signals import sdr
from scripts.command import Script
from scripts.music import band, results
from scripts.music.trial import OURS, PEERS, Trial, trial, version_of, with_iterations

USUAL_PEERS = ["pyroomacoustics_ilrma", "ssspy_ilrma"]
# Where our curves are sampled, as shares of the recipe's iterations. Each is a run of its own.
CHECKPOINTS = (0.05, 0.15, 0.4, 1)


@click.command(cls=Script, help=__doc__)
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seeds", type=click.IntRange(1), default=10, help="Trials of each system.")
@click.option("--ssspy-seeds", type=click.IntRange(1), help="Fewer for ssspy: each takes minutes.")
@click.option("--seconds", type=click.FloatRange(2, 600), default=8, help="The music's length.")
@click.option(
    "--system",
    "systems",
    type=click.Choice([*OURS, *PEERS]),
    multiple=True,
    default=OURS,
    help="Repeatable.",
)
@click.option("--peers", "with_peers", is_flag=True, help=f"Add {' and '.join(USUAL_PEERS)}.")
@options.overrides
def main(
    output: Path,
    seeds: int,
    ssspy_seeds: int | None,
    seconds: float,
    systems: tuple[str, ...],
    with_peers: bool,
    overrides: tuple[str, ...],
) -> None:
    recipes = {
        system: chime_bss.load_recipe(PEERS.get(system, system), overrides)
        for system in [*systems, *(USUAL_PEERS if with_peers else ())]
    }
    # What is not installed is missed now, and not after the long work.
    versions = {system: version_of(system) for system in recipes}
    import_extra("matplotlib", "benchmark")
    mixture, images = band.record(seconds)
    unprocessed = sdr(images, mixture[[0] * len(images)]).mean()
    remembered = joblib.Memory(output / "trials", verbose=0).cache(trial)

    def run(system: str, iterations: int, seed: int) -> Trial:
        recipe = with_iterations(recipes[system], iterations).model_copy(update={"seed": seed})
        found = remembered(system, recipe.model_dump_json(), mixture, images, versions[system])
        return found._replace(sdr=found.sdr - unprocessed)

    curves = {}
    for system, recipe in recipes.items():
        last = recipe.method.model_dump()["iterations"]
        shares = CHECKPOINTS if system in OURS else (1,)
        counts = sorted({math.ceil(share * last) for share in shares})
        total = (system.startswith("ssspy") and ssspy_seeds) or seeds
        trials = []
        with threadpool_limits(1), Progress(system, "seeds") as progress:
            progress(0, total)
            for seed in range(total):
                trials.append([run(system, iterations, seed) for iterations in counts])
                progress(seed + 1, total)
        curves[system] = np.array(trials).T
    click.echo(results.table(curves))
    results.draw(curves, output / "convergence.png")


if __name__ == "__main__":
    main()
