"""The controllers. Each reconciles its objects from the state of the cluster, whatever event woke it.

`ipam` binds and releases claims, and `address_sets` makes claims and renders them. Neither imports the other. `history`
deletes old intervals. The rest follow `ipam`'s view:

- `groups` keeps each pool group's status.
- `metal3_claims` makes the claims that a Metal3Data has lost.
- `shared_ranges` keeps each SharedRange's status, and makes and deletes the claims of its shares.
- `pool_changes` says when a set's entry may go to another pool.
- `dns` keeps a DNSEndpoint for each address that has a name.
"""
