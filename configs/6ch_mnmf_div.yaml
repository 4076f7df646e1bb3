description: MNMF started from steering vectors averaged over six regions (6ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_6ch_track
output: enhan/6ch_mnmf_div
channels: [1, 3, 4, 5, 6]
reference: 5
turns: long
stft: {size: 1024, hop: 256}
initializer:
  name: division
  divisions: 6
  gamma: 0.75
method:
  name: mnmf
  sources: 2
  bases: 30
  iterations: 100
  relaxation: {alpha: 0.95, mu: 0.1}
filter:
  name: wiener
seed: 0
