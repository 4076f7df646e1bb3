import itertools

import numpy as np
from matplotlib.image import imread
from ssspy.bss.ilrma import GaussILRMA

from scripts.music import band, results
from scripts.music.__main__ import main
from scripts.music.trial import OURS
from tests.evaluation.support import rows, run


def test_the_first_microphone_hears_three_equally_loud_instruments():
    mixture, images = band.record(2)
    assert mixture.shape == images.shape == (3, 2 * band.RATE)
    np.testing.assert_allclose(images.std(axis=1), images[0].std())
    assert np.std(mixture[0] - images.sum(axis=0)) < images.std() / 100


def test_every_system_is_scored_and_drawn_and_a_second_run_reuses_them(tmp_path, monkeypatch):
    arguments = [tmp_path, "--peers", "--seconds", 2, "--seeds", 2, "--ssspy-seeds", 1]
    arguments += ["--set", "method.iterations=2", "--set", "stft={size: 1024, hop: 512}"]
    printed = run(*arguments, command=main).stdout
    table = {row["System"]: row for row in rows(printed)}
    seeds = dict.fromkeys([*OURS, "pyroomacoustics_ilrma"], "2") | {"ssspy_ilrma": "1"}
    assert {system: row["Seeds"] for system, row in table.items()} == seeds
    assert table["music_ilrma"]["Worst"] != table["music_ilrma"]["Best"]
    assert imread(tmp_path / "convergence.png").std() > 0.05

    monkeypatch.setattr("scripts.music.trial.sdr", None)
    assert run(*arguments, command=main).stdout == printed


def test_a_peer_that_breaks_down_is_scored_on_its_last_good_output(tmp_path, monkeypatch):
    def ilrma(spectra, n_iter, n_components, callback):
        for output in (0 * spectra, spectra[..., [0, 0, 0]], np.nan * spectra):
            callback(output)
        raise np.linalg.LinAlgError

    monkeypatch.setattr("pyroomacoustics.bss.ilrma", ilrma)
    arguments = [tmp_path, "--system", "pyroomacoustics_ilrma", "--seconds", 2, "--seeds", 1]
    [row] = rows(run(*arguments, command=main).stdout)
    assert (row["Iterations"], float(row["SDR improvement dB"])) == ("10", 0)


def test_ssspy_breaking_down_scores_as_if_it_had_been_stopped_before(tmp_path, monkeypatch):
    def scores(iterations):
        arguments = ["--system", "ssspy_ilrma", "--seconds", 2, "--seeds", 1]
        arguments += ["--set", "method.bases=2", "--set", f"method.iterations={iterations}"]
        [row] = rows(run(tmp_path, *arguments, command=main).stdout)
        return row["Iterations"], row["SDR improvement dB"]

    stopped = scores(10)
    update, calls = GaussILRMA.update_once, itertools.count()

    def fail_late(model):
        if next(calls) == 13:
            raise np.linalg.LinAlgError
        update(model)

    monkeypatch.setattr(GaussILRMA, "update_once", fail_late)
    assert scores(200) == stopped


def test_the_table_sums_up_the_last_checkpoint():
    curve = np.array([[[0, 0], [4, 8]], [[5, 5], [90, 70]], [[0, 0], [1, 2]]])
    [row] = rows(results.table({"name": curve}))
    assert list(row.values()) == ["name", "2", "70 to 90", "6.00", "2.00", "4.00", "8.00", "1.50"]
