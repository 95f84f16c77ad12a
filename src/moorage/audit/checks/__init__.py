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
    pools,
    providers,
    records,
    rendered,
    rollouts,
    settings,
)
from moorage.audit.checks.inputs import CheckInput
from moorage.audit.findings import Finding, Report, findings_among
from moorage.audit.holders import HolderTable
from moorage.audit.options import AuditOptions
from moorage.audit.read.snapshot import Snapshot

_CHECKS = (
    duplicates,
    rendered,
    in_use,
    kept_back,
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
)


def examine(snapshot: Snapshot, options: AuditOptions) -> Report:
    """Run every check on the snapshot."""
    return run_checks(HolderTable(snapshot), options)


def run_checks(holders: HolderTable, options: AuditOptions, further: Iterable[Finding | str] = ()) -> Report:
    """Run every check, and add the results of the optional checks in `further` to the report."""
    snapshot, inputs = holders.snapshot, CheckInput(holders, options)
    results = [*snapshot.remarks, *(result for module in _CHECKS for result in module.check(inputs)), *further]
    skipped = list(dict.fromkeys(result for result in results if isinstance(result, str)))
    found = findings_among(results)
    problems = [finding for finding in found if not finding.is_expected]
    expected = tuple(finding for finding in found if finding.is_expected)
    return Report(snapshot.cluster_uid, problems, skipped, frozenset(snapshot.unread), expected)
