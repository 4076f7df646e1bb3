import pytest

from tests.batch.support import NAMES, speech, write_channels


@pytest.fixture
def tree(tmp_path):
    """Three utterances of different lengths in CHiME-4's layout."""
    for index, name in enumerate(NAMES):
        write_channels(tmp_path / "in" / name, speech(index, 1 + index / 4))
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
