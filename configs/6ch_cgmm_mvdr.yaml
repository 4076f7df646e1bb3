description: MVDR from the mixture model's masks (6ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_6ch_track
output: enhan/6ch_cgmm_mvdr
channels: [1, 3, 4, 5, 6]
reference: 5
turns: long
stft: {size: 1024, hop: 256}
masks:
  iterations: 10
method:
  name: cgmm
filter:
  name: mvdr
