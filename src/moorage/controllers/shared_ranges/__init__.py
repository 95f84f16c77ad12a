"""Keeps the status of SharedRanges, takes shares from their parents, and gives empty ones back."""
