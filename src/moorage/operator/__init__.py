"""Wiring: which kinds are served, who leads, and what the operator answers on its ports."""
