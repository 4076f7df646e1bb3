description: 6ch_best for any array, with all its channels
channels: all
reference: 1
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
