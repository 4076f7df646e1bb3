description: ILRMA with 90 bases shared through Z (music, for `separate`)
channels: all
reference: 1
stft: {size: 8192, hop: 2048}
initializer:
  name: identity
method:
  name: ilrma
  bases: 90
  shared: true
  sources: channels
  iterations: 200
seed: 0
