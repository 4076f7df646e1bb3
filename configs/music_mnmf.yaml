description: Full-rank MNMF with 90 shared bases (music, for `separate`)
channels: all
reference: 1
stft: {size: 8192, hop: 2048}
initializer:
  name: identity
method:
  name: mnmf
  bases: 90
  relaxation: null
  sources: channels
  iterations: 200
seed: 0
