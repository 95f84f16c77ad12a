"""Wiring: which kinds are served, who leads, and how the operator starts and stops."""
