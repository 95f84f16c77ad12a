"""The guards that the promises rest on. Each is a function, which a test replaces with one that lacks the guard.

Without one of these, both the sweep and some seeded run must fail. The other `*_guards.py` files have the guards that
only one kind of run, or one scripted test, can miss.
"""

import contextlib
import inspect
import sys
from dataclasses import dataclass

from moorage.api import keys
from moorage.api.claims import Claim
from moorage.api.meta import Departure, Movable
from moorage.controllers.ipam import gc, release
from moorage.controllers.ipam.allocator import local
from moorage.controllers.ipam.policy import gc as gc_policy
from moorage.controllers.ipam.policy.ownership import is_leftover
from moorage.kube import client
from moorage.records import holds
from moorage.runtime.outcome import Requeue


@dataclass(frozen=True)
class Cut:
    """A function or property of a module or class, and what runs in its place. That is given the original first."""

    owner: object
    name: str
    without: object

    def cut_out(self, monkeypatch):
        original = vars(self.owner)[self.name]
        is_property = isinstance(original, property)

        def replacement(*arguments, **named):
            return self.without(original.fget if is_property else original, *arguments, **named)

        # Other modules may have imported a function by its name.
        modules = [module for name, module in sys.modules.items() if name.startswith("moorage.")]
        for owner in modules if inspect.ismodule(self.owner) else [self.owner]:
            if vars(owner).get(self.name) is original:
                monkeypatch.setattr(owner, self.name, property(replacement) if is_property else replacement)


def returns(value):
    return lambda *_arguments, **_named: value


async def does_nothing(*_arguments, **_named):
    return None


def frees_after(departure):
    return lambda left_by, seen, *rest: [] if seen is departure else left_by(seen, *rest)


async def drops_the_finalizer_first(take_back, state, claim, **named):
    await take_back(state, await state.claims[claim.KIND].drop_finalizers(claim, keys.CLAIM_FINALIZERS), **named)


async def ignores_the_answer(confirm, *arguments):
    with contextlib.suppress(Requeue):
        await confirm(*arguments)


def keeps_what_is_pending(decide, view, record, *rest):
    return gc_policy.Keep() if gc_policy.was_never_committed(view, record) else decide(view, record, *rest)


def keeps_leftovers(removable_in, view, address, now):
    return None if is_leftover(view, address) else removable_in(view, address, now)


@dataclass(frozen=True)
class Guard(Cut):
    scenario: str
    fault: str
    near: str
    """The sweep tries only the requests that start like this, to save time."""
    violation: str


GUARDS = {
    "a record that exists is another's": Guard(
        *(local, "is_record_of", returns(True)),
        *("bind-contended", "throttled", "POST addressrecords", "duplicate"),
    ),
    "writes are conditional": Guard(
        *(client, "unless_changed", returns({})),
        *("bind", "lands-after-the-release", "PATCH addressrecords", "wrong free|UnrecordedAddress"),
    ),
    "deletes are conditional": Guard(
        *(client, "delete_options", returns({})),
        *("release", "lands-after-the-retry", "DELETE addressrecords", "wrong free"),
    ),
    "a consumer's finalizer holds the address": Guard(
        *(Claim, "releasable", lambda _, claim: claim.terminating),
        *("release", "throttled", "", "wrong free"),
    ),
    "the claim's finalizer goes last": Guard(
        *(release, "take_back", drops_the_finalizer_first),
        *("release-with-rest", "crash-before", "DELETE ipaddresses", "leak: .*Stranded"),
    ),
    "the collector reads the claim live": Guard(
        *(gc, "confirm_gone", ignores_the_answer),
        *("sweep-while-lagging", "throttled", "GET", "wrong free"),
    ),
    "a pending record without a claim is freed": Guard(
        *(gc_policy, "decide", keeps_what_is_pending),
        *("bind", "claim-deleted", "PATCH ipaddressclaims", "LeakedRecord"),
    ),
    "nothing is freed without evidence": Guard(
        *(holds, "left_by", frees_after(None)),
        *("sweep-orphan", "crash-before", "GET", "wrong free"),
    ),
    "an orphan gets its grace": Guard(
        *(holds, "left_by", frees_after(Departure.FORCED)),
        *("sweep-orphan", "throttled", "GET", "wrong free"),
    ),
    "a slow writer's address is deleted": Guard(
        *(gc_policy, "removable_in", keeps_leftovers),
        *("bind", "lands-after-the-release", "POST ipaddresses", "OrphanedAddress|DuplicateAddress"),
    ),
    "a marked claim is not released": Guard(
        *(Movable, "marked_for_move", returns(False)),
        *("move-global-source", "throttled", "PATCH addressrecords", "10.0.0.10"),
    ),
}
