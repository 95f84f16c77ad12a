"""Which cluster gives each range's addresses after a move of one namespace."""

from collections.abc import Iterator
from dataclasses import dataclass

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.handovers import Offer, addresses_in, offers_on
from moorage.api.meta import Movable
from moorage.audit import codes, kinds
from moorage.audit.checks import rollouts, sharing_advice
from moorage.audit.checks.inputs import CHECK_MOORAGE
from moorage.audit.findings import Finding, Results, Severity, Subject, some_of
from moorage.audit.read.snapshot import Snapshot, grouped
from moorage.pools.pool import Pool
from moorage.pools.ranges import Range

_TARGET = "--to-kubeconfig TARGET"


def is_handed_over(pool: Pool) -> bool:
    """Whether a release that keeps one home for each range serves the pool."""
    stamp = pool.object.stamp
    return stamp is not None and stamp.origin is not None


def check(snapshot: Snapshot, moving: list[Claim]) -> Results:
    """Judge each range once for each namespace that has a pool of it, a claim that would move, or its handover."""
    claims_by_pool = grouped((claim.named_pool, claim) for claim in moving)
    offers = grouped((offer.network, (carrier, offer)) for carrier, offer in _offers(snapshot))
    for found in snapshot.pools.ranges():
        claims = grouped((claim.namespace, claim) for key in found.pools for claim in claims_by_pool.get(key, ()))
        offered = {
            carrier.namespace: (carrier, offer)
            for carrier, offer in offers.get(found.network, ())
            if addresses_in(offer.range).overlaps(found.addresses)
        }
        for namespace in sorted({*claims, *offered, *(key.namespace for key in found.pools)} - {""}):
            yield from _Move(snapshot, found, namespace, claims.get(namespace, [])).check(offered.get(namespace))


def _offers(snapshot: Snapshot) -> Iterator[tuple[Movable, Offer]]:
    """Yield the offers that were made in this cluster. One under another UID has arrived, and is being accepted."""
    for carrier in (*snapshot.clusters.values(), *(pool.object for pool in snapshot.pools.values())):
        offers = offers_on(carrier)
        if offers and offers.uid == carrier.uid:
            yield from ((carrier, offer) for offer in offers.ranges)


@dataclass(frozen=True)
class _Move:
    snapshot: Snapshot
    range: Range
    namespace: str
    claims: list[Claim]
    """Those of the range that would move."""

    def check(self, offered: tuple[Movable, Offer] | None) -> Results:
        if not is_handed_over(self._pool):
            yield from self._without_a_handover()
        elif offered is None:
            yield self._needs_a_share()
        elif not self._is_recorded(*offered):
            said = "is offered to the target, but no RangeHandover says so, and both clusters would give from it"
            yield self._finding(
                said, f"Wait until the annotation {keys.HANDOVER} has gone. {CHECK_MOORAGE}", Severity.ERROR
            )
        elif self._staying_pool:
            yield self._goes_whole(offered[1], self._staying_pool)

    @property
    def _pool(self) -> Pool:
        """The pool by which the namespace knows the range."""
        visible = (key for key in self.range.pools if key.namespace in ("", self.namespace))
        return self.snapshot.pools[self.claims[0].named_pool if self.claims else next(visible, self.range.pools[0])]

    @property
    def _staying_pool(self) -> Pool | None:
        """A pool of the range that this cluster still has after the move, a global one if there is any."""
        staying = sorted((key.namespace, key) for key in self.range.pools if key.namespace != self.namespace)
        return self.snapshot.pools[staying[0][1]] if staying else None

    def _is_recorded(self, carrier: Movable, offer: Offer) -> bool:
        """Whether this cluster would notice that the range has left, as far as can be seen."""
        made = ((handover.spec.carrier.uid, handover.key) for handover in self.snapshot.handovers)
        return not self.snapshot.has(kinds.HANDOVER) or (carrier.uid, offer.key) in made

    def _goes_whole(self, offer: Offer, staying: Pool) -> Finding:
        said = f"takes its whole range {self._named} to the target. This cluster then gives nothing new from it"
        if offer.left_behind:
            said += f", and keeps {some_of(spec.assignment.address for spec in offer.left_behind)}"
        giving = sharing_advice.command(staying, f"--size {self._size}", _TARGET)
        fix = (
            "Nothing, if the target is to replace this cluster, as after a bootstrap. "
            f"To keep the range here, give the target a share before the move: {giving}"
        )
        return self._finding(said, fix)

    def _needs_a_share(self) -> Finding:
        said = (
            f"keeps the home of its range {self._named} where it is. The target reuses only the addresses that come "
            f"to it, and further claims wait for a share. {self._need}"
        )
        size = f"--size {self._size}"
        if self._pool.sharing.by:
            giving = sharing_advice.command(self._pool if self._pool.key.is_cluster_scoped else None, size, _TARGET)
            fix = f"Unless the target is the home or has a share, run against the home: {giving}"
        elif staying := self._staying_pool:
            fix = f"Unless the target has a share, run: {sharing_advice.command(staying, size, _TARGET)}"
        else:
            fix = self._taking_all()
        return self._finding(said, fix)

    def _without_a_handover(self) -> Results:
        if self._pool.object.stamp:
            said = f"is served by an earlier release, which cannot hand its range {self._named} over. {self._need}"
            yield self._finding(said, "Upgrade Moorage in both clusters before the move, and run doctor again")
        elif staying := self._staying_pool:
            where = "would be in both clusters" if staying is self._pool else f"overlaps {staying.key}, which stays"
            said = f"{where}, and their providers can give the same addresses of {self._named}. {self._need}"
            fix = (
                "Nothing, if this cluster makes no claim on the range again, as after a bootstrap. Otherwise let "
                "Moorage serve it in both clusters before the move, or exclude addresses until none is in both"
            )
            yield self._finding(said, fix)

    def _taking_all(self) -> str:
        taking = sharing_advice.command(self._pool, "--take-all", "--to-kubeconfig SOURCE")
        return f"No pool of the range stays here, so after the move, run against the target: {taking}"

    @property
    def _named(self) -> str:
        return some_of(self.range.addresses.entries)

    @property
    def _surges(self) -> dict[Subject, int]:
        return rollouts.surges_of(self.snapshot, self.claims).by_group

    @property
    def _size(self) -> int:
        """How many addresses a share needs for all rollouts at once. With none known, it is the usual size."""
        return sum(self._surges.values()) or sharing_advice.USUAL_SIZE

    @property
    def _need(self) -> str:
        if not (surges := self._surges):
            return "No rollout is known that needs a free address"
        parts = some_of(f"{count} for {group}" for group, count in surges.items())
        return f"Rollouts need {sum(surges.values())} free: {parts}"

    def _finding(self, said: str, fix: str, severity: Severity = Severity.WARNING) -> Finding:
        subjects = Subject.of(self._pool), Subject("", "Namespace", "", self.namespace, "")
        message = f"If namespace {self.namespace} moves, {self._pool.key} {said}"
        return Finding(codes.LEFT_BEHIND_BY_MOVE, severity, None, subjects, message, fix, namespace=self.namespace)
