"""The limits of today's product: combinations that are known to break a promise, and that mixed runs keep out.

No other file keeps a run from a known fault. When a limit is lifted, delete its function and the calls to it.
"""


def switch_off_lost_machines_that_had_no_record(wire, records):
    """Only records are written back after a restore of etcd. An address that nothing but a use protected is not."""
    wire.stop_the_forgotten(unless_on={record["spec"]["assignment"]["address"] for record in records})
