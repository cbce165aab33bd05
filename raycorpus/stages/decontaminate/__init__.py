"""The tasks behind the `contamination` family of measurements."""
