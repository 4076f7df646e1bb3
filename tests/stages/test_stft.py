import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chime_bss.stages.stft import Stft


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(size=st.integers(64, 2048), share=st.floats(0.05, 0.5), samples=st.integers(1, 5000))
def test_it_inverts(size, share, samples):
    stft = Stft(size, int(size * share), 16000)
    audio = np.random.default_rng(0).normal(size=(2, samples)).astype(np.float32)
    assert abs(stft.inverse(stft.forward(audio).array(), samples) - audio).max() < 1e-5


def test_a_frame_is_the_transform_of_the_windowed_samples_around_it():
    audio = np.random.default_rng(0).normal(size=(2, 5000)).astype(np.float32)
    window = np.sin(np.pi * np.arange(1024) / 1024) ** 2
    frame = Stft(1024, 256, 16000).forward(audio).array()[:, 1, 8]
    assert abs(frame - np.fft.rfft(audio[1, 2048 - 512 : 2048 + 512] * window)).max() < 1e-4


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000])
def test_windows_keep_their_length_in_seconds(rate):
    stft = Stft.at_rate(1024, 256, rate)
    assert (stft.size / rate, stft.hop / rate) == pytest.approx((0.064, 0.016), rel=0.03)
