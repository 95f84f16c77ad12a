"""Mending what an audit found. A report only says where to look: every step rests on a fresh audit."""

from moorage.repair.backup import Backup
from moorage.repair.plan import Outcome, Refusal, SavedReport, Step, carry_out, plan, read_report
from moorage.repair.workshop import Workshop

__all__ = ["Backup", "Outcome", "Refusal", "SavedReport", "Step", "Workshop", "carry_out", "plan", "read_report"]
