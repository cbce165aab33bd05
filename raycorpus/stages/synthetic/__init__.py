"""The tasks behind the `synthetic` family of measurements."""
