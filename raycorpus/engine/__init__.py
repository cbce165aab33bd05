"""Runs cached tasks on Ray Data and moves rows between them. Knows nothing of text."""
