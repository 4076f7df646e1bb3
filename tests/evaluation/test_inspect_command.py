import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from chime_bss.evaluation import inspection
from chime_bss.example.corpus import unpack
from tests.evaluation.support import refusal, run

# Its third microphone is broken.
NAME = "F01_EX0003_PED"
NOISY = ["inspect", "--config", "6ch_noisy", "noisy"]


@pytest.fixture(autouse=True)
def panels(tmp_path, monkeypatch):
    """The example corpus in the working directory, and the panels drawn, by their titles."""
    monkeypatch.chdir(tmp_path)
    unpack(tmp_path)
    found, draw = {}, inspection.draw

    def keep(*arguments):
        figure = draw(*arguments)
        found.update(
            {axes.get_title().split()[0]: axes for axes in figure.axes if axes.get_title()}
        )
        return figure

    monkeypatch.setattr(inspection, "draw", keep)
    return found


def test_the_picture_shows_what_the_recipe_did(panels):
    recipe = ["--config", "6ch_mnmf_div", "--set", "method.iterations=4"]
    assert run("inspect", *recipe, "noisy", f"{NAME}_SIMU").stdout == f"{NAME}.png\n"
    assert imread(f"{NAME}.png").std() > 0.1

    before, after, mask = (
        panels[key].images[0].get_array().data for key in ("Before:", "After", "Speech")
    )
    assert before.shape == after.shape == mask.shape
    assert np.median(after) < np.median(before) - 3
    assert 0 <= mask.min() < 0.1 < 0.9 < mask.max() <= 1
    labels = [label.get_text() for label in panels["Microphone"].get_xticklabels()]
    assert labels == ["1", "3\ndropped", "4", "5\nreference", "6"]
    costs = panels["Cost"].lines[0].get_ydata()
    assert len(costs) == 4
    assert costs[-1] < costs[0]


def test_a_baseline_is_drawn_too_and_an_earlier_picture_stays(panels):
    Path(f"{NAME}.png").write_text("mine")
    assert run(*NOISY, f"et05_ped_simu/{NAME}").stdout == f"{NAME}-2.png\n"
    assert Path(f"{NAME}.png").read_text() == "mine"
    assert [text.get_text() for text in panels["Speech"].texts] == ["This recipe uses no mask"]


def test_a_misspelt_utterance_gets_the_nearest_name():
    assert NAME in refusal(*NOISY, "F01_EX003_PED")


def test_a_name_in_two_sets_has_to_be_told_apart():
    shutil.copytree("noisy/et05_ped_simu", "noisy/et05_ped_real")
    assert f"et05_ped_real/{NAME}, et05_ped_simu/{NAME}" in refusal(*NOISY, NAME)


def test_an_output_that_cannot_be_written_is_named():
    assert "end in .png" in refusal(*NOISY, NAME, "-o", "picture.pdf")
    assert "cannot write text/picture.png" in refusal(*NOISY, NAME, "-o", "text/picture.png")


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install ".[plot]"' in refusal(*NOISY, NAME)
