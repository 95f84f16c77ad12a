"""From a saved report and a fresh one to the steps that are safe to take."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum

import msgspec

from moorage.addresses import AddressError, parse_entry
from moorage.audit import codes, kinds
from moorage.audit.findings import Finding, Report, Severity, Subject
from moorage.audit.remedies import DeleteOutside, DropClaim, Free, Remedy, RestoreClaim, TakeBack
from moorage.backends import BackendError
from moorage.base.failure import Failure
from moorage.files import Source, Unreadable
from moorage.kube import errors
from moorage.repair import freeing
from moorage.repair.repairer import Changed, Repairer
from moorage.repair.restoring import restore_claim

_ONE_LEAK = (codes.ORPHANED_ADDRESS, codes.HELD_ADDRESS, codes.LEAKED_RECORD)
_FREED = (*_ONE_LEAK, codes.STALE_CLAIM, codes.ORPHANED_OUTSIDE)
_NO_LONGER_CHECKED = ("UnsafeToRollBack", "LostByRollback")
"""Codes in the reports of earlier releases. A fresh report never has them, which does not prove them mended."""


class Refusal(Failure):
    """The report or the flags cannot be used, so nothing at all is repaired."""


class SavedFinding(msgspec.Struct):
    code: str
    severity: Severity
    address: str | None
    objects: tuple[Subject, ...]
    message: str = ""
    fix: str = ""


class SavedReport(msgspec.Struct):
    cluster: str | None
    findings: list[SavedFinding]
    peers: tuple[str, ...] = ()

    def has(self, *wanted: str) -> bool:
        return any(each.code in wanted for each in self.findings)


class Outcome(StrEnum):
    PLANNED = "planned"
    DONE = "done"
    GONE = "gone"
    """The finding no longer holds."""
    LEFT = "left"
    FAILED = "failed"


@dataclass(frozen=True)
class Step:
    finding: Finding
    outcome: Outcome
    message: str

    @property
    def leaves_a_problem(self) -> bool:
        return self.outcome is Outcome.FAILED or (
            self.outcome is Outcome.LEFT and self.finding.severity is Severity.ERROR
        )


def read_report(source: Source) -> SavedReport:
    try:
        return msgspec.json.decode(source.utf8(), type=SavedReport)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(source.name, f"this is not a report from moorage doctor -o json: {error}") from None


def require_same_cluster(saved: SavedReport, cluster: str | None) -> None:
    if saved.cluster is None:
        raise Refusal("the report does not name its cluster; run doctor on the cluster itself")
    if cluster is None:
        raise Refusal("cannot tell which cluster this is: this account may not get the namespace kube-system")
    if saved.cluster != cluster:
        raise Refusal(f"the report is about cluster {saved.cluster}, and this is {cluster}; check --context")


def require_as_many_peers(saved: SavedReport, fresh: Report) -> None:
    """Refuse to decide without a cluster whose addresses the report took into account."""
    if len(fresh.peers) < len(saved.peers):
        raise Refusal(f"the report was compared with {', '.join(saved.peers)}; give repair the same --peer-* flags")


def plan(saved: SavedReport, fresh: Report, named: Collection[str]) -> list[Step]:
    """Return a step for each saved finding, decided from the fresh report.

    `named` are the addresses, or objects without one, that a person vouches are not in use.
    """
    require_same_cluster(saved, fresh.cluster)
    require_as_many_peers(saved, fresh)
    vouched = {_spelling(text) for text in named}
    steps: dict[object, Step] = {}
    for text in named:
        reported = [found for found in saved.findings if found.code in _FREED and _spelling(text) in _names(found)]
        # A share, or an address that has moved away, is no problem, so no report has it.
        unreported = [] if reported else [found for found in fresh.expected if _spelling(text) in _names(found)]
        if len(reported) + len(unreported) != 1:
            raise Refusal(
                f"--free {text}: name exactly one leak in the report, one share or one MovedAway address, "
                "by its address or by an object's UID"
            )
        steps |= {found.identity: _step(found, is_vouched_for=True) for found in unreported}
    current: dict[tuple[str, str | None, Subject], Finding] = {
        (found.code, found.address, subject): found
        for found in (*fresh.findings, *fresh.expected)
        for subject in found.objects
    }
    for each in saved.findings:
        # Moorage may have recorded a leak since, or a first run may have deleted half of it.
        alike = _ONE_LEAK if each.code in _ONE_LEAK else (each.code,)
        matches = (current.get((code, each.address, subject)) for code in alike for subject in _deciding(each))
        if finding := next(filter(None, matches), None):
            steps[finding.identity] = _step(finding, is_vouched_for=not vouched.isdisjoint(_names(each)))
        else:
            old = Finding(each.code, each.severity, each.address, each.objects, each.message, each.fix)
            steps[old.identity] = _unconfirmed(old, fresh)
    return _without_those_settled(list(steps.values()))


def _without_those_settled(steps: list[Step]) -> list[Step]:
    """Leave out the other findings about a claim that is to be deleted, since they end with it."""
    planned = (each.finding for each in steps if each.outcome is Outcome.PLANNED)
    dropped = {each.objects[0] for each in planned if isinstance(each.remedy, DropClaim)}
    return [each for each in steps if each.outcome is not Outcome.LEFT or dropped.isdisjoint(each.finding.objects[:1])]


def _unconfirmed(finding: Finding, fresh: Report) -> Step:
    if finding.code in _NO_LONGER_CHECKED:
        return Step(finding, Outcome.LEFT, f"This release does not check that. The report says: {finding.fix}")
    rests_on = {*(each.group_kind for each in finding.objects), *kinds.CLAIMS.values(), *kinds.ADDRESSES.values()}
    if unread := rests_on & fresh.unread:
        return Step(
            finding, Outcome.LEFT, f"Use an account that may list {min(unread)}, so that it can be checked again"
        )
    return Step(finding, Outcome.GONE, "it is no longer found")


def _deciding(finding: SavedFinding) -> tuple[Subject, ...]:
    """Return the objects whose UIDs identify the finding in a fresh report. The others only give its setting."""
    return finding.objects if finding.code in _ONE_LEAK else finding.objects[:1]


def _names(finding: SavedFinding | Finding) -> set[object]:
    names = (*(each.uid for each in finding.objects), *(each.name for each in finding.objects[:1]))
    return {_spelling(finding.address or ""), *names} - {""}


def _spelling(text: str) -> object:
    try:
        return parse_entry(text)
    except AddressError:
        return text


def _step(finding: Finding, *, is_vouched_for: bool) -> Step:
    remedy = finding.remedy
    if remedy is None or (remedy.doubt and not is_vouched_for):
        return Step(finding, Outcome.LEFT, finding.fix)
    return Step(finding, Outcome.PLANNED, _describe(remedy, finding))


def _describe(remedy: Remedy, finding: Finding) -> str:
    match remedy:
        case Free(token=None):
            parts = (each for each in (remedy.address, remedy.record) if each)
            return f"free {finding.address} by deleting {' and '.join(str(Subject.of(each)) for each in parts)}"
        case Free():
            return f"release {finding.address or 'what bears the token'} of {remedy.claim} in its outside system"
        case DropClaim():
            return f"delete {remedy.claim.key}, and take its consumer's finalizers off"
        case TakeBack():
            return f"take back the share {finding.address} of a cluster that is gone, by deleting {remedy.claim.key}"
        case RestoreClaim():
            return f"give {Subject.of(remedy.data)} the claim {remedy.name.name} on {remedy.block}"
    return f"delete {finding.address} in its outside system"


async def carry_out(repairer: Repairer, step: Step) -> Step:
    """Take a planned step, and return it with its outcome. Only a backup that cannot be written raises: OSError."""
    if step.outcome is not Outcome.PLANNED:
        return step
    try:
        match remedy := step.finding.remedy:
            case Free():
                remark = await freeing.free(repairer, remedy)
            case DropClaim():
                remark = await freeing.drop_claim(repairer, remedy)
            case TakeBack():
                remark = await freeing.take_back(repairer, remedy)
            case RestoreClaim():
                remark = await restore_claim(repairer, remedy)
            case _:
                assert isinstance(remedy, DeleteOutside)
                remark = await freeing.delete_outside(repairer, remedy)
    except (Changed, errors.Stale) as error:
        return replace(step, outcome=Outcome.FAILED, message=f"{step.message}: {error}. Run doctor again")
    except (errors.Refused, errors.Unavailable, BackendError) as error:
        return replace(step, outcome=Outcome.FAILED, message=f"{step.message}: {error}")
    return replace(step, outcome=Outcome.DONE, message=f"{step.message}; {remark}" if remark else step.message)
