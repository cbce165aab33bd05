"""Compares releases by training the same tiny language model on each."""
