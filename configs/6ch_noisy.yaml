description: The reference microphone, untouched (6ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_6ch_track
output: enhan/6ch_noisy
channels: [1, 3, 4, 5, 6]
reference: 5
channel_check: false
method:
  name: noisy
