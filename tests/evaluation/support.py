"""The command line, its tables, and a recogniser that needs no model."""

import numpy as np
from click.testing import CliRunner

from chime_bss.cli.main import main


def run(*arguments, status=0, command=main):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def refusal(*arguments, command=main):
    result = run(*arguments, status=2, command=command)
    assert not result.stdout
    return result.stderr


def rows(text):
    """Each row of the Markdown table in `text`, by column."""
    lines = [line[1:-1].split(" | ") for line in text.splitlines() if line.startswith("|")]
    header, _, *body = [[cell.strip() for cell in line] for line in lines]
    return [dict(zip(header, line, strict=True)) for line in body]


def use_recogniser(monkeypatch, hear):
    """Put `hear(audio)` in the place of every model. Returns the list of what it was given."""
    heard = []

    class Recogniser:
        def __init__(self, model, language):
            self.identity = model

        def transcribe(self, audio, rate):
            heard.append(np.array(audio))
            return hear(audio)

        def standardise(self, text):
            return text

    monkeypatch.setattr("chime_bss.evaluation.recogniser.HuggingFaceRecogniser", Recogniser)
    return heard
