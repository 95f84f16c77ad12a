"""Bind, release, adopt and sweep. Knows no pool kind and no claim dialect."""
