"""Finds leaks and clashes in a snapshot. It shares no decision with the operator, so it can check the operator."""

from moorage.audit.checks import examine
from moorage.audit.findings import Finding, Report, Severity
from moorage.audit.options import AuditOptions
from moorage.audit.read.live import take_snapshot
from moorage.audit.read.snapshot import Snapshot

__all__ = ["AuditOptions", "Finding", "Report", "Severity", "Snapshot", "examine", "take_snapshot"]
