#!/usr/bin/env bash
# Takes the place of local/run_beamform_6ch_track.sh and run_beamform_2ch_track.sh in Kaldi's and
# ESPnet's CHiME-4 recipes. Run it from the recipe's folder; --help lists the options.

# Found first, because path.sh may switch to another Python environment.
program=${CHIME_BSS:-$(command -v chime-bss)}

# path.sh puts run.pl on the PATH. In a function, it does not see our arguments.
load_recipe_path() {
  # shellcheck source=/dev/null
  if [ -f ./path.sh ]; then . ./path.sh; fi
}
load_recipe_path

if ! command -v "${program:=chime-bss}" > /dev/null; then
  echo "$0: $program was not found. Activate its environment, or set CHIME_BSS to its path." >&2
  exit 2
fi
exec "$program" kaldi-stage "$@"
