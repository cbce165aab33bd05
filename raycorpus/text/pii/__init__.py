"""Masks personal data and secrets. `kinds.py` says what they look like."""
