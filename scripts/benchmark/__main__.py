"""Time chime-bss and its peers from PyPI on the same input and one thread, and print the ratios.

Name the SECTIONS to run, or none for all. Times are by the wall clock: use a quiet machine.
"""

import platform
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import click
import joblib
from llvmlite import binding
from threadpoolctl import threadpool_info, threadpool_limits

import chime_bss
from chime_bss.errors import import_extra
from chime_bss.evaluation import markdown
from chime_bss.pipeline.warmup import compile_once
from scripts.benchmark import iterations, recipes, whole_runs
from scripts.benchmark.inputs import Bench
from scripts.command import Script

# Each yields its table's header, then its rows. Its docstring is the table's title.
SECTIONS = {
    section.__name__: section
    for section in [
        *(iterations.targets, iterations.limit, iterations.sizes),
        *(recipes.recipes, recipes.separate, recipes.forms),
        *(whole_runs.throughput, whole_runs.startup, whole_runs.memory, whole_runs.evaluate),
    ]
}
PEERS = ("pyroomacoustics", "ssspy")


def describe_machine() -> str:
    packages = ", ".join(f"{p} {version(p)}" for p in ("chime-bss", "numpy", "numba", *PEERS))
    blas = {f"{i['internal_api']} {i.get('architecture', '')}".strip() for i in threadpool_info()}
    return (
        f"{joblib.cpu_count()} cores of {binding.get_host_cpu_name()}; {', '.join(sorted(blas))}; "
        f"Python {platform.python_version()}, {packages}"
    )


@click.command(cls=Script, help=__doc__)
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--corpus",
    type=click.Path(exists=True, path_type=Path),
    help="A 16 kHz corpus to take the speech from, and to time --jobs on. Else the example corpus.",
)
@click.option(
    "--slowest-peer",
    default=1.0,
    metavar="SECONDS",
    help="In `sizes`, leave out peers that are expected to take longer for an iteration.",
)
def main(sections: tuple[str, ...], corpus: Path | None, slowest_peer: float) -> None:
    # Loaded first, so that the thread limit below reaches their libraries too.
    for peer in PEERS:
        import_extra(peer, "benchmark")
    compile_once(chime_bss.Recipe(), lambda line: click.echo(line, err=True))
    click.echo(describe_machine())
    with tempfile.TemporaryDirectory(prefix="chime-bss-") as scratch, threadpool_limits(1):
        bench = Bench(Path(scratch), corpus, slowest_peer)
        for name in dict.fromkeys(sections or SECTIONS):
            start = time.monotonic()
            header, *rows = SECTIONS[name](bench)
            click.echo(f"\n## {SECTIONS[name].__doc__}\n\n{markdown.table(header, rows)}")
            click.echo(f"({name} took {time.monotonic() - start:.0f} s)", err=True)


if __name__ == "__main__":
    main()
