"""A management cluster that takes shares by itself, through a SharedRange whose parent is a RemotePool."""

from tests.sim.clusters.people import delete
from tests.support.history import TAKEN_SHARE, share_kind, shown_name
from tests.support.hub import REMOTE_POOL
from tests.support.proxy import Hangup
from tests.support.tester import CLAIM, GLOBAL_POOL

_NAME, _NAMESPACE, _AT_THE_HUB = "hub", "moorage-system", "edge"


class Edge:
    def __init__(self, management, hub, shared_range):
        self.management, self.hub, self.range = management, hub, shared_range
        self._way = None

    async def set_up(self, chance, servers):
        self._way = await servers.way_to(self.hub.site.plane)
        self._way.proxy.interceptors.append(self._partition)
        self.management.chaos.strike_requests(self._way.proxy)
        await self.hub.user().create("Namespace", _AT_THE_HUB)
        pool, user = self.hub.find(GLOBAL_POOL, "", self.range.pool_name()), self.management.user(_NAMESPACE)
        await self._way.remote_pool(user, pool, _NAME, namespace=_AT_THE_HUB)
        parent = {"apiGroup": "ipam.moorage.dev", "kind": REMOTE_POOL, "namespace": _NAMESPACE, "name": _NAME}
        spec = {"range": f"{self.range.subnet}.0/24", "from": parent, "prefixLength": chance.choice([30, 31])}
        await user.create("SharedRange", _NAME, spec=spec | {"spare": chance.choice([0, 1])})
        self.range.link(self.management)
        self.range.keeps_its_name = True

    async def _partition(self, _request):
        if self.hub.is_cut_off or self.management.is_cut_off:
            raise Hangup

    def is_asking(self):
        claims = self.management.stored(CLAIM)
        return any(share_kind(claim["metadata"]["name"]) == TAKEN_SHARE and not shown_name(claim) for claim in claims)

    def follow_the_hub(self):
        """A hub that is restored from a backup gets the address of the one that was lost."""
        self._way.proxy._api = self.hub.site.plane.api

    async def give_everything_back(self):
        await delete(self.management, REMOTE_POOL, _NAMESPACE, _NAME)
