description: Weighted delay-and-sum with tracked delays (2ch track)
input: ${CHIME4_DATA}/data/audio/16kHz/isolated_2ch_track
output: enhan/2ch_delay_sum
channels: all
reference: 5
method:
  name: delay_sum
