"""Finds leaks and clashes in a snapshot. It shares facts with the operator but no verdict, so it can check it."""

from moorage.audit.checks import examine
from moorage.audit.findings import Finding, Report, Severity
from moorage.audit.holders import HolderTable
from moorage.audit.options import AuditOptions
from moorage.audit.read.live import take_snapshot
from moorage.audit.read.snapshot import Snapshot

__all__ = ["AuditOptions", "Finding", "HolderTable", "Report", "Severity", "Snapshot", "examine", "take_snapshot"]
