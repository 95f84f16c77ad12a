"""Makes the claims that Metal3Data objects have lost."""
