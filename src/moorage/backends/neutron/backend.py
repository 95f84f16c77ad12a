"""Which floating IP a claim gets, and what becomes of it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from moorage.addresses import AddressError, format_address, is_ipv4, parse_address
from moorage.backends import marks
from moorage.backends.errors import Exhausted, Refused, Unavailable
from moorage.backends.interface import Allocation, Backend, Request
from moorage.backends.neutron.clouds import read_cloud
from moorage.backends.neutron.spec import NetworkChoice, NeutronSpec

if TYPE_CHECKING:
    from moorage.backends.neutron.api import Api, FloatingIP

PORT = "port-id"
_MOST_PREALLOCATED = 4096


class Neutron(Backend[NeutronSpec]):
    """Allocates floating IPs in Neutron.

    Pre-allocated and retained ones are lent without a token: Neutron's If-Match is no lock, but a record is.
    """

    kind = "NeutronFloatingIPPool"
    spec_type = NeutronSpec
    claim_options = (PORT,)
    _logged_in: "Api | None" = None
    _network_id = ""

    @classmethod
    def secret_name(cls, spec: NeutronSpec) -> str:
        return spec.identity_ref.name

    @classmethod
    def faults(cls, spec: NeutronSpec) -> Sequence[str]:
        faults = []
        if spec.network and spec.network.id and spec.network.filter:
            faults.append("spec.floatingIPNetwork: give id or filter, not both")
        if (count := len(spec.preallocated)) > _MOST_PREALLOCATED:
            limit = f"it has {count:,} entries, and the limit is {_MOST_PREALLOCATED:,}; split the pool"
            return [*faults, f"spec.preAllocatedFloatingIPs: {limit}"]
        for index, text in enumerate(spec.preallocated):
            try:
                if not is_ipv4(parse_address(text)):
                    raise AddressError(f"{text!r} is not IPv4")
            except AddressError as error:
                faults.append(f"spec.preAllocatedFloatingIPs[{index}]: {error}")
        return faults

    @classmethod
    def known_preallocations(cls, spec: NeutronSpec) -> Sequence[str]:
        return spec.preallocated[:_MOST_PREALLOCATED]

    def find(self, token: str) -> Sequence[Allocation]:
        found = self._api.floating_ips(description=marks.describe(token))
        return [self._allocation(each) for each in found if marks.token_in(each.description) == token]

    def list(self) -> Sequence[Allocation]:
        return [
            self._allocation(each)
            for each in self._api.floating_ips()
            if self._is_spare(each)
            or (each.network == self._network and (marks.token_in(each.description) or self._is_listed(each)))
        ]

    def create(self, request: Request) -> Allocation:
        port = request.options.get(PORT)
        if existing := self._on_port(request) or self._to_lend(request):
            return self._allocation(existing)
        if self.spec.max_ips is not None and request.in_use >= self.spec.max_ips:
            raise Exhausted(f"spec.maxIPs allows {self.spec.max_ips} floating IPs, and they are claimed")
        try:
            # With the port in the same request, Neutron itself refuses a second floating IP.
            made = self._api.create(self._network, marks.describe(request.token), port, request.address)
        except Exhausted:
            # Neutron checks the quota first, so this can hide that an earlier attempt has just landed.
            if landed := next(filter(request.accepts, self.find(request.token)), None):
                return landed
            raise
        return self._allocation(made)

    def apply(self, allocation: Allocation, options: Mapping[str, str]) -> None:
        port = options[PORT]
        # Neutron would move it without a word.
        if _port(allocation) not in (None, port):
            raise Refused(f"{allocation.address} is on port {_port(allocation)}; detach it there, or correct {PORT}")
        self._api.update(allocation.id, int(allocation.version), port_id=port)
        if self._api.get(allocation.id).port != port:
            raise Unavailable(f"{allocation.address} did not stay on port {port}")

    def release(self, allocation: Allocation) -> None:
        if allocation.address in self._preallocated:
            self._api.update(allocation.id, int(allocation.version), description="", port_id=_port(allocation))
        else:
            self._api.delete(allocation.id, int(allocation.version))

    @classmethod
    def retains(cls, spec: NeutronSpec) -> bool:
        return spec.reclaim_policy == "Retain"

    def keep(self, allocation: Allocation, options: Mapping[str, str]) -> None:
        port, revision = _port(allocation), int(allocation.version)
        on_the_claims_port = port == options.get(PORT)
        if allocation.token:
            stays_on = None if on_the_claims_port else port
            self._api.update(allocation.id, revision, port_id=stays_on, description=self._spare_description)
        elif port is None:
            # A new revision stops an attachment that is still on its way.
            self._api.raise_revision(allocation.id)
            if self._api.get(allocation.id).port == options.get(PORT):
                raise Unavailable(f"{allocation.address} was attached just as it was being taken back")
        elif on_the_claims_port:
            self._api.update(allocation.id, revision, port_id=None)

    def described(self, opening: str) -> Sequence[tuple["FloatingIP", str]]:
        """Return the floating IPs whose description begins with `opening`, each with its port's device owner."""
        found = [each for each in self._api.floating_ips() if each.description.startswith(opening)]
        return [(each, self._api.device_on(each.port) if each.port else "") for each in found]

    def _on_port(self, request: Request) -> "FloatingIP | None":
        if not (port := request.options.get(PORT)):
            return None
        for each in self._api.floating_ips(port_id=port):
            if (each.port, each.network) != (port, self._network):
                continue
            token = marks.token_in(each.description)
            if token == request.token and not request.accepts(self._allocation(each)):
                self._api.update(each.id, each.revision, port_id=None)  # ours, but turned down: it must make way
                return None
            if token not in (None, request.token) or request.is_taken(each.address):
                raise Refused(
                    f"port {port} has {each.address}, which is another claim's; detach it if that claim is gone"
                )
            if request.address not in (None, each.address):
                raise Refused(f"the claim must get {request.address}, but port {port} has {each.address}")
            return each
        return None

    def _to_lend(self, request: Request) -> "FloatingIP | None":
        if not (self._preallocated or self.spare_mark):
            return None
        candidates = [
            each
            for each in self._api.floating_ips(floating_network_id=self._network)
            if each.network == self._network and (self._is_listed(each) or self._is_spare(each))
        ]
        order = {address: position for position, address in enumerate(self._preallocated)}
        for each in sorted(candidates, key=lambda each: (order.get(each.address, len(order)), each.address)):
            in_use = each.port or marks.token_in(each.description) or request.is_taken(each.address)
            if request.address == each.address and in_use:
                raise Refused(f"the claim must get {each.address}, which is in use")
            if request.address in (None, each.address) and not in_use:
                return each
        return None

    def _allocation(self, found: "FloatingIP") -> Allocation:
        return Allocation(
            found.id,
            found.address,
            32,
            token=marks.token_in(found.description),
            spare=self._is_spare(found),
            options={PORT: found.port} if found.port else {},
            version=str(found.revision),
        )

    def _is_listed(self, found: "FloatingIP") -> bool:
        return found.address in self._preallocated

    def _is_spare(self, found: "FloatingIP") -> bool:
        return self.spare_mark is not None and found.description == self._spare_description

    @property
    def _spare_description(self) -> str:
        return f"{marks.PREFIX}spare:{self.spare_mark}"

    @cached_property
    def _preallocated(self) -> tuple[str, ...]:
        return tuple(format_address(parse_address(text)) for text in self.spec.preallocated)

    # These two wait for the cloud. In Python 3.11, a cached_property would make every other pool wait with them.
    @property
    def _network(self) -> str:
        self._network_id = self._network_id or self._api.external_network(self.spec.network or NetworkChoice())
        return self._network_id

    @property
    def _api(self) -> "Api":
        if self._logged_in is None:
            from moorage.backends.neutron.api import Api  # the SDK is slow to load and large, and few need it

            name, secure = self.spec.identity_ref.cloud_name, self._secret.get("secure.yaml", "")
            cloud = read_cloud(self.credential("clouds.yaml"), name, secure)
            self.confidential.add(cloud.secret)
            self._logged_in = Api(cloud, self.spec.identity_ref.region, self.http)
        return self._logged_in


def _port(allocation: Allocation) -> str | None:
    return allocation.options.get(PORT)
