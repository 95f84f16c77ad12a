"""Judges what address sets ever rendered. Like the judge of claims, it shares no code with the operator."""

import base64
import ipaddress
import json

KEY = "ipam.moorage.dev/"
SET_KINDS = ("AddressSet", "IPAddressClaim", "Secret")
OWNER_KINDS = ("AddressSet", "Machine", "BareMetalHost", "Cluster")
_MARK = "clusterctl.cluster.x-k8s.io/delete-for-move"


def _owner(metadata):
    return next((each["uid"] for each in metadata.get("ownerReferences", []) if each["kind"] in OWNER_KINDS), None)


def _is_released(annotations):
    """Whether a person said so. "deselected" is what the first release wrote by itself, and proves nothing."""
    return annotations.get(KEY + "release", "false") not in ("false", "deselected")


def _changing_pool(address_set):
    """The addresses that are on their way to another pool."""
    note = json.loads(address_set["metadata"].get("annotations", {}).get(KEY + "rendered", "{}"))
    return {each["address"] for each in note.get("addresses", ()) if each.get("replaces")}


class SetJudge:
    """A machine uses an address from when a Secret shows it until the machine is gone, or a person says it is free."""

    def __init__(self):
        self.found = []
        self.sets = {}  # by UID, for good
        self.over = set()  # machines that are gone, and sets that are given up
        self.in_use = {}  # (UID of the set, entry): address
        self.networks = {}  # (UID of the set, address): the network that its claim last gave
        self.records = {}  # name: address

    def judge(self, events):
        for revision, change, each in events:
            self.revision, gone, metadata = revision, change in ("DELETED", "VANISHED"), each["metadata"]
            if each["kind"] == "AddressSet":
                self._set(each, gone)
            elif each["kind"] in OWNER_KINDS and gone:
                self.over.add(metadata["uid"])
            elif each["kind"] == "Secret" and not gone and _owner(metadata) in self.sets:
                self._secret(each)
            elif each["kind"] == "IPAddressClaim" and not gone and _owner(metadata) in self.sets:
                self._claim(metadata)
            elif each["kind"] == "AddressRecord":
                self._record(each, change)
        return self.found

    def _report(self, kind, message):
        self.found.append(f"{kind} at revision {self.revision}: {message}")

    def _runs(self, set_uid):
        return not self.over & {set_uid, _owner(self.sets[set_uid]["metadata"])}

    def _set(self, address_set, gone):
        metadata = address_set["metadata"]
        uid, annotations = metadata["uid"], metadata.get("annotations", {})
        self.sets[uid] = address_set
        deleted, unowned = gone or "deletionTimestamp" in metadata, _owner(metadata) is None
        if _MARK in annotations or (deleted and (unowned or _is_released(annotations))):
            self.over.add(uid)
        wanted = {entry["name"] for entry in address_set["spec"].get("addresses", [])}
        for holder, entry in list(self.in_use):
            if (
                holder == uid
                and entry not in wanted
                and (unowned or entry in annotations.get(KEY + "release-entries", ""))
            ):
                del self.in_use[holder, entry]

    def _secret(self, secret):
        uid = _owner(secret["metadata"])
        shown = json.loads(base64.b64decode(secret.get("data", {}).get("metaData", "e30=")))
        for entry, text in shown.items() if self._runs(uid) else ():
            address, name = ipaddress.ip_address(text.partition("/")[0]), secret["metadata"]["name"]
            if self.in_use.setdefault((uid, entry), address) != address:
                self._report("rendered anew", f"{name} showed {self.in_use[uid, entry]} for {entry}, then {address}")
            for (other, _), used in self.in_use.items():
                if (
                    used == address
                    and other != uid
                    and self._runs(other)
                    and self._share_a_network(uid, other, str(address))
                ):
                    self._report(
                        "rendered twice", f"{name} shows {address}, as {self.sets[other]['metadata']['name']} did"
                    )

    def _share_a_network(self, one, other, address):
        networks = {self.networks.get((uid, address)) for uid in (one, other)}
        return len(networks - {None}) <= 1

    def _record(self, record, change):
        name, address = record["metadata"]["name"], record["spec"]["assignment"]["address"]
        self.records[name] = address
        if change in ("DELETED", "VANISHED"):
            del self.records[name]
        if change == "DELETED" and address not in self.records.values():
            for (uid, _), used in self.in_use.items():
                if str(used) == address and self._runs(uid) and address in _changing_pool(self.sets[uid]):
                    self._report("let go early", f"{address} was free on its way to another pool")

    def _claim(self, metadata):
        uid, annotations = _owner(metadata), metadata.get("annotations", {})
        binding = json.loads(annotations.get(KEY + "binding", "{}"))
        bound_to = binding.get("assignment", {}).get("address")
        self.networks[uid, bound_to] = binding.get("network")
        let_go = "deletionTimestamp" in metadata and KEY + "address-set" not in metadata.get("finalizers", [])
        if not let_go or not self._runs(uid) or _MARK in annotations or _is_released(annotations):
            return
        if bound_to in _changing_pool(self.sets[uid]):
            return
        if any(holder == uid and str(address) == bound_to for (holder, _), address in self.in_use.items()):
            self._report("let go early", f"{metadata['name']} gave {bound_to} up under a running machine")
