"""Corpora on disk: layouts in, wavs and tables out. It knows nothing of recipes."""
