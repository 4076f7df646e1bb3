description: Weighted delay-and-sum with tracked delays (6ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_6ch_track
output: enhan/6ch_delay_sum
channels: [1, 3, 4, 5, 6]
reference: 5
method:
  name: delay_sum
