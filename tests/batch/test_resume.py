"""Reruns and shards: what is kept, what is redone and what is refused."""

import json
import os
import shutil

import numpy as np

from chime_bss.batch import fingerprints
from tests.batch.support import (
    NAMES,
    NOISY,
    RATE,
    enhance,
    finish,
    identities,
    read,
    report,
    speech,
    start,
    wavs,
    write,
    write_tables,
)

FILES = [f"{name}.wav" for name in NAMES]
OTHER = ["--set", "reference=1"]


def redone(source, out, *options):
    before = identities(out)
    enhance(source, out, *options)
    return sorted(name for name, now in identities(out).items() if now != before.get(name))


def test_a_rerun_does_only_what_is_missing_or_damaged(tree, out):
    enhance(tree, out)
    whole = wavs(out)
    assert redone(tree, out, "--set", "description=another") == []
    (out / FILES[0]).unlink()
    (out / FILES[1]).write_bytes(whole[FILES[1]][:1000])
    assert redone(tree, out) == FILES[:2]
    assert wavs(out) == whole
    assert redone(tree, out, "--force") == FILES
    assert not list(out.rglob("*.outdated"))


def test_a_changed_input_is_redone_though_its_size_and_date_are_kept(tree, out):
    enhance(tree, out)
    before = (path := tree / f"{NAMES[0]}.CH5.wav").stat()
    write(path, speech(2)[0])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    write(tree / f"{NAMES[1]}.CH2.wav", speech(2)[0])  # which the recipe does not use
    assert redone(tree, out) == FILES[:1]
    assert np.array_equal(read(out / FILES[0]), speech(2)[0])


def test_copied_folders_are_not_redone(tree, out, tmp_path):
    enhance(tree, out)
    source = shutil.copytree(tree, tmp_path / "in2", copy_function=shutil.copy)
    output = shutil.copytree(out, tmp_path / "out2", copy_function=shutil.copy)
    assert redone(source, output) == []
    assert enhance(source, output, "--dry-run").split()[-2:] == ["3", "0"]


def test_other_settings_stop_the_run_and_show_the_difference(tree, out):
    enhance(tree, out, "--include", "et05_*")
    before = identities(out), (out / "recipe.yaml").read_text()
    text = enhance(tree, out, *OTHER, "--include", "dt05_*", status=2)
    assert "reference was 5, now 1" in text
    assert "--force" in text
    assert (identities(out), (out / "recipe.yaml").read_text()) == before


def test_another_algorithm_version_stops_the_run(tree, out, monkeypatch):
    enhance(tree, out)
    monkeypatch.setattr(fingerprints, "ALGORITHM_VERSION", 1000)
    assert "algorithm_version was" in enhance(tree, out, status=2)


def test_force_on_a_part_leaves_no_mix_and_loses_nothing(tree, out):
    enhance(tree, out)
    old = wavs(out)
    assert "2 files of other settings" in enhance(tree, out, *OTHER, "--force", "--include", "et*")
    assert list(wavs(out)) == FILES[2:]
    assert (out / f"{FILES[0]}.outdated").read_bytes() == old[FILES[0]]
    assert [line["status"] for line in report(out).values()] == ["pending", "pending", "done"]
    assert redone(tree, out, *OTHER) == FILES[:2]


def test_a_forced_shard_leaves_the_others_files_and_does_not_call_them_current(tree, out):
    enhance(tree, out)
    enhance(tree, out, *OTHER, "--force", "--shard", "1/3")
    assert sorted(wavs(out)) == FILES
    assert [line["status"] for line in report(out).values()] == ["outdated", "outdated", "done"]
    assert "2 files made with other settings" in enhance(tree, out, *OTHER, status=2)
    assert "1 file made with other settings" in enhance(tree, out, status=2)


def test_an_input_that_goes_bad_takes_its_old_output_out_of_sight(tree, out):
    enhance(tree, out)
    (tree / f"{NAMES[0]}.CH1.wav").write_text("oops")
    enhance(tree, out, status=1)
    assert sorted(wavs(out)) == FILES[1:]
    assert (out / f"{FILES[0]}.outdated").exists()


def test_files_of_unknown_origin_are_neither_kept_nor_replaced(tree, out):
    theirs = write(out / FILES[0], speech()[0]).read_bytes()
    write(out / ".stray.wav", speech()[0])
    assert "no record" in enhance(tree, out, status=2)
    assert (out / FILES[0]).read_bytes() == theirs
    assert "would decode too: .stray.wav" in enhance(tree, out, "--force")


def test_a_users_own_recipe_is_not_replaced(tree, out):
    write_tables(out, **{"recipe.yaml": ["# mine"]})
    assert "recipe.yaml" in enhance(tree, out, status=2)


def test_records_survive_a_torn_line_and_a_release_that_adds_keys(tree, out):
    enhance(tree, out)
    [path] = out.glob(".chime-bss/records/*")
    first, *rest = path.read_text().splitlines()
    header = json.loads(first)
    del header["settings"]["recipe"]["seed"]
    path.write_text("\n".join([json.dumps(header), *rest, rest[0][:50]]))
    assert redone(tree, out) == []
    path.write_text(json.dumps(header | {"format": 2}))
    assert "later chime-bss" in enhance(tree, out, status=2)


def test_shards_are_balanced_and_split_the_whole_list(tmp_path, out):
    for index, seconds in enumerate([2, 0.5, 0.5, 1, 0.5, 0.5, 1]):
        write(tmp_path / f"in/{index}.wav", speech(index, seconds))
    parts = [redone(tmp_path / "in", out, "--shard", f"{k}/3") for k in (1, 2, 3)]
    assert sorted(name for part in parts for name in part) == [f"{n}.wav" for n in range(7)]
    assert [sum(len(read(out / name)) for name in part) for part in parts] == [2 * RATE] * 3
    assert redone(tmp_path / "in", out, "--shard", "2/3", "--force") == parts[1]


def test_more_shards_than_utterances_at_once(tree, out, tmp_path):
    (theirs := out / ".chime-bss/tmp/another/.part").parent.mkdir(parents=True)
    theirs.touch()
    shards = [start("enhance", *NOISY, "--shard", f"{k}/4", tree, out) for k in range(1, 5)]
    for shard in shards:
        finish(shard)
    enhance(tree, tmp_path / "one")
    assert wavs(out) == wavs(tmp_path / "one")
    assert [line["status"] for line in report(out).values()] == ["done"] * 3
    assert theirs.exists()
