#!/usr/bin/env python3
"""Render the example corpus that ships in chime_bss/example/data.

    pip install ".[benchmark]" piper-tts huggingface_hub
    python scripts/make_example.py chime_bss/example/data

It holds no one's recordings. The speech is from the Piper voices en_US-ljspeech-medium and
en_US-john-medium (rhasspy/piper-voices), the noise is synthetic, and the rooms are simulated.
"""

from pathlib import Path

import click
import numpy as np
import pyroomacoustics as pra
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from scipy import signal

RATE = 16000
VOICES = {"F01": "ljspeech", "M01": "john"}
SENTENCES = {
    "dt05_bus_simu/F01_EX0001_BUS": "The last bus leaves the harbor at seven.",
    "dt05_caf_simu/M01_EX0002_CAF": "Please bring two cups of tea to the table by the window.",
    "et05_ped_simu/F01_EX0003_PED": "We walked past the market in the rain.",
    "et05_str_simu/M01_EX0004_STR": "Turn left at the bridge and follow the river for a mile.",
}
CHATTER = (
    "Nobody told me that the shop would close so early on a weekday, so I went home again and "
    "cooked whatever was left in the cupboard, which turned out better than anyone had hoped."
)
# A loose contact, for the channel check to find.
FAULTS = {"et05_ped_simu/F01_EX0003_PED": 3}
# CHiME-4's tablet in metres: right, towards the talker, up.
ARRAY = np.array([(x, 0, z) for z in (0.095, -0.095) for x in (-0.1, 0, 0.1)])
ARRAY[1, 1] = -0.02
REFERENCE = 4
SNR_DB = 3


def speak(speaker: str, text: str) -> np.ndarray:
    name = VOICES[speaker]
    model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    files = [hf_hub_download("rhasspy/piper-voices", model + end) for end in ("", ".json")]
    voice = PiperVoice.load(*files)
    # Piper's own randomness has no seed, so it is turned off.
    chunks = voice.synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    audio = np.concatenate([chunk.audio_float_array for chunk in chunks])
    return signal.resample_poly(audio, RATE, voice.config.sample_rate)


def noises(length: int, chatter: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """An engine, clatter, two swells of traffic and other talkers, each at unit power."""
    time = np.arange(length) / RATE
    turns = np.cumsum(rng.uniform(40, 70) + 5 * np.sin(time)) / RATE
    engine = signal.sawtooth(2 * np.pi * turns)
    knocks = signal.lfilter([1], [1, -0.997], rng.random(length) < 3 / RATE)
    clatter = knocks * rng.normal(size=length)
    traffic = [
        signal.lfilter([1], [1, -pole], rng.normal(size=length))
        * (1.5 + np.sin(rng.uniform(1, 2) * time + rng.uniform(0, 6)))
        for pole in (0.7, 0.95)
    ]
    talkers = [np.resize(np.roll(audio, rng.integers(len(audio))), length) for audio in chatter]
    return [audio / audio.std() for audio in (engine, clatter, *traffic, *talkers)]


def render(speech: np.ndarray, chatter: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """The six microphones, then the speech alone as the reference hears it: (7, samples)."""
    size = rng.uniform([6, 5, 2.8], [9, 7, 3.5])
    absorption, order = pra.inverse_sabine(0.3, size)
    room = pra.ShoeBox(size, fs=RATE, materials=pra.Material(absorption), max_order=order)
    centre = np.array([size[0] * 0.45, size[1] * 0.4, 1.1])
    room.add_microphone_array((centre + ARRAY).T)
    # The noise starts a second early, so that the room is already ringing.
    room.add_source(centre + np.array([0.03, 0.4, 0.1]), signal=speech, delay=1)
    sources = noises(len(speech) + RATE, chatter, rng)
    for angle, noise in zip(rng.permutation(len(sources)), sources, strict=True):
        turn = np.exp(2j * np.pi * angle / len(sources)) * rng.uniform(1.5, 1.9)
        room.add_source(centre + np.array([turn.real, turn.imag, 0.3]), signal=noise)
    images = room.simulate(return_premix=True)[..., RATE : RATE + len(speech)]
    clean, noise = images[0], images[1:].sum(axis=0)
    noise *= clean[REFERENCE].std() / noise[REFERENCE].std() / 10 ** (SNR_DB / 20)
    noise += rng.normal(0, 0.02 * noise.std(), noise.shape)
    audio = np.vstack([clean + noise, clean[REFERENCE]])
    return 0.03 * audio / audio[REFERENCE].std()


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    chatter = [speak(speaker, CHATTER) for speaker in VOICES]
    lines = []
    for key, sentence in SENTENCES.items():
        path = folder / f"{key}.flac"
        speech = np.pad(speak(path.stem.split("_")[0], sentence), RATE // 4)
        audio = render(speech, chatter, rng)
        if key in FAULTS:
            broken = FAULTS[key] - 1
            audio[broken] = 0.02 * audio[broken] + rng.normal(0, 0.002, len(speech))
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, audio.T, RATE, "PCM_16", compression_level=1)
        lines.append(f"{path.stem} {sentence.upper().rstrip('.')}\n")
    (folder / "text").write_text("".join(sorted(lines)), encoding="utf-8")


if __name__ == "__main__":
    main()
