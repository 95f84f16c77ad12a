"""Keeps the status of pool groups. The allocator chooses among their members."""
