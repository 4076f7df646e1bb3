import json
import string

import numpy as np
import pytest

from chime_bss.errors import InputError
from chime_bss.evaluation.cache import CachedRecogniser
from chime_bss.evaluation.recogniser import HuggingFaceRecogniser, split_at_pauses

AUDIO = np.random.default_rng(0).normal(size=16000).astype(np.float32)


class Counter:
    def __init__(self, identity):
        self.identity, self.calls = identity, 0

    def transcribe(self, audio, rate):
        self.calls += 1
        return f"call {self.calls}"


def test_hypotheses_are_cached_by_content_rate_and_model(tmp_path):
    assert CachedRecogniser(Counter("a"), tmp_path).transcribe(AUDIO, 16000) == "call 1"
    same, other = Counter("a"), Counter("b")
    cached = CachedRecogniser(same, tmp_path)
    assert (cached.transcribe(AUDIO.copy(), 16000), same.calls) == ("call 1", 0)
    changed = AUDIO.copy()
    changed[9000] += 1e-3
    cached.transcribe(changed, 16000)
    cached.transcribe(AUDIO, 8000)
    CachedRecogniser(other, tmp_path).transcribe(AUDIO, 16000)
    assert (same.calls, other.calls) == (2, 1)


def test_a_cache_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"file.*--cache"):
        CachedRecogniser(Counter("a"), tmp_path / "file" / "cache")


def test_a_path_that_is_no_folder_is_not_taken_for_a_name(tmp_path):
    with pytest.raises(InputError, match="absent is not a folder"):
        HuggingFaceRecogniser(str(tmp_path / "absent"))


def test_long_audio_is_split_in_its_pauses_and_nothing_is_lost():
    audio = np.random.default_rng(0).normal(size=70_000)
    audio[22_000:22_300] = audio[49_000:49_300] = 0
    pieces = list(split_at_pauses(audio, 1000))
    assert np.cumsum([len(piece) for piece in pieces]) == pytest.approx(
        [22_150, 49_150, 70_000], abs=50
    )
    np.testing.assert_array_equal(np.concatenate(pieces), audio)


@pytest.fixture
def tiny_model(tmp_path):
    """An untrained CTC model in a folder. Its letters are noise, but they follow the audio."""
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    letters = ["<pad>", "<s>", "</s>", "<unk>", "|", *string.ascii_uppercase]
    (tmp_path / "vocab.json").write_text(json.dumps({c: i for i, c in enumerate(letters)}))
    torch.manual_seed(0)
    config = transformers.Wav2Vec2Config(
        vocab_size=len(letters),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=1,
        conv_dim=[8] * 7,
        num_conv_pos_embeddings=4,
    )
    transformers.Wav2Vec2ForCTC(config).save_pretrained(tmp_path)
    transformers.Wav2Vec2CTCTokenizer(tmp_path / "vocab.json").save_pretrained(tmp_path)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(tmp_path)
    return tmp_path


def test_a_model_folder_hears_all_of_any_audio_at_one_level_and_rate(tiny_model):
    recogniser = HuggingFaceRecogniser(str(tiny_model))
    second = recogniser.transcribe(AUDIO, 16000)
    assert len(second) > 20
    assert recogniser.transcribe(AUDIO / 1024, 16000) == second
    assert len(recogniser.transcribe(np.repeat(AUDIO, 3), 48000)) < 1.5 * len(second)
    assert len(recogniser.transcribe(np.tile(AUDIO, 64), 16000)) > 55 * len(second)
    assert len(recogniser.transcribe(AUDIO[:10], 16000)) < len(second)
    assert recogniser.transcribe(0 * AUDIO, 16000) == ""


def test_new_weights_in_the_same_folder_are_another_model(tiny_model):
    before = HuggingFaceRecogniser(str(tiny_model)).identity
    assert HuggingFaceRecogniser(str(tiny_model)).identity == before
    weights = tiny_model / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes([0, 0, 128, 63]))
    assert HuggingFaceRecogniser(str(tiny_model)).identity != before


@pytest.mark.parametrize("damaged", ["config.json", "model.safetensors"])
def test_a_damaged_model_is_an_error_that_names_it(tiny_model, damaged):
    (tiny_model / damaged).write_text("damaged")
    with pytest.raises(InputError, match=f"{tiny_model.name}: cannot load it"):
        HuggingFaceRecogniser(str(tiny_model))
