"""Seeded runs of three management clusters that share ranges: `make sim KIND=clusters`.

People claim and release in all three, under the usual trouble. Meanwhile namespaces are moved, clusters and their etcd
are restored, and shares are given and returned. A move or a command may fail at any step. A run fails if:

- two machines ever have one address, or a machine's claim shows another;
- at rest, two clusters may give one address, or one may give an address that a machine runs on;
- after a calm move the home is not the target of a pivot, or the source of a partial move;
- a claim waits although its cluster has a free address, or waits for a share without saying `NeedsShare`;
- a share is left, or a returned address is held, once all machines are deleted and `moorage share` has been run.

`limits.py` has a function for each stated limit that the runs keep within.
"""
