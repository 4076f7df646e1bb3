"""The example corpus, and the demonstration that enhances it."""
