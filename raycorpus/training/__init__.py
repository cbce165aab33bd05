"""Packing, mixtures and the loader. Nothing here needs Ray."""
