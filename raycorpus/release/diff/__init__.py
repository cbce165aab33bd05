"""Compares two releases: which settings differ, which records changed, and what caused each."""
