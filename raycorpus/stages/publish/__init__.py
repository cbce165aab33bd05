"""Publish: copies the files into place, checks the invariants, then commits the release."""
