description: Independent vector analysis (music, for `separate`)
channels: all
reference: 1
stft: {size: 8192, hop: 2048}
initializer:
  name: identity
method:
  name: iva
  sources: channels
  iterations: 200
seed: 0
