"""Addresses and blocks from a pool in another cluster, which is called the hub."""

from moorage.backends.remote.backend import Remote

__all__ = ["Remote"]
