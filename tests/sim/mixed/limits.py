"""The limits of today's product: combinations that are known to break a promise, and that mixed runs keep out.

No other file keeps a run from a known fault. When a limit is lifted, delete its function and the calls to it.
"""


def spare_the_operators_after_a_restore_of_etcd(chaos):
    """Only an operator's memory has the addresses that were given after the backup."""
    chaos.spares_operators = True


def namespaces_to_move(namespaces):
    """Two clusters that each have a pool on one range give the same addresses. So every namespace moves, not one."""
    return list(namespaces)
