#!/usr/bin/env bash
# Stands in for Kaldi's run.pl, with its traps: JOB is replaced everywhere, and the words go
# through a shell again. --times N runs each job N times, as a queue does after pre-emption.
times=1
while [[ $1 == --* ]]; do
  if [ "$1" = --times ]; then times=$2; fi
  shift 2
done
last=${1#JOB=1:} log=$2
shift 2
line=$*
status=0
for job in $(seq "$last"); do
  for _ in $(seq "$times"); do
    bash -c "${line//JOB/$job} >> ${log//JOB/$job} 2>&1" || status=1
  done
done
exit $status
