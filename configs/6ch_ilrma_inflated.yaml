description: ILRMA started from three copies of the steering vector (6ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_6ch_track
output: enhan/6ch_ilrma_inflated
channels: [1, 3, 4, 5, 6]
reference: 5
turns: long
stft: {size: 1024, hop: 256}
initializer:
  name: inflated
  extra: 2
  noise: 0.1
method:
  name: ilrma
  bases: 30
  shared: true
  iterations: 30
seed: 0
