description: ILRMA started from the masks' steering vector and dummy vectors (6ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_6ch_track
output: enhan/6ch_ilrma
channels: [1, 3, 4, 5, 6]
reference: 5
turns: long
stft: {size: 1024, hop: 256}
initializer:
  name: steering
method:
  name: ilrma
  bases: 30
  shared: true
  iterations: 30
seed: 0
