description: MNMF started from steering vectors averaged over three regions (2ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_2ch_track
output: enhan/2ch_mnmf_div
channels: all
reference: 5
turns: long
stft: {size: 1024, hop: 256}
initializer:
  name: division
  divisions: 3
  gamma: 0.25
method:
  name: mnmf
  sources: 2
  bases: 30
  iterations: 100
  relaxation: {alpha: 0.95, mu: 0.1}
filter:
  name: wiener
seed: 0
