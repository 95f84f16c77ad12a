"""Resource types, their names and keys, and the CRDs made from them."""
