"""A snapshot in, findings out. It shares no decision with the lifecycle, so it can judge it."""

from moorage.audit.checks import audit
from moorage.audit.findings import Finding, Severity
from moorage.audit.snapshot import Snapshot, take_snapshot

__all__ = ["Finding", "Severity", "Snapshot", "audit", "take_snapshot"]
