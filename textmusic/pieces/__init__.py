"""Pieces of music, and what is measured in them."""
