"""Every controller that the operator can run."""

from moorage.controllers.address_sets.controller import AddressSetController
from moorage.controllers.environment import Environment
from moorage.controllers.groups.controller import GroupController
from moorage.controllers.ipam.controller import IpamController
from moorage.controllers.ipam.notices import WhileListing, WithoutRecords
from moorage.controllers.metal3_claims.controller import Metal3ClaimController
from moorage.runtime.controller import Controller

_OTHERS = WithoutRecords, AddressSetController
_FOLLOWERS = GroupController, Metal3ClaimController


def controllers_for(environment: Environment) -> list[Controller]:
    """Build the controllers whose kinds are installed."""
    ipam = IpamController.if_installed(environment)
    built: list[Controller | None] = [ipam, *(other.if_installed(environment) for other in _OTHERS)]
    if ipam:
        built += [follower.if_installed(environment, ipam.shared) for follower in _FOLLOWERS]
        built.append(WhileListing(environment, ipam))
    return list(filter(None, built))
