"""Finds a claim its address among an ordered list of candidate pools. A plain pool is a list of one.

A group's list is its matching members. `candidates` says which pools can meet the request, `gates` whether a pool may
give a new address, `queue` who is next, `placement` which free block comes first, and `shortage` what a claim is told
if it gets none. A *reservation* here is an address that this process has set aside until its record is created.

What neighbours, AddressReservations and SharedRanges keep back is already left out of a pool, by `pools/collection.py`.
"""
