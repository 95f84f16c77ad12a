"""Every controller that the operator can run."""

from moorage.controllers.address_sets.controller import AddressSetController
from moorage.controllers.address_sets.notices import SetsWhileListing
from moorage.controllers.dns.controller import DnsController
from moorage.controllers.environment import Environment
from moorage.controllers.groups.controller import GroupController
from moorage.controllers.history import HistoryController
from moorage.controllers.ipam.controller import IpamController
from moorage.controllers.ipam.notices import ClaimsWhileListing, WithoutRecords
from moorage.controllers.metal3_claims.controller import Metal3ClaimController
from moorage.controllers.pool_changes import PoolChangeController
from moorage.controllers.shared_ranges.controller import SharedRangeController
from moorage.runtime.controller import Controller

_FOLLOWERS = GroupController, Metal3ClaimController, PoolChangeController, SharedRangeController, DnsController


def controllers_for(environment: Environment) -> list[Controller]:
    """Build the controllers whose kinds are installed."""
    ipam = IpamController.if_installed(environment)
    without_records = WithoutRecords.if_installed(environment)
    sets = AddressSetController.if_installed(environment)
    built: list[Controller | None] = [ipam, without_records, sets]
    if ipam:
        built += [follower.if_installed(environment, ipam.shared) for follower in _FOLLOWERS]
        built.append(ClaimsWhileListing(environment, ipam))
        built += [HistoryController(environment)] if environment.installed.has_history else []
    if sets:
        built.append(SetsWhileListing(environment, sets))
    return list(filter(None, built))
