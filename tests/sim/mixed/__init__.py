"""Seeded runs that switch on a random subset of all features at once, and are judged by what runs on the wire."""
