"""Commands and their presentation."""
