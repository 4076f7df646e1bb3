"""The flow of one recording through the stages, as a recipe directs. It touches no files."""
