"""Recipes: what they may say, and how they are read and checked."""
