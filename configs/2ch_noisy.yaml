description: The reference microphone, untouched (2ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_2ch_track
output: enhan/2ch_noisy
channels: all
reference: 5
channel_check: false
method:
  name: noisy
