import numpy as np
import pytest

from chime_bss.stages.delay_sum import delay_and_sum

DELAYS = np.array([0, 0.31, -0.52, 4.07]) / 1000


def talker(rate, delays=DELAYS):
    """Four seconds of bursts below 3.5 kHz, as each microphone hears them."""
    time, frequencies = np.arange(4 * rate) / rate, np.fft.rfftfreq(4 * rate, 1 / rate)
    bursts = np.random.default_rng(0).standard_normal(len(time)) * (time % 0.5 > 0.3)
    spectrum = np.fft.rfft(bursts) * (frequencies < 3500)
    images = np.fft.irfft(spectrum * np.exp(-2j * np.pi * frequencies * delays[:, None]))
    return (images / images.std()).astype(np.float32)


def with_noise(images):
    return images + 0.5 * np.random.default_rng(1).standard_normal(images.shape, np.float32)


def improvement(images, audio, rate, reference):
    """In dB, allowing no change of level or delay. Four microphones can give 6."""
    error = delay_and_sum(audio, rate, reference) - images[reference]
    return 20 * np.log10((audio - images)[reference].std() / error.std())


@pytest.mark.parametrize(("rate", "reference"), [(8000, 0), (16000, 3), (44100, 2)])
def test_noise_falls_and_the_reference_keeps_its_time_and_level(rate, reference):
    gains = np.float32([[1], [0.1], [3], [0.5]])
    images = talker(rate)
    assert improvement(gains * images, gains * with_noise(images), rate, reference) > 5.5


def test_a_talker_who_moves_is_followed():
    images = np.hstack([talker(16000), talker(16000, -DELAYS)])
    assert improvement(images, with_noise(images), 16000, 0) > 5


def test_a_channel_of_noise_counts_for_little():
    images = talker(16000)
    audio = with_noise(images)
    audio[2] = np.random.default_rng(2).standard_normal(audio.shape[1])
    # Equal weights would give -1 dB.
    assert improvement(images, audio, 16000, 0) > 2


@pytest.mark.parametrize("gain", [1e-20, 1e20])
def test_the_output_scales_with_the_input(gain):
    audio = with_noise(talker(16000))
    scaled = delay_and_sum(audio * gain, 16000, 0) / gain
    np.testing.assert_allclose(scaled, delay_and_sum(audio, 16000, 0), atol=1e-4)


@pytest.mark.parametrize("samples", [0, 1, 2, 300, 30000])
@pytest.mark.parametrize("gains", [[1], [0, 0], [1, 0], [0, 1], [1, 1, 1], [1, 0, 2]])
def test_copies_and_silence_give_the_reference(samples, gains):
    source = np.pad(talker(16000)[0, 5000:15000], (0, 20000))[:samples]
    audio = np.float32(gains)[:, None] * source
    output = delay_and_sum(audio, 16000, 0)
    assert output.dtype == np.float32
    np.testing.assert_allclose(output, audio[0], atol=0.02)
