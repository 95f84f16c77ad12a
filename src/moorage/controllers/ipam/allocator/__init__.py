"""Finds a claim its address among an ordered list of candidate pools. A plain pool is a list of one."""
