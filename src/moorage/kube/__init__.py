"""A watch cache and a work queue over the official client. Knows nothing of addresses."""
