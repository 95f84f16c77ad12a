"""Decisions, made from the view and the time alone. Nothing here makes a request or wakes a queue."""
