"""Seeded runs of three management clusters that share ranges: `make sim KIND=clusters`."""
