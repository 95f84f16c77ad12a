"""All that the address-set controller remembers, and the handlers that keep it current.

These handlers are added first, so the state is up to date before `watches.py` queues any key.
"""

import functools
from typing import NamedTuple

from moorage.api.address_sets import AddressSet, part_note, set_named_by
from moorage.api.claims import Claim
from moorage.api.clusters import Consumer
from moorage.api.meta import Departure
from moorage.api.set_templates import AddressSetTemplate
from moorage.controllers.address_sets.listers import Listers
from moorage.controllers.environment import Environment
from moorage.controllers.moves import Arrivals, DeletionTracker, age_of
from moorage.kube import errors
from moorage.pools.installed import SetKinds
from moorage.runtime.failures import Failures
from moorage.runtime.informer import Informer
from moorage.runtime.watches import either, only


class Placement(NamedTuple):
    """A template and one target, which may need a set from it."""

    namespace: str
    template: str
    target: str


class State(Listers):
    def __init__(self, environment: Environment, kinds: SetKinds) -> None:
        super().__init__(environment, kinds)
        self.arrivals: Arrivals[str] = Arrivals(self.settings.arrival_quiet)
        self.deletions = DeletionTracker(self.settings.arrival_quiet, self._owner_uids)
        """Knows a set's claim, or a target's set, by its owner's UID and its own name."""
        self.refusals: Failures[Placement] = Failures(0, errors.Refused)
        """What the API server said to a set that a template could not make."""
        self.host_refusals: Failures[str] = Failures(0, errors.Refused)
        """By the UID of the set that could not wire its host."""

        self.templates.on_change.append(self._template_changed)
        self.sets.on_change += [self._set_changed, self._note_presence]
        self.claims.on_change += [
            only(either(set_named_by), handler) for handler in (self._claim_changed, self._note_presence)
        ]
        self.sets.on_seen_deleted.append(functools.partial(self._note_deletion, self.sets))
        self.claims.on_seen_deleted.append(functools.partial(self._note_deletion, self.claims))
        for informer in self.consumers.values():
            informer.on_change.append(functools.partial(self._consumer_changed, informer))

    def may_still_come_for(self, namespace: str, owner_uid: str, part: str) -> float:
        """Return how long to wait for a part that nobody saw go. A move may be bringing it, or taking its owner."""
        missing_for = self.deletions.missing_for(owner_uid, part)
        return max(self.settings.arrival_quiet - missing_for, self.arrivals.quiet_in(namespace))

    def recall_arrivals(self) -> None:
        """Note the targets that arrived before the first lists. One whose set was made here only looks as if it had."""
        made_here = (address_set for address_set in self.sets if not address_set.has_travelled)
        served = {owner.uid for address_set in made_here for owner in address_set.metadata.owner_references}
        for informer in self.consumers.values():
            for target in informer:
                if target.may_have_had_addresses and target.uid not in served:
                    self.arrivals.note(target.namespace, age=age_of(target))

    def _owner_uids(self) -> set[str]:
        return {each.uid for each in self.sets} | {each.uid for kind in self.consumers.values() for each in kind}

    def _template_changed(self, old: AddressSetTemplate | None, new: AddressSetTemplate | None) -> None:
        if new and new.arrived and not (old and old.arrived):
            # A move overwrites an object that is there already, so one in the first list does not tell when it came.
            is_new = old is None and self.templates.synced.is_set()
            self.arrivals.note(new.namespace, age=age_of(new) if is_new else 0)

    def _set_changed(self, old: AddressSet | None, new: AddressSet | None) -> None:
        if new and old is None and new.has_travelled:
            self.arrivals.note(new.namespace, age=age_of(new))
        elif new and old and new.arrived and not old.arrived:
            self.arrivals.note(new.namespace)

    def _claim_changed(self, old: Claim | None, new: Claim | None) -> None:
        note = part_note(new) if new and old is None else None
        if new and note and (new.has_arrived or all(owner.uid != note.uid for owner in new.metadata.owner_references)):
            self.arrivals.note(new.namespace, age=age_of(new))

    def _consumer_changed(self, informer: Informer[Consumer], old: Consumer | None, new: Consumer | None) -> None:
        if new and old is None and new.may_have_had_addresses and informer.synced.is_set():
            self.arrivals.note(new.namespace, age=age_of(new))

    def _note_presence(self, _old: AddressSet | Claim | None, new: AddressSet | Claim | None) -> None:
        if new is None:
            return
        for owner in self._cached_owners(new):
            if new.marked_for_move:
                self.deletions.saw(Departure.MOVED, owner.uid, new.name)
            else:
                self.deletions.is_back(owner.uid, new.name)

    def _note_deletion(self, informer: Informer[AddressSet] | Informer[Claim], last: AddressSet | Claim) -> None:
        successor = informer.get(*last.object_key)
        if successor is None or successor.uid == last.uid:
            for owner in self._cached_owners(last):
                self.deletions.saw(Departure.MOVED if last.marked_for_move else Departure.DELETED, owner.uid, last.name)

    def _cached_owners(self, part: AddressSet | Claim) -> list[Consumer] | list[AddressSet]:
        return self.owners(part) if isinstance(part, AddressSet) else list(filter(None, [self.set_of(part)]))
