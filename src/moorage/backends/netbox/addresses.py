"""Single addresses in NetBox."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from moorage.addresses import Block, Span, format_address, parse_address, parse_cidr, subnet_of
from moorage.api.dns import name_within
from moorage.backends import marks
from moorage.backends.errors import Exhausted, Refused, Taken, Unavailable
from moorage.backends.interface import Allocation, Request
from moorage.backends.netbox.api import Api, Forbidden, Invalid, Missing, Row
from moorage.backends.netbox.choice import Chooser
from moorage.backends.netbox.parent import Parent
from moorage.backends.netbox.rows import (
    ADDRESSES,
    FIELDS,
    MOST_RACES_LOST,
    address_of,
    cidr,
    common_fields,
    cover_of,
    in_vrf,
    title_of,
    vrf_id_of,
)
from moorage.backends.netbox.space import Space
from moorage.backends.netbox.spec import NetBoxSpec


class Addresses:
    def __init__(self, api: Api, spec: NetBoxSpec) -> None:
        self._api, self._spec, self._chooser = api, spec, Chooser()

    def find(self, token: str) -> Sequence[Allocation]:
        return [self._checked_for_duplicates(row) for row in self._bearers(token)]

    def list(self, parent: Parent) -> Sequence[Allocation]:
        marked = {} if self._spec.token_field else {"description__isw": marks.PREFIX}
        rows = self._rows(parent=cidr(cover_of(parent.span)), **in_vrf(parent.vrf_id), **marked)
        own = (row for row in rows if self._token_of(row) and parent.span.covers(Block(address_of(row)).span))
        return [self._allocation(row) for row in own]

    def create(self, parent: Parent, request: Request) -> Allocation:
        space, refusal = Space.survey(self._spec, parent), ""
        for _ in range(MOST_RACES_LOST):
            address = self._requested(space, request.address) if request.address else None
            if address is None and (address := self._chooser.choose(space, request, may_retry=not refusal)) is None:
                raise Exhausted(f"NetBox has no free address in {self._spec.title}{space.why_full()}{refusal}")
            try:
                row = self._api.call("POST", ADDRESSES, self._new_row(parent, cidr(space.subnet, address), request))
            except Invalid as error:
                # What is in the way may be an earlier attempt of ours that has just landed.
                if landed := next(filter(request.accepts, self.find(request.token)), None):
                    return landed
                # A custom validator need not say that it objects to the address, so the next attempt tries another.
                if error.may_be_about_the_address and not request.address:
                    self._chooser.note_refusal(address)
                if request.address or error.fields != {"address"}:
                    raise
                refusal = ". It offers some, and then refuses them"
            else:
                if not (made := self._checked_for_duplicates(row)).usable:
                    self._chooser.note_refusal(address)
                return made
        raise Unavailable("NetBox keeps refusing the addresses that it offers, or others take them first")

    def put_back(self, parent: Parent, request: Request, lost: Allocation) -> Allocation:
        """Give the address an entry in the pool's VRF again, unless it has one."""
        address = parse_address(lost.address)
        if not (holders := self._holders(address, parent.vrf_id)):
            row = self._new_row(parent, cidr(subnet_of(address, lost.prefix), address), request)
            elsewhere = [each for each in self._bearers(request.token) if address_of(each) == address]
            try:
                made = self._checked_for_duplicates(self._move_or_copy(parent, elsewhere, row))
            except Invalid as error:
                refusal: Refused = Taken(str(error)) if error.fields == {"address"} else error
            else:
                if made.usable:
                    return made
                self.release(made)
                refusal = Taken("somebody else took it at the same moment")
            if not (holders := self._holders(address, parent.vrf_id)):
                raise refusal
        if own := next((each for each in holders if self._token_of(each) == request.token), None):
            return self._allocation(own)
        if entry := next((each for each in holders if str(each["id"]) == lost.id), None):
            raise Refused(f"its {title_of(entry)} has lost the token, and so would not be deleted with the claim")
        raise Taken(f"NetBox has it as {title_of(holders[0])}")

    def release(self, allocation: Allocation) -> None:
        with contextlib.suppress(Missing):
            self._api.call("DELETE", f"{ADDRESSES}/{int(allocation.id)}")

    def _move_or_copy(self, parent: Parent, elsewhere: Sequence[Row], row: Row) -> Row:
        """Bring an entry that was left in another VRF into the pool's, or else create one.

        An entry stays where it is if that VRF has the pool's prefix too, since the machine may be there.
        """
        left_behind = next((each for each in elsewhere if vrf_id_of(each) not in parent.vrf_ids), None)
        if left_behind:
            with contextlib.suppress(Forbidden, Missing):
                moved: Row = self._api.call("PATCH", f"{ADDRESSES}/{int(left_behind['id'])}", {"vrf": parent.vrf_id})
                return moved
            # Deleting it would also take it off its interface.
            if not left_behind["assigned_object_id"]:
                self.release(self._allocation(left_behind))
                elsewhere = [each for each in elsewhere if each is not left_behind]
        if elsewhere:
            row["custom_fields"].pop(self._spec.token_field, None)  # which is unique
        made: Row = self._api.call("POST", ADDRESSES, row)
        return made

    def _requested(self, space: Space, text: str) -> int:
        address = parse_address(text)
        if not space.hosts.covers(Span(address, address)):
            raise Refused(f"{text} is not among the addresses that the pool hands out of {self._spec.title}")
        if named := space.what_is_set_aside(Span(address, address)):
            raise Refused(f"the claim must get {text}, which NetBox has set aside as {named}")
        # Not left to NetBox, which can be set to accept duplicates.
        if self._holders(address, space.parent.vrf_id):
            raise Refused(f"the claim must get {text}, which NetBox has in use. It is served once that address is free")
        return address

    def _new_row(self, parent: Parent, address: str, request: Request) -> Row:
        spec = self._spec
        row = {"address": address, **common_fields(spec, parent.vrf_id, request.token)}
        row["custom_fields"] |= {spec.token_field: request.token} if spec.token_field else {}
        return row | {"dns_name": f"{self._name_for(request)}.{spec.dns_zone}" if spec.dns_zone else ""}

    def _name_for(self, request: Request) -> str:
        """Return the name that is asked for, or the claim's if there is none that is valid."""
        try:
            return name_within(self._spec.dns_zone, request.dns_name or "")
        except ValueError:
            return request.claim_name

    def _checked_for_duplicates(self, row: Row) -> Allocation:
        """Return the row as an allocation, which is unusable if an older row has the same address.

        NetBox can be set to accept duplicates. It numbers rows in the order in which it commits them.
        """
        holders = self._holders(address_of(row), vrf_id_of(row))
        return replace(self._allocation(row), usable=all(other["id"] >= row["id"] for other in holders))

    def _bearers(self, token: str) -> Sequence[Row]:
        rows = self._rows(description=marks.describe(token))
        if self._spec.token_field and not rows:
            rows = self._rows(**{f"cf_{self._spec.token_field}": token})
        return [row for row in rows if self._token_of(row) == token]

    def _holders(self, address: int, vrf_id: int | None) -> Sequence[Row]:
        """Return the entries of one address, oldest first."""
        rows = self._rows(address=format_address(address))
        return [row for row in rows if (address_of(row), vrf_id_of(row)) == (address, vrf_id)]

    def _rows(self, **query: str) -> Sequence[Row]:
        return tuple(self._api.rows(ADDRESSES, fields=FIELDS[ADDRESSES], **query))

    def _allocation(self, row: Row) -> Allocation:
        subnet, address = parse_cidr(row["address"])
        gateway = self._spec.gateway.strip() or None
        return Allocation(str(row["id"]), format_address(address), subnet.prefix_length, gateway, self._token_of(row))

    def _token_of(self, row: Row) -> str | None:
        in_field = (row.get("custom_fields") or {}).get(self._spec.token_field)
        return (
            in_field if isinstance(in_field, str) and marks.is_token(in_field) else marks.token_in(row["description"])
        )
