"""Judging a manifest with no cluster."""

from moorage.validation.manifests import Fault, Verdict, judge_all

__all__ = ["Fault", "Verdict", "judge_all"]
