"""The forms that an input can take. A layout is a module with `accepts` and `read`."""

from chime_bss.corpus.layouts import kaldi, tree

# The first one that accepts a path reads it.
LAYOUTS = (kaldi, tree)
