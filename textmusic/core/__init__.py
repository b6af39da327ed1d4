"""The remote code: all that a model needs to load and write music with transformers alone.

The Hub fetches only files that lie beside each other, so this package is flat, and imports nothing
above it. Its files are grouped by prefix, which `docs/tokens.md` lists.
"""
