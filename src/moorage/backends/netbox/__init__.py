"""Addresses from a prefix or an IP range in NetBox."""

from moorage.backends.netbox.backend import NetBox

__all__ = ["NetBox"]
