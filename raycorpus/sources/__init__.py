"""Finds, pins and reads input files."""
