"""`chime-bss demo`."""

import shlex
from pathlib import Path
from statistics import fmean

import click

from chime_bss.cli.running import conclude, until_signal


@click.command("demo")
@click.argument(
    "folder", metavar="[DIR]", default="demo", type=click.Path(file_okay=False, path_type=Path)
)
def command(folder: Path) -> None:
    """Enhance the example corpus and print the gain.

    The corpus goes to DIR/noisy, DIR/clean and DIR/text, and the result to DIR/enhanced. DIR is
    `demo` by default. No file of yours is overwritten.
    """
    from chime_bss.cli.progress import Progress
    from chime_bss.evaluation import markdown
    from chime_bss.example import demo

    with until_signal(), Progress(f"Enhancing with {demo.RECIPE}") as progress:
        summary = demo.enhance_examples(folder, progress.say, progress)
    if not summary.complete:
        conclude(summary)

    snr = demo.measure_snr(folder)
    snr["Mean"] = fmean(pair[0] for pair in snr.values()), fmean(pair[1] for pair in snr.values())
    rows = [
        [name, f"{old:.1f}", f"{new:.1f}", f"{new - old:+.1f}"] for name, (old, new) in snr.items()
    ]
    click.echo(markdown.table(["Utterance", "SNR before", "SNR after", "Gain in dB"], rows))

    name = next(iter(snr))
    noisy = folder.absolute() / "noisy" if str(folder).startswith("-") else folder / "noisy"
    lines = [
        "",
        f"Listen to {noisy / name}.CH{demo.REFERENCE}.wav,",
        f"then to {folder / 'enhanced' / name}.wav.",
        "For your own corpus, put its folder in place of the example's:",
        "  "
        + shlex.join(["chime-bss", "enhance", "--config", demo.RECIPE, str(noisy), "enhan/mine"]),
    ]
    click.echo("\n".join(map(markdown.printable, lines)))
