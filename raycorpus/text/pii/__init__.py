"""Masks personal data and secrets. The modules in `kinds/` say what they look like."""
