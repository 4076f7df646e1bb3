description: ILRMA from the identity, its outputs joined into two clusters (6ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_6ch_track
output: enhan/6ch_ilrma_cluster
channels: [1, 3, 4, 5, 6]
reference: 5
turns: long
stft: {size: 1024, hop: 256}
initializer:
  name: identity
method:
  name: ilrma
  sources: 2
  reduction: cluster
  clustering: {max_lag: 2, normalise: true, pick: blind}
  bases: 30
  shared: true
  iterations: 30
seed: 0
