"""The release format, and every question asked of a release. Nothing here needs Ray."""
