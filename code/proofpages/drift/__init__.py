"""The gate: every way in which a post can part from its code, tests and record."""
