"""A study as it is stored."""
