"""Cluster configs, and a rehearsal of a cluster on one machine."""
