"""The limits of today's product: combinations that are known to break a promise, and that mixed runs keep out.

No other file keeps a run from a known fault. When a limit is lifted, delete its function and the calls to it.
"""


def may_delete_a_vm_together_with_its_claim(vm):
    """A deletion in the foreground, or of the namespace, reaches a claim while its VM still runs.

    Only a finalizer of the provider's then keeps the address, and Proxmox's claims have none.
    """
    return vm["spec"]["protectsClaim"]


def may_release_a_running_machines_claim(*, is_seen_in_use, is_claimed_again):
    """A release leaves no hold for a machine that is still there.

    Only a use that the operator has seen keeps the address from others, and nothing gives it to the next claim.
    """
    return is_seen_in_use and not is_claimed_again


def may_force_out_a_claim_that_is_made_again(*, is_seen_in_use, is_watched):
    """The record of a claim that vanished unobserved is not tied to its Machine.

    Unless that Machine is seen to use the address, the provider's next claim gets another.
    """
    return is_seen_in_use or is_watched


def spare_the_operators_after_a_restore_of_etcd(chaos):
    """Only an operator's memory has the addresses that were given after the backup."""
    chaos.spares_operators = True


def namespaces_to_move(namespaces):
    """Two clusters that each have a pool on one range give the same addresses. So every namespace moves, not one."""
    return list(namespaces)
