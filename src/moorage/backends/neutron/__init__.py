"""Floating IPs from OpenStack Neutron."""

from moorage.backends.neutron.backend import Neutron

__all__ = ["Neutron"]
