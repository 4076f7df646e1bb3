"""The same audio gives the same samples, however it arrives."""

import shlex
import struct

import numpy as np
import pytest

from tests.batch.support import (
    MNMF,
    NOISY,
    enhance,
    read,
    report,
    run,
    speech,
    table,
    wavs,
    write,
    write_channels,
    write_tables,
)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    write_channels(folder / "in/set/u", speech())
    enhance(folder / "in", folder / "out", recipe=MNMF)
    return (folder / "out/set/u.wav").read_bytes()


def check(source, out, expected, name="u.wav", options=()):
    text = enhance(source, out, *options, recipe=MNMF)
    assert wavs(out) == {name: expected}
    return text


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("u.wav", {}),
        ("u.WAV", {"subtype": "PCM_24"}),
        ("u.wav", {"subtype": "PCM_32"}),
        ("u.wav", {"subtype": "FLOAT"}),
        ("u.wav", {"subtype": "DOUBLE"}),
        ("u.wav", {"subtype": "PCM_24", "format": "WAVEX"}),
        ("u.wav", {"subtype": "FLOAT", "format": "WAVEX"}),
        ("u.wav", {"format": "RF64"}),
        ("u.wav", {"endian": "BIG"}),
        ("u.flac", {}),
        ("u.flac", {"subtype": "PCM_24"}),
    ],
    ids=str,
)
def test_multichannel_files_at_any_depth(tmp_path, out, expected, name, options):
    path = write(tmp_path / "in/a b/é/c" / name, speech(), **options)
    path.with_name(f"._{name}").write_bytes(b"\0\5\26\7")
    check(tmp_path / "in", out, expected, "a b/é/c/u.wav")


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFF000, 0x7FFFEFFC])
def test_streamed_headers(tmp_path, out, expected, size):
    data = (path := write(tmp_path / "in/u.wav", speech())).read_bytes()
    path.write_bytes(data[:40] + struct.pack("<I", size) + data[44:])
    check(path, out, expected)


@pytest.mark.parametrize(
    ("name", "pattern", "output"),
    [
        ("{}.ch{}.WAV", None, "u.wav"),
        ("{}.CH{}.flac", None, "u.wav"),
        ("{}_U05.CH{}.wav", ".CH{channel}", "u_U05.wav"),
        ("{}.Array1-0{}.wav", ".Array1-{channel}", "u.wav"),
        ("{}_ch{}.wav", "_ch{channel}", "u.wav"),
        ("{}-Array1-{}_T10c0201.wav", "-Array1-{channel}", "u_T10c0201.wav"),
    ],
)
def test_per_channel_files(tmp_path, out, expected, name, pattern, output):
    write_channels(tmp_path / "in/u", speech(), name=name)
    # Neither a clean image nor, under a pattern, a worn stereo pair is an utterance.
    write(tmp_path / "in/u.CH1.Clean.wav", speech()[: 2 if pattern else 1])
    options = ["--set", f"pattern={pattern}"] if pattern else []
    assert "skipped 1 file" in check(tmp_path / "in", out, expected, output, options)


def test_links_are_followed_but_not_in_circles(tmp_path, out, expected):
    (tmp_path / "links").mkdir()
    for path in write_channels(tmp_path / "real/u", speech()):
        (tmp_path / "links" / path.name).symlink_to(path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/set").symlink_to(tmp_path / "links")
    (tmp_path / "links/again").symlink_to(tmp_path / "in")
    check(tmp_path / "in", out, expected, "set/u.wav")


def test_a_name_that_is_not_utf8(tmp_path, out, expected):
    path = write(tmp_path / "in/u.flac", speech())
    path.rename(path.with_name("caf\udce9.flac"))
    check(tmp_path / "in", out, expected, "caf\udce9.wav")
    assert list(report(out)) == ["caf\udce9"]


def test_wav_scp_with_a_relative_path(tmp_path, out, expected, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "my audio/é.wav", speech())
    write_tables(tmp_path, wav_scp=["u my audio/é.wav"])
    check("wav.scp", out, expected)


def test_an_archive(tmp_path, out, expected):
    other, ours = (write(tmp_path / "a.wav", speech(index)).read_bytes() for index in (1, 0))
    (tmp_path / "wav.ark").write_bytes(b"t " + other + b"u " + ours + b"v " + other)
    data = write_tables(tmp_path / "data", wav_scp=[f"u {tmp_path}/wav.ark:{len(other) + 4}"])
    check(data, out, expected)


@pytest.mark.parametrize("entry", ["{}", "cat {} |"])
def test_one_entry_per_channel(tmp_path, out, expected, entry):
    paths = write_channels(tmp_path / "u", speech())
    lines = [f"u.CH{n}_REAL {entry.format(path)}" for n, path in enumerate(paths, 1)]
    data = write_tables(
        tmp_path / "data",
        wav_scp=[*lines, "u.CH0_REAL /absent.wav"],
        text=[f"u.CH{n}_REAL HELLO" for n in range(7)],
    )
    check(data, out, expected, "u_REAL.wav")
    assert table(out / "data/text") == {"u_REAL": "HELLO"}


def in_a_recording():
    return np.concatenate([speech(1, 0.75), speech(), speech(2)], axis=1)


def test_a_segment(tmp_path, out, expected):
    path = write(tmp_path / "r.flac", in_a_recording())
    data = write_tables(tmp_path / "data", wav_scp=[f"r {path}"], segments=["u r 0.75 1.75"])
    check(data, out, expected)


def test_segments_listed_per_channel_from_zero_as_lhotse_does(tmp_path, out, expected):
    paths = write_channels(tmp_path / "r", in_a_recording())
    data = write_tables(
        tmp_path / "data",
        wav_scp=[f"r_{n} {path}" for n, path in enumerate(paths)],
        segments=[f"u-12-{n} r_{n} 0.75 1.75" for n in range(6)],
    )
    check(data, out, expected, "u-12.wav", ["--set", "pattern=?{channel}"])
    assert table(out / "data/segments") == {"u-12": "r 0.75 1.75"}


def test_a_command_runs_once_for_all_its_segments(tmp_path, out, expected):
    path, log = write(tmp_path / "r.wav", in_a_recording()), tmp_path / "log"
    data = write_tables(
        tmp_path / "data",
        wav_scp=[f"r echo >> {log}; cat {path} |"],
        segments=["u r 0.75 1.75", *(f"v{n} r 0.{n} 0.{n + 1}" for n in range(7))],
    )
    enhance(data, out, "--dry-run")
    assert not log.exists()
    enhance(data, out, recipe=MNMF)
    assert wavs(out)["u.wav"] == expected
    assert log.read_text() == "\n\n"  # and once to see that the input is not mono


@pytest.mark.parametrize("command", ["cat {}.wav |", "cat {}.w?v |"])
def test_a_commands_audio_is_redone_only_when_it_changes(tmp_path, out, command):
    path = write(tmp_path / "a.wav", speech())
    data = write_tables(tmp_path / "data", wav_scp=["u " + command.format(tmp_path / "a")])
    enhance(data, out)
    assert "(0 in this run)" in enhance(data, out)
    write(path, speech(1))
    enhance(data, out)
    assert np.array_equal(read(out / "u.wav"), speech(1)[4])


def test_commands_run_only_in_a_table_named_on_the_command_line(tmp_path, out):
    witness = tmp_path / "ran"
    data = write_tables(tmp_path / "in/data", wav_scp=[f"u touch {shlex.quote(str(witness))} |"])
    assert "data/wav.scp" in enhance(tmp_path / "in", out, status=2)
    paths = ["--set", f"input={data}", "--set", f"output={out}"]
    assert "line 1: this entry is a shell command" in run("enhance", *NOISY, *paths, status=2)
    write(tmp_path / "in/a.wav", speech())
    enhance(tmp_path / "in", out)
    assert not witness.exists()


@pytest.mark.parametrize("form", ["folder", "lone channel", "table", "command"])
def test_input_that_is_all_mono_is_refused(tmp_path, out, form):
    path = write(
        tmp_path / "in" / ("u.CH1.wav" if form == "lone channel" else "u.wav"), speech()[0]
    )
    if entry := {"table": f"u {path}", "command": f"u cat {path} |"}.get(form):
        write_tables(path.parent, wav_scp=[entry])
    assert "has one channel" in enhance(path.parent, out, status=2)
    assert not out.exists()


def test_a_pattern_is_checked_before_work(tree, out):
    assert "'_ch{channel}'" in enhance(tree, out, "--set", "pattern=x{name}.wav", status=2)
    assert "NAME_m{channel}.wav" in enhance(tree, out, "--set", "pattern=_m{channel}", status=2)
