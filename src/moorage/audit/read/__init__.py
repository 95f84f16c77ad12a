"""Reads a cluster or saved objects into a snapshot."""
