"""Scores and pictures of enhanced audio. Their libraries are optional extras."""
