"""Pages for people: a release's report and data card, and the comparison of two releases."""
