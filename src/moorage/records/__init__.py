"""What keeps an address from other claims: the records, the holds on them, and every write to them."""
