description: MVDR from the mixture model's masks (2ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_2ch_track
output: enhan/2ch_cgmm_mvdr
channels: all
reference: 5
turns: long
stft: {size: 1024, hop: 256}
masks:
  iterations: 10
method:
  name: cgmm
filter:
  name: mvdr
