"""Keeps a DNSEndpoint for each named address of a pool that has a zone."""
