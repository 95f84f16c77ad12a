"""Every controller that the operator can run."""

from collections.abc import Callable

from moorage.controllers.address_sets.controller import AddressSetController
from moorage.controllers.environment import Environment
from moorage.controllers.ipam.controller import IpamController
from moorage.controllers.ipam.without_records import WithoutRecords
from moorage.runtime.controller import Controller

CONTROLLERS: tuple[Callable[[Environment], Controller | None], ...] = (
    IpamController.if_installed,
    WithoutRecords.if_installed,
    AddressSetController.if_installed,
)
