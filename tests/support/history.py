"""Judges every state that a cluster passed through, not only the last.

It reads plain JSON and shares no code with the operator.
"""

import asyncio
import contextlib
import ipaddress
import json

import msgspec

from moorage.api import keys
from moorage.kube import errors
from moorage.sandbox.waiting import until
from tests.support.intervals import IntervalJudge
from tests.support.set_history import OWNER_KINDS, SET_KINDS, SetJudge

BINDING = "ipam.moorage.dev/binding"
PREFIX_LENGTH = "ipam.moorage.dev/prefix-length"
MARK = "clusterctl.cluster.x-k8s.io/delete-for-move"
PROVIDER_FINALIZERS = {
    "ipam.cluster.x-k8s.io/ReleaseAddress",
    "ipclaim.ipam.metal3.io",
    "ipam.metal3.io/ipaddressclaim",
}
CLAIM_KINDS = ("IPAddressClaim", "IPClaim")
HANDOVER = "ipam.moorage.dev/handover"
RETURNED = "ipam.moorage.dev/returned"
GIVEN_SHARE, TAKEN_SHARE = "moorage-share-", "moorage-range-"
WITHDRAWN = "moorage-share-withdrawn"
FREED_AFTER_A_MOVE = "wrong free of a moved address"
"""The violation that a test tolerates if it runs `moorage share`, whose deletes look like anybody's."""
_OF_LATER_RELEASES = ("SharedRange", "RangeHandover", "AddressReservation", "AddressHistory")


class History:
    """One etcd numbers all writes, so the watches of all kinds merge into one true order."""

    def __init__(self, user):
        self._user = user
        installed = user.installed
        self._resources = [user.resources["AddressRecord"], *(kind.resource for kind in installed.kinds)]
        self._resources += [user.resources[kind] for kind in _OF_LATER_RELEASES if kind in user.resources]
        self._resources += [each for dialect in installed.dialects for each in (dialect.claims, dialect.addresses)]
        self._resources += filter(None, [installed.clusters, installed.groups])
        if installed.address_sets:
            self._resources += [user.resources[kind] for kind in ("AddressSet", "AddressSetTemplate", "Secret")]
            self._resources += [each for each in installed.address_sets.consumers if each != installed.clusters]
        self.events = []
        self.times = {}
        """The server's time at each revision, where that is known."""
        self.departed = []
        """The last states of claims that went before this history began. An operator may have seen how."""
        self.brought_back = []
        """The last states of claims that went before this history began, and that a restore of etcd has put back."""
        self.released_earlier = set()
        """The UIDs of the claims whose release was under way then. Its next write may land in this history."""
        self.deleted_by_hand = set()
        """The names of the records that a test has deleted itself, so that no interval was stored."""
        self._revisions = set()
        self.last_change = {}
        """The revision of the latest event, by kind."""
        self.gaps = 0
        """How often a watch had to start afresh. A history with gaps cannot be judged whole."""
        self._current = {resource: {} for resource in self._resources}
        self._tasks = []

    async def start(self, since=None):
        revisions = [since] * len(self._resources) if since else await asyncio.gather(*map(self._list, self._resources))
        self.complete_until, self._began_at = min(revisions), max(revisions)
        self._tasks = [
            asyncio.create_task(self._follow(*each)) for each in zip(self._resources, revisions, strict=True)
        ]

    async def stop(self):
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._tasks.clear()

    async def present(self):
        """The revision of every object there is now, by kind.

        If the watches have shown every write since we last knew, they are the answer. Otherwise we list.
        """
        latest = (await self._user.client.list(self._resources[0])).revision
        if not self._revisions.issuperset(range(self.complete_until + 1, latest + 1)):
            listings = await asyncio.gather(*map(self._user.client.list, self._resources))
            live = {
                resource: {each.uid: each.revision for each in listing.items}
                for resource, listing in zip(self._resources, listings, strict=True)
            }
            if live != self._seen():
                return live
        self.complete_until = latest
        return self._seen()

    async def catch_up(self):
        async def current():
            return await self.present() == self._seen()

        await until(current, "the history to catch up")

    async def is_seen_by(self, operators):
        """Whether these operators' caches are up to date, and the garbage collector has nothing left to do."""
        try:
            listings = await self.present()
        except errors.Unavailable:
            return False
        return all(each.has_seen(listings, self) for each in operators) and not self.awaits_the_collector(listings)

    async def occupied_kinds(self):
        present = await self.present()
        return [kind for kind, resource in self._user.resources.items() if present.get(resource, True)]

    def _seen(self):
        return {
            resource: {uid: _revision(each) for uid, each in now.items()} for resource, now in self._current.items()
        }

    def now(self, kind):
        """The objects of a kind, as far as the watch has come. It costs the server nothing."""
        return list(self._current[self._user.resources[kind]].values())

    def typed(self):
        """All of `now`, as the product reads it."""
        return {
            each.group_kind: msgspec.convert(list(now.values()), list[each.model])
            for each, now in self._current.items()
        }

    def violations(self):
        events = sorted(self.events, key=lambda event: event[0])
        earlier = [(0, "DELETED", each) for each in self.departed]
        faults = _Judge(self.released_earlier).judge(earlier + events) + SetJudge().judge(events)
        is_kept = "AddressHistory" in self._user.resources
        return faults + (
            IntervalJudge(self.times, self.deleted_by_hand).judge(events, self._began_at) if is_kept else []
        )

    def being_released(self):
        claims = (each for kind in CLAIM_KINDS if kind in self._user.resources for each in self.now(kind))
        return {each["metadata"]["uid"] for each in claims if _let_go(each) and not _marked(each)}

    def labelled(self, resource, label, listings, namespace=""):
        """What a watch on the label would show. None while we are behind ourselves."""
        if self._seen()[resource] != listings[resource]:
            return None
        now = self._current[resource]
        now = {uid: each for uid, each in now.items() if namespace in ("", each["metadata"]["namespace"])}
        return {uid: _revision(each) for uid, each in now.items() if label in each["metadata"].get("labels", {})}

    def awaits_the_collector(self, listings):
        """Whether a set, or part of one, has outlived its owner and is about to be deleted."""
        if not self._user.installed.address_sets:
            return False
        alive = {uid for listing in listings.values() for uid in listing}
        for each in (each["metadata"] for kind in SET_KINDS for each in self.now(kind)):
            owners = each.get("ownerReferences", [])
            gone = owners and all(o["kind"] in OWNER_KINDS and o["uid"] not in alive for o in owners)
            if gone and "deletionTimestamp" not in each:
                return True
        return listings != self._seen()

    def states_of(self, kind):
        return [(change, each) for _, change, each in sorted(self.events, key=lambda e: e[0]) if each["kind"] == kind]

    async def _list(self, resource):
        listing = json.loads(await self._user.client.request("GET", resource.path()))
        revision = int(listing["metadata"]["resourceVersion"])
        listed = {each["metadata"]["uid"]: each for each in listing["items"]}
        for uid in self._current[resource].keys() - listed.keys():
            self._note(resource, revision, "VANISHED", self._current[resource][uid])
        for each in listed.values():
            each.setdefault("kind", resource.kind)
            self._note(resource, _revision(each), "LISTED", each)
        return revision

    async def _follow(self, resource, revision):
        while True:
            with contextlib.suppress(errors.KubeError), self._user.client._transport_errors():
                if revision is None:
                    revision = await self._list(resource)
                query = {"watch": "true", "resourceVersion": str(revision)}
                response = await self._user.client._send("GET", resource.path(), None, query, {}, 3600)
                with contextlib.closing(response):
                    while (line := await response.content.readline()).endswith(b"\n"):
                        event = json.loads(line)
                        if event["type"] == "ERROR":
                            self.gaps, revision = self.gaps + 1, None
                            break
                        event["object"]["metadata"].pop("managedFields", None)
                        revision = _revision(event["object"])
                        self._revisions.add(revision)
                        self.last_change[resource] = revision
                        self._note(resource, revision, event["type"], event["object"])
            await asyncio.sleep(0.05)

    def _note(self, resource, revision, change, each):
        self.events.append((revision, change, each))
        if change in ("DELETED", "VANISHED"):
            self._current[resource].pop(each["metadata"]["uid"], None)
        else:
            self._current[resource][each["metadata"]["uid"]] = each


def _revision(each):
    return int(each["metadata"]["resourceVersion"])


def _name(each):
    return (each["kind"], each["metadata"].get("namespace", ""), each["metadata"]["name"])


def _marked(each):
    return MARK in each["metadata"].get("annotations", {})


def _let_go(claim):
    others = set(claim["metadata"].get("finalizers", [])) - PROVIDER_FINALIZERS - {"foregroundDeletion", "orphan"}
    return "deletionTimestamp" in claim["metadata"] and not others


def shown_name(claim):
    status = claim.get("status", {})
    return (status.get("addressRef") or status.get("address") or {}).get("name")


def binding_of(claim):
    with contextlib.suppress(KeyError, TypeError, ValueError):
        binding = json.loads(claim["metadata"]["annotations"][BINDING])
        if binding["claim"] == "/".join(_name(claim)[1:]):
            return binding
    return {}


def share_kind(claim_name):
    """Return GIVEN_SHARE or TAKEN_SHARE for the claim of a share, and None for any other."""
    return next((prefix for prefix in (GIVEN_SHARE, TAKEN_SHARE) if claim_name.startswith(prefix)), None)


def is_in_a_local_pool(spec):
    """Whether a record is of a pool that lists its own addresses, and not of one on an outside system."""
    return spec["pool"]["apiGroup"] != "ipam.moorage.dev"


def _ranges_that_came_with(carrier):
    """Return the network, first and last address of each span that another object's handover annotation offers."""
    spans = []
    with contextlib.suppress(KeyError, TypeError, ValueError):
        offers = json.loads(carrier["metadata"]["annotations"][HANDOVER])
        if offers["uid"] != carrier["metadata"]["uid"]:
            for offer in offers["ranges"]:
                spans += [(offer["network"], *ends_of(entry)) for entry in offer["range"].split(",")]
    return spans


def ends_of(entry):
    """Return the first and last address of an address, a CIDR or a range, as numbers."""
    first, _, last = (part.strip() for part in entry.partition("-"))
    lowest, highest = (ipaddress.ip_network(part, strict=False) for part in (first, last or first))
    return int(lowest[0]), int(highest[-1])


def _recorded_block(spec):
    given = spec["assignment"]
    length = f"/{given['prefix']}" if given.get("isBlock") else ""
    return ipaddress.ip_network(given["address"] + length, strict=False)


def _block(address, claim):
    spec, is_block = address["spec"], binding_of(claim).get("assignment", {}).get("isBlock")
    is_block = is_block or PREFIX_LENGTH in address["metadata"].get("annotations", {})
    kind = spec.get("poolRef", {}).get("kind", "")
    # A move wipes the annotation that names a group's member. In these tests its only IPv6 members are prefix pools.
    is_prefix = kind.endswith("PrefixPool") or (kind == "AddressPoolGroup" and ":" in spec["address"])
    length = f"/{spec['prefix']}" if is_block or is_prefix else ""
    return ipaddress.ip_network(spec["address"] + length, strict=False)


class _Judge:
    def __init__(self, released=()):
        self.found = []
        self.claims = {}  # by name, while alive
        self.last_state = {}  # by UID, for good
        self.released = set(released)
        self.moved = set()
        self.addresses = {}
        self.records = {}
        self.last_bound_in = {}  # the network, by the claim's UID
        self.pools = set()
        self.first_shown = {}
        self.showing = {}
        self.holders = {}
        self.prefixes = {}
        self.arrived = set()  # the UIDs of the claims that had a binding from the start
        self.handed_over = set()

    def judge(self, events):
        for revision, change, each in events:
            self.revision, gone = revision, change in ("DELETED", "VANISHED")
            if each["kind"] in CLAIM_KINDS:
                self._claim(each, gone)
            elif each["kind"] == "IPAddress":
                self._address(each, gone)
            elif each["kind"] == "AddressRecord":
                self._record(each, change)
            else:
                (self.pools.discard if gone else self.pools.add)(_name(each))
                self.handed_over.update(_ranges_that_came_with(each))
        return self.found

    def _report(self, kind, message):
        self.found.append(f"{kind} at revision {self.revision}: {message}")

    def _claim(self, claim, gone):
        uid = claim["metadata"]["uid"]
        if uid not in self.last_state and binding_of(claim):
            self.arrived.add(uid)
        self.last_state[uid] = claim
        if _marked(claim):
            self.moved.add(uid)
        elif _let_go(claim) and not gone:
            self.released.add(uid)
        if not gone:
            self.claims[_name(claim)] = claim
        elif self.claims.get(_name(claim), claim)["metadata"]["uid"] == uid:
            self.claims.pop(_name(claim), None)
        self._look_at(_name(claim))

    def _address(self, address, gone):
        claim_kind = "IPAddressClaim" if "claimRef" in address["spec"] else "IPClaim"
        _, namespace, name = _name(address)
        if gone:
            self.addresses.pop((claim_kind, namespace, name), None)
        else:
            self.addresses[claim_kind, namespace, name] = address
        reference = address["spec"].get("claimRef") or address["spec"]["claim"]
        self._look_at((claim_kind, namespace, reference["name"]))

    def _look_at(self, name):
        """A claim shows its address from when it points at it until it lets go, IPAddress or no."""
        claim = self.claims.get(name)
        uid = claim and not _let_go(claim) and not _marked(claim) and claim["metadata"]["uid"]
        if name in self.showing and self.showing[name][0] != uid:
            _, place = self.showing.pop(name)
            self.holders[place].discard(name)
        address = uid and self.addresses.get((*name[:2], shown_name(claim)))
        # The mark of a move wipes the annotations that say whether the address is a block.
        if (
            not address
            or _marked(address)
            or (address["spec"].get("claimRef") or address["spec"]["claim"])["name"] != name[2]
        ):
            return
        block = _block(address, claim)
        if self.first_shown.setdefault(uid, block) != block:
            self._report("renumbered", f"{name} showed {self.first_shown[uid]}, then {block}")
        # Without a binding the claim is still another provider's work, for which Moorage is not to blame.
        if network := binding_of(claim).get("network"):
            # A claim that is being deleted is not written to, so only its record follows its pool to another network.
            if "deletionTimestamp" in claim["metadata"]:
                network = self.last_bound_in.get(uid, network)
            self._show(name, uid, (network, block))

    def _show(self, name, uid, place):
        if self.showing.get(name) == (uid, place):
            return
        if name in self.showing:
            self.holders[self.showing[name][1]].discard(name)
        network, block = place
        if block.num_addresses > 1:
            self.prefixes[place] = True
        candidates = self.holders if block.num_addresses > 1 else [place, *self.prefixes]
        for other in candidates:
            if other[0] == network and other[1].overlaps(block):
                rivals = [rival for rival in self.holders.get(other, ()) if not self._may_nest(name, rival)]
                if rivals:
                    self._report("duplicate", f"{name} and {min(rivals)} both show {block}")
        self.showing[name] = (uid, place)
        self.holders.setdefault(place, set()).add(name)

    def _may_nest(self, one, other):
        """A taken share is there for the local pools. A given share keeps out all claims but those that move in."""
        kinds = {share_kind(name[2]): name for name in (one, other)}
        if len(kinds) == 1:
            return False
        if TAKEN_SHARE in kinds:
            return True
        # A repeated move writes the binding onto the copy that the first attempt left.
        claim = self.claims[kinds[None]]
        uid = claim["metadata"]["uid"]
        return uid in self.arrived or binding_of(claim).get("allocatedTo", uid) != uid

    def _record(self, record, change):
        name = record["metadata"]["name"]
        before = self.records.pop(name, None)
        if change not in ("DELETED", "VANISHED"):
            self.records[name] = record
        if "outside" in record["spec"]:
            self._token(name, before and before["spec"], record["spec"], change)
        elif name in self.records and record["spec"]["state"] == "Bound":
            holder = record["spec"]["claim"]
            self.last_bound_in[holder["uid"]] = record["spec"]["network"]
            self._look_at((holder["kind"], holder["namespace"], holder["name"]))
        if change == "DELETED" and "outside" not in record["spec"]:
            if fault := self._fault_in_freeing(record["spec"]):
                state, uid = record["spec"]["state"], record["spec"]["claim"]["uid"]
                # The history of a cluster that a backup has filled lacks the move.
                is_restored = "velero.io/restore-name" in record["metadata"].get("labels", {})
                has_moved = state == "MovedAway" or (state == "Stranded" and (uid in self.moved or is_restored))
                kind = FREED_AFTER_A_MOVE if has_moved else "wrong free"
                self._report(kind, f"record {name} was deleted although {fault}")
        elif change == "MODIFIED" and before and before["spec"]["claim"] != record["spec"]["claim"]:
            # In place of a deletion, the record goes on holding the address for a claim that a restore of etcd lost.
            if keys.LOST_IN_RESTORE in record["metadata"].get("annotations", {}):
                if before["spec"]["state"] != "Stranded" and (fault := self._fault_in_freeing(before["spec"])):
                    self._report("wrong free", f"record {name} was given up although {fault}")
                return
            holder = before["spec"]["claim"]
            alive = self.claims.get((holder["kind"], holder["namespace"], holder["name"]))
            if alive and alive["metadata"]["uid"] == holder["uid"] and not _marked(alive):
                self._report("wrong free", f"record {name} was taken from a living claim")

    def _token(self, name, before, spec, change):
        if change == "DELETED" and spec["state"] not in ("Released", "MovedAway"):
            self._report("leak", f"token {name} was forgotten while {spec['state']}")
        resource = before and before["outside"].get("resource")
        if resource and resource != spec["outside"].get("resource"):
            self._report("renumbered", f"token {name} changed its resource")
        begins = resource and spec["state"] == "Releasing" != before["state"] and before["claim"] == spec["claim"]
        if begins and (fault := self._fault_in_freeing(before)):
            self._report("wrong free", f"token {name} was released although {fault}")

    def _fault_in_freeing(self, spec):
        holder, pool, state = spec["claim"], spec["pool"], spec["state"]
        uid, address = holder["uid"], spec["assignment"]["address"]
        claim = self.last_state.get(uid)
        living = self.claims.get((holder["kind"], holder["namespace"], holder["name"]))
        others = (other["spec"] for other in self.records.values())
        twins = (other for other in others if "outside" not in other and "outside" not in spec)
        if uid in self.released and state != "MovedAway":
            is_given = share_kind(holder["name"]) == GIVEN_SHARE and shown_name(claim) and state != "Pending"
            if is_given and is_in_a_local_pool(spec) and RETURNED not in claim["metadata"].get("annotations", {}):
                return "it is a share that was not returned"
            return None
        # The copy that a change of network made holds the address, even if it has passed to a namesake since.
        if any((twin["claim"] | {"uid": uid}, twin["assignment"]["address"]) == (holder, address) for twin in twins):
            return None
        if state == "MovedAway" or (uid in self.moved and state != "Pending"):
            if is_in_a_local_pool(spec):
                return None if self._is_this_clusters_to_free(spec) else "its claim moved away and has not come back"
            here = (pool["kind"], pool["namespace"], pool["name"]) in self.pools
            return "its claim moved away and its pool is still here" if here else None
        if claim is None:
            is_unknown = state in ("Bound", "Stranded") and not self._is_the_endpoint_of_a_cluster_here(holder)
            return "nothing is known of its claim" if is_unknown else None
        binding = binding_of(claim)
        if claim is living:
            committed = binding.get("assignment", {}).get("address")
            if committed is None and state == "Pending" and shown_name(claim):
                # Its annotation was stripped. A record that is Bound says which address it shows.
                bound = (each["spec"] for each in self.records.values() if each["spec"]["state"] == "Bound")
                committed = next((each["assignment"]["address"] for each in bound if each["claim"] == holder), None)
            uses_it = committed == address or (committed is None and "deletionTimestamp" not in claim["metadata"])
            if committed is None and state == "Pending" and claim.get("status") and self._has_a_shared_range():
                return None  # the claim has been told why it waits, which defeats a late commit
            return "its claim is alive and may use it" if uses_it and uid not in self.moved else None
        metadata = claim["metadata"]
        overlooked = PROVIDER_FINALIZERS & set(metadata.get("finalizers", [])) and "deletionTimestamp" not in metadata
        has_had_no_grace = state == "Bound" or (state == "Stranded" and "until" not in spec)
        if has_had_no_grace and shown_name(claim) and not (overlooked or _let_go(claim)):
            return "its claim was forced out while showing it, and no grace was given"
        return None

    def _has_a_shared_range(self):
        return any(kind == "SharedRange" for kind, _, _ in self.pools)

    def _is_the_endpoint_of_a_cluster_here(self, holder):
        return ("Cluster", holder["namespace"], holder["name"].partition("endpoint-of-")[2]) in self.pools

    def _is_this_clusters_to_free(self, spec):
        """Whether an address that moved away came back, with its Cluster or its range, or is held by a share."""
        network, block = spec["network"], _recorded_block(spec)
        if self._is_the_endpoint_of_a_cluster_here(spec["claim"]):
            return True
        if any(name == network and first <= int(block[0]) <= last for name, first, last in self.handed_over):
            return True
        others = (record["spec"] for record in self.records.values() if "outside" not in record["spec"])
        shares = (other for other in others if share_kind(other["claim"]["name"]) == GIVEN_SHARE)
        return any(
            share["network"] == network and share["state"] != "Resting" and block[0] in _recorded_block(share)
            for share in shares
        )
