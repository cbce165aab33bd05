"""The typed config, and the only home of defaults."""
