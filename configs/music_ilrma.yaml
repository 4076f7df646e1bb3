description: ILRMA with 30 bases a source (music, for `separate`)
channels: all
reference: 1
stft: {size: 8192, hop: 2048}
initializer:
  name: identity
method:
  name: ilrma
  bases: 30
  shared: false
  sources: channels
  iterations: 200
seed: 0
