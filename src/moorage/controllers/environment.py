"""What the manager gives a controller when it builds it."""

from typing import NamedTuple

from moorage.pools.installed import Installed
from moorage.runtime.informer import SharedInformers
from moorage.settings import Settings


class Environment(NamedTuple):
    informers: SharedInformers
    installed: Installed
    settings: Settings
    installation: str
    """The UID of this cluster's `kube-system` namespace."""
