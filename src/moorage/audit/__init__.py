"""Finds leaks and clashes in a snapshot. It shares facts with the operator but no verdict, so it can check it.

`read` turns a cluster or saved files into a snapshot, with typed gaps for what it could not read. `holders` builds one
table from that, and `clashes` alone decides which holders are duplicates. `checks` turns the table into findings, and
`views` shows it for the other commands.

The shared facts are how a pool is read, whom a claim is for, where a use counts, and which holds a record has. The
audit cannot catch a mistake in those.
"""

from moorage.audit.checks import examine
from moorage.audit.findings import Finding, Report, Severity
from moorage.audit.holders import HolderTable
from moorage.audit.options import AuditOptions
from moorage.audit.read.live import take_snapshot
from moorage.audit.read.snapshot import Snapshot

__all__ = ["AuditOptions", "Finding", "HolderTable", "Report", "Severity", "Snapshot", "examine", "take_snapshot"]
