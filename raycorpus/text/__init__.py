"""Pure functions of text: no Ray, no files."""
