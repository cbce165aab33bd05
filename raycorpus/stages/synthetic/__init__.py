"""The tasks behind the `synthetic` family of measurements, and the cap on children."""
