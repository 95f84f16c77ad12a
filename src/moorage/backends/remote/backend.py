"""Gets an address or a block from the hub, by a claim there that is named after the token."""

import contextlib
from collections.abc import Sequence
from functools import cached_property

from moorage.api import keys, reasons
from moorage.api.cluster_api import ClaimSpec, IPAddress, IPAddressClaim, PoolRef
from moorage.api.shares import GIVEN_SHARE
from moorage.backends import marks
from moorage.backends.errors import BackendError, Exhausted, Misconfigured, Refused, Unavailable
from moorage.backends.http import GuardedSession
from moorage.backends.interface import Allocation, Backend, Request
from moorage.backends.remote.hub import Hub, Stale, polling
from moorage.backends.remote.spec import RemoteSpec
from moorage.kube.errors import LoginError
from moorage.kube.login import credentials_in

_KEYS = ("kubeconfig", "value")
"""Cluster API writes a workload cluster's kubeconfig under the second."""
_SUFFIXES = ("", "-2", "-3")
"""The hub gives its lowest free address. One that must be turned down stays claimed while the next is asked for."""
_BIND_SECONDS, _RELEASE_SECONDS = 5, 1
_NO_ROOM = (reasons.POOL_EXHAUSTED, reasons.QUOTA_EXCEEDED, reasons.NEEDS_SHARE)


class Remote(Backend[RemoteSpec]):
    """Claims from a pool in another cluster.

    A claim that the hub has yet to bind is an unfinished allocation, so it is found and released like any other.
    """

    kind = "RemotePool"
    spec_type = RemoteSpec
    gives_blocks = True

    @classmethod
    def secret_name(cls, spec: RemoteSpec) -> str:
        return spec.credentials_ref.name

    @classmethod
    def faults(cls, spec: RemoteSpec) -> Sequence[str]:
        return spec.faults()

    @classmethod
    def network(cls, spec: RemoteSpec) -> str | None:
        return f"remote:{spec.pool.kind}/{spec.pool.namespace}/{spec.pool.name}"

    @classmethod
    def how_marked(cls, spec: RemoteSpec, token: str) -> str:
        claim = f"IPAddressClaim {spec.namespace}/{GIVEN_SHARE}{token}"
        return f"as the hub's {claim}, which requests it and has the label {keys.TOKEN}={token}"

    def find(self, token: str) -> Sequence[Allocation]:
        claims = self._hub.claims(f"{keys.TOKEN}={token}") if marks.is_token(token) else []
        return [self._read(claim) for claim in claims if _token_of(claim) == token and not _is_going(claim)]

    def list(self) -> Sequence[Allocation]:
        claims = [claim for claim in self._hub.claims(keys.TOKEN) if _token_of(claim) and not _is_going(claim)]
        addresses = self._hub.addresses() if claims else []
        by_name = {address.name: address for address in addresses}
        own = (claim for claim in claims if claim.pool_ref == self.spec.pool)
        return [_allocation(claim, by_name.get(claim.address_name or "")) for claim in own]

    def create(self, request: Request) -> Allocation:
        if request.prefix_length is None and self.spec.pool.gives_prefixes:
            raise Refused(f"the hub's {self.spec.pool} gives only blocks; annotate the claim {keys.PREFIX_LENGTH}")
        for suffix in _SUFFIXES:
            name = f"{GIVEN_SHARE}{request.token}{suffix}"
            claim = self._hub.claim(name)
            earlier = self._read(claim) if claim and not _is_returned(claim) else None
            if earlier is None or earlier.unfinished:
                return self._claim(name, claim, request)
            if request.accepts(earlier):
                return earlier
            if claim and claim.asks_for_a_block and not earlier.is_block:
                raise Refused(f"the hub gave one address for a block; Moorage must serve its {self.spec.pool}")
        raise Refused("all that the hub gave is taken or kept back here")

    def release(self, allocation: Allocation) -> None:
        for _ in polling(_RELEASE_SECONDS):
            claim = self._hub.claim(allocation.id)
            if claim is None or claim.uid != allocation.version:
                return
            # The wait is only so that the next claim finds the address free. The hub needs nothing more from here.
            if not _is_going(claim):
                with contextlib.suppress(Stale):
                    self._give_back(claim)

    def _claim(
        self, name: str, earlier: IPAddressClaim | None, request: Request, *, is_repeat: bool = False
    ) -> Allocation:
        """Create the claim of this name unless an earlier attempt has, and wait for the hub's verdict."""
        if earlier and _is_returned(earlier):
            self.release(_allocation(earlier, None))
            earlier = None
        if earlier is None:
            with contextlib.suppress(Stale):
                self._create(name, request)
        for _ in polling(_BIND_SECONDS):
            claim = self._hub.claim(name)
            if (claim is None or _is_returned(claim)) and not is_repeat:
                # Another operator may have read a refusal first. Both must report that, or they overwrite each other.
                return self._claim(name, claim, request, is_repeat=True)
            if claim is None:
                raise Unavailable(f"the hub has not kept the claim; check that it has namespace {self.spec.namespace}")
            if _is_returned(claim):
                raise Unavailable("the hub has yet to remove an earlier claim; if this lasts, check its operator")
            if not (allocation := self._read(claim)).unfinished:
                return allocation
            if _was_turned_down(claim):
                # If the hub binds it meanwhile the write fails, since another operator may then have chosen it.
                with contextlib.suppress(Stale):
                    self._give_back(claim)
                    raise _refusal(claim)
        # It stays, or a hub that is merely slow could never serve it.
        said = f": {claim.explanation}" if claim and claim.explanation else "; check that its operator is running"
        raise Unavailable(f"the hub has yet to serve IPAddressClaim {self.spec.namespace}/{name}{said}")

    def _create(self, name: str, request: Request) -> None:
        annotations = {keys.SHARED_WITH: self.spec.namespace}
        if request.address:
            annotations[keys.REQUESTED_ADDRESS] = request.address
        if request.prefix_length is not None:
            annotations[keys.PREFIX_LENGTH] = str(request.prefix_length)
        metadata = {"name": name, "labels": {keys.TOKEN: request.token}, "annotations": annotations}
        pool = self.spec.pool
        self._hub.create(metadata, ClaimSpec(PoolRef(pool.kind, pool.name, pool.group)).to_json())

    def _give_back(self, claim: IPAddressClaim) -> None:
        """Mark the claim as returned, and delete it. Without the mark the hub would go on holding its addresses."""
        if not _is_returned(claim):
            claim = self._hub.annotate(claim, {keys.RETURNED: "true"})
        self._hub.delete(claim)

    def _read(self, claim: IPAddressClaim) -> Allocation:
        addresses = self._hub.addresses(claim.address_name) if claim.address_name else []
        return _allocation(claim, next(iter(addresses), None))

    @cached_property
    def _hub(self) -> Hub:
        secret = self.secret_name(self.spec)
        key = next((key for key in _KEYS if self._secret.get(key, "").strip()), None)
        if key is None:
            raise Misconfigured(f"the Secret {secret} has neither the key 'kubeconfig' nor the key 'value'")
        try:
            credentials = credentials_in(self._secret[key])
        except LoginError as error:
            raise Misconfigured(f"the key {key!r} of the Secret {secret} cannot be used: {error}") from None
        self.confidential |= {value.partition(" ")[2] for _, value in credentials.headers}
        assert isinstance(self.http, GuardedSession)
        self.http.use_tls(credentials.tls, credentials.server_name, "the kubeconfig's certificates")
        return Hub(credentials, self.spec.namespace, self.http)


def _allocation(claim: IPAddressClaim, address: IPAddress | None) -> Allocation:
    """Describe a claim. Its id is its name, which stays the same if the hub is moved or restored."""
    token, uid = _token_of(claim), claim.uid
    if address is None or address.claim != claim.key:
        return Allocation(claim.name, "", 0, token=token, version=uid, unfinished=True)
    given = address.assignment
    return Allocation(
        claim.name,
        given.address,
        given.prefix,
        given.gateway or None,
        token,
        usable=not claim.terminating,
        version=uid,
        is_block=given.is_block,
        unfinished=_is_returned(claim),  # its deletion may be on its way
    )


def _token_of(claim: IPAddressClaim) -> str | None:
    token = claim.metadata.labels.get(keys.TOKEN, "")
    return token if marks.is_token(token) and claim.name.startswith(GIVEN_SHARE + token) else None


def _is_returned(claim: IPAddressClaim) -> bool:
    return keys.RETURNED in claim.metadata.annotations


def _is_going(claim: IPAddressClaim) -> bool:
    """Whether the hub will free the claim's addresses, whatever happens here."""
    return claim.terminating and _is_returned(claim)


def _was_turned_down(claim: IPAddressClaim) -> bool:
    """Whether the hub says why the claim has no address, and it never had one. A move of the hub drops the status."""
    return claim.reason is not None and not claim.address_name and keys.BINDING not in claim.metadata.annotations


def _refusal(claim: IPAddressClaim) -> BackendError:
    said = f"the hub says {claim.reason}: {claim.explanation}"
    if claim.reason in _NO_ROOM or reasons.NO_ALIGNED_BLOCK in said:
        return Exhausted(said)
    return Refused(said) if claim.reason == reasons.ALLOCATION_FAILED else Misconfigured(said)
