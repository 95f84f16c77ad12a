"""Seeded runs that switch on a random subset of all features at once, and are judged by what runs on the wire.

They look for faults where features meet. `features.py` lists what a seed may switch on, and the operator keeps nearly
all its default settings. A run fails if:

- two live machines have one address, or one is given another (`wire.py`). Once every grace has passed, other claims ask
  for each address that a machine runs on without a claim;
- a record outlasts all machines and claims, unless its reason is still true and `doctor` reports it (`holds.py`);
- an outside system has an address that no record accounts for;
- the history is wrong, a resync writes something, or a waiting claim does not say why.

The runs follow the manual's advice. Before a move or a backup, deletions finish and machines without a claim are
removed. The operators see all there is before etcd is restored, and from then on CAPM3's cache does not lag.
"""
