description: The lowest word error rate, by FastMNMF2 from the direct sound (2ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_2ch_track
output: enhan/2ch_best
channels: all
reference: 5
turns: long
stft: {size: 1024, hop: 256}
masks:
  iterations: 5
initializer:
  name: direct_path
  crossover: 1000
method:
  name: fastmnmf2
  sources: 4
  bases: 16
  iterations: 40
filter:
  name: wiener
seed: 0
