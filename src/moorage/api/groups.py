"""AddressPoolGroup: one name for several pools, of which each claim gets the first that suits it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, NamedTuple

from msgspec import Meta

from moorage.api import keys
from moorage.api.meta import Movable
from moorage.api.references import POOL_GROUP, PoolKey, PoolRef
from moorage.kube.conditions import Conditions
from moorage.kube.fields import SPEC, FieldError
from moorage.kube.objects import Model, Resource
from moorage.kube.selectors import LabelSelector

MOST_MEMBERS = 256
GROUP_CLAIM_KIND = "IPAddressClaim"
"""Metal3's own claims can name only an IPPool."""


class Location(NamedTuple):
    """What a member's conditions see of a claim."""

    labels: Mapping[str, str]
    failure_domain: str | None = None


class Member(Model):
    pool_ref: Annotated[
        PoolRef, Meta(description="A pool in the group's namespace, or a global one. It cannot be a group.")
    ]
    failure_domain: Annotated[
        str | None,
        Meta(description="Only for machines in this one.", extra_json_schema={"minLength": 1, "maxLength": 256}),
    ] = None
    selector: Annotated[
        LabelSelector | None, Meta(description="Only where the labels of the claim, its Machine and its host match.")
    ] = None

    @property
    def has_a_condition(self) -> bool:
        return self.failure_domain is not None or self.selector not in (None, LabelSelector())

    def matches(self, location: Location) -> bool:
        is_selected = self.selector is None or self.selector.matches(location.labels)
        return is_selected and self.failure_domain in (None, location.failure_domain)


class GroupSpec(Model):
    pools: Annotated[
        tuple[Member, ...],
        Meta(
            description="A claim is served from the first that matches it and has room.",
            extra_json_schema={"minItems": 1, "maxItems": MOST_MEMBERS},
        ),
    ]


class MemberStatus(Model):
    kind: str
    name: str
    reason: Annotated[str, Meta(description="Serving, or why the pool is not.")]
    used: Annotated[int, Meta(description="How many claims it serves through this group.")]
    free: Annotated[int | None, Meta(description="As in its own status.")] = None


class GroupStatus(Model):
    pools: tuple[MemberStatus, ...] = ()
    used: Annotated[int | None, Meta(description="How many claims the members serve through this group.")] = None
    waiting: Annotated[int | None, Meta(description="How many claims wait for a member.")] = None
    conditions: Conditions = ()


class AddressPoolGroup(Movable):
    """One name for several pools. Editing or deleting it changes no address."""

    spec: GroupSpec
    status: GroupStatus | None = None

    @property
    def key(self) -> PoolKey:
        return PoolKey(*POOL_GROUP, self.namespace, self.name)

    @cached_property
    def pools(self) -> list[PoolKey]:
        """The members' pools, each once."""
        return list(dict.fromkeys(each.pool_ref.seen_from(self.namespace) for each in self.spec.pools))

    def pools_for(self, location: Location) -> list[PoolKey]:
        """Return the members that match a claim at this location, in order."""
        matching = (member for member in self.spec.pools if member.matches(location))
        return list(dict.fromkeys(member.pool_ref.seen_from(self.namespace) for member in matching))

    @property
    def has_conditions(self) -> bool:
        return any(member.has_a_condition for member in self.spec.pools)

    @cached_property
    def faults(self) -> list[FieldError]:
        faults = []
        for index, member in enumerate(self.spec.pools):
            if member.pool_ref.seen_from(self.namespace).is_a_group:
                faults.append(
                    (SPEC / "pools" / index / "poolRef").error("a group cannot be a member; list its pools instead")
                )
            if member.selector:
                faults += member.selector.faults(SPEC / "pools" / index / "selector")
        return faults


GROUPS = Resource(keys.GROUP, "v1alpha1", POOL_GROUP.name, "addresspoolgroups", AddressPoolGroup)
