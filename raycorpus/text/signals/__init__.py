"""Measurements of text. Each module here is a family with its own cache key.

A family declares `COLUMNS` (name to `Column`) and `measure(texts)`, which returns an array for
each. Its columns appear in the ledger and can take limits.
"""
