"""Compiled loops and small-matrix algebra."""
