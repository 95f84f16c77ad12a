"""Keeps one home for each range through moves: the one management cluster that may give all of it."""
