"""The benchmark: chime-bss beside its peers, on the same input and one thread."""
