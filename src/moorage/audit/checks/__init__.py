"""Runs the checks that must hold in any cluster, whichever provider runs there."""

from collections.abc import Iterable

from moorage.audit.checks import (
    addresses,
    claims,
    deletions,
    duplicates,
    filled,
    hosts,
    in_use,
    kept_back,
    limits,
    peers,
    pools,
    providers,
    records,
    rendered,
    reservations,
    rollouts,
    settings,
    sharing,
)
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Report, findings_among
from moorage.audit.holders import HolderTable
from moorage.audit.options import AuditOptions
from moorage.audit.peers import THIS_CLUSTER, Side
from moorage.audit.read.snapshot import Snapshot

_CHECKS = (
    duplicates,
    rendered,
    in_use,
    kept_back,
    reservations,
    filled,
    hosts,
    claims,
    addresses,
    deletions,
    records,
    pools,
    settings,
    providers,
    limits,
    rollouts,
    sharing,
    peers,
)


def examine(snapshot: Snapshot, options: AuditOptions) -> Report:
    """Run every check on the snapshot."""
    return run_checks(HolderTable(snapshot), options)


def run_checks(
    holders: HolderTable, options: AuditOptions, further: Iterable[Finding | str] = (), others: Iterable[Side] = ()
) -> Report:
    """Run every check, and add the results of the optional checks in `further` to the report."""
    distinct, repeated = _distinct(Side(THIS_CLUSTER, holders), others)
    snapshot, inputs = holders.snapshot, CheckInput(holders, options, distinct)
    results = [
        *snapshot.remarks,
        *repeated,
        *(result for module in _CHECKS for result in module.check(inputs)),
        *further,
    ]
    skipped = list(dict.fromkeys(result for result in results if isinstance(result, str)))
    found = findings_among(results)
    problems = [finding for finding in found if not finding.is_expected]
    expected = tuple(finding for finding in found if finding.is_expected)
    names = tuple(peer.name for peer in distinct)
    return Report(snapshot.cluster_uid, problems, skipped, frozenset(snapshot.unread), expected, names)


def _distinct(own: Side, others: Iterable[Side]) -> tuple[list[Side], list[str]]:
    """Return the peers that are clusters of their own, and a remark on each that was given twice."""
    sides, remarks = [own], []
    for peer in others:
        if twin := next(filter(peer.is_the_same_as, sides), None):
            remarks.append(f"Peer {peer.name}: it is the same cluster as {twin}")
        else:
            sides.append(peer)
    return sides[1:], remarks
