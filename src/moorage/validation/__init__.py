"""Judging a manifest with no cluster, and a change to a pool in one."""

from moorage.validation.manifests import Fault, Verdict, judge_all

__all__ = ["Fault", "Verdict", "judge_all"]
