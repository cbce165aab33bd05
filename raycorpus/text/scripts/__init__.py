"""Makes Simplified and Traditional Chinese match. A line of a table folds to its first entry."""
