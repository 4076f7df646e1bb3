description: ILRMA started from the masks' steering vector (2ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_2ch_track
output: enhan/2ch_ilrma
channels: all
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
