"""Reading and writing Kaldi's tables, and turning their ids into file names."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chime_bss import InputError
from chime_bss.corpus.data_directory import assign_tracks, file_name
from chime_bss.corpus.tables import parse_segment, parse_table, read_table, write_table
from chime_bss.corpus.utterance import Segment

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)
PIECES = ["a", "r", " ", " ", "\t", "\r", "\n", "0", "1.5", "-1", "1e400", "nan", "\0", "\u2028"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table"


def test_tables_are_sorted_by_bytes_and_read_back(path):
    table = {"é": "1", "a_b": "two  words", "a": "", "B": "x\u00a0y", "a-b": "$HOME"}
    write_table(path, table)
    lines = path.read_bytes().splitlines(keepends=True)
    assert lines == sorted(lines)
    assert read_table(path) == table


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_valid_segments_or_names_a_line(path, text):
    path.write_bytes(f"u r {text}".encode())
    try:
        segments, message = parse_table(path, parse_segment), None
    except InputError as error:
        segments, message = {}, str(error)
    assert segments or message.startswith(f"{path}, line ")
    assert all(0 <= start < (end or 1e9) for _, start, end in segments.values())


@seeded
@given(st.sets(st.text("./%2EF|a", min_size=1, max_size=4), max_size=30))
def test_each_id_has_a_visible_file_name_of_its_own(keys):
    names = set(map(file_name, keys))
    assert len(names) == len(keys)
    assert not [name for name in names if name.startswith(".") or set(name) & set("/|")]


def test_only_segments_that_overlap_in_one_recording_take_further_tracks():
    segments = {
        "first": Segment("r", 0, 2),
        "touching": Segment("r", 2, None),
        "inside": Segment("r", 3, 4),
        "also inside": Segment("r", 3.5, 5),
        "later": Segment("r", 6, 7),
        "elsewhere": Segment("s", 3, 4),
    }
    tracks = assign_tracks(segments)
    assert [tracks[name] for name in segments] == [1, 1, 2, 3, 2, 1]
