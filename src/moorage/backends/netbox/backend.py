"""The backend of a NetBoxPool."""

from collections.abc import Sequence
from functools import cached_property

from moorage.backends.errors import Refused
from moorage.backends.interface import Allocation, Backend, Request, block_of
from moorage.backends.netbox.addresses import Addresses
from moorage.backends.netbox.api import Api
from moorage.backends.netbox.blocks import Blocks
from moorage.backends.netbox.parent import Parent
from moorage.backends.netbox.rows import cidr
from moorage.backends.netbox.space import Space
from moorage.backends.netbox.spec import NetBoxSpec
from moorage.backends.netbox.subnet import reaches_gateway


class NetBox(Backend[NetBoxSpec]):
    """Allocates addresses and blocks in NetBox."""

    kind = "NetBoxPool"
    spec_type = NetBoxSpec
    gives_blocks = puts_back = True

    @classmethod
    def secret_name(cls, spec: NetBoxSpec) -> str:
        return spec.credentials_ref.name

    @classmethod
    def faults(cls, spec: NetBoxSpec) -> Sequence[str]:
        return tuple(spec.faults())

    @classmethod
    def network(cls, spec: NetBoxSpec) -> str | None:
        return f"vrf:{spec.vrf}" if spec.vrf else None

    @classmethod
    def known_ranges(cls, spec: NetBoxSpec) -> Sequence[str]:
        return [spec.range or spec.prefix]

    @classmethod
    def known_exclusions(cls, spec: NetBoxSpec) -> Sequence[str]:
        return spec.excluded_addresses

    @classmethod
    def known_gateway(cls, spec: NetBoxSpec) -> str | None:
        return spec.gateway

    def find(self, token: str) -> Sequence[Allocation]:
        # In this order, an API token that is revoked meanwhile fails the call, and does not just hide the blocks.
        return [*self._blocks.find(token), *self._addresses.find(token)]

    def list(self) -> Sequence[Allocation]:
        parent = Parent.look_up(self._api, self.spec)
        return [*self._addresses.list(parent), *self._blocks.list(parent)]

    def create(self, request: Request) -> Allocation:
        parent = Parent.look_up(self._api, self.spec)
        tables = self._addresses if request.prefix_length is None else self._blocks
        if request.lost is None:
            return tables.create(parent, request)
        if not ((block := block_of(request.lost)) and parent.span.covers(block.span)):
            raise Refused(f"it is not in the pool's {self.spec.title}")
        return tables.put_back(parent, request, request.lost)

    def release(self, allocation: Allocation) -> None:
        (self._blocks if allocation.is_block else self._addresses).release(allocation)

    def warnings(self) -> Sequence[str]:
        subnet = Space.survey(self.spec, Parent.look_up(self._api, self.spec)).subnet
        if reaches_gateway(self.spec, subnet):
            return ()
        advice = "If the pool is part of a larger subnet, give its length in spec.subnetPrefixLength"
        return [f"the gateway {self.spec.gateway} is outside {cidr(subnet)}, the subnet that machines get. {advice}"]

    @cached_property
    def _addresses(self) -> Addresses:
        return Addresses(self._api, self.spec)

    @cached_property
    def _blocks(self) -> Blocks:
        return Blocks(self._api, self.spec)

    @cached_property
    def _api(self) -> Api:
        token = self.credential("token")
        self.confidential.add(token.split()[-1].rpartition(".")[2])
        return Api(self.credential("url"), token, self.http)
