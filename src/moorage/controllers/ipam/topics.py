"""What a wait can name as its end. A topic is one of these, in a pair with its subject."""

from enum import Enum, auto
from typing import NamedTuple

from moorage.api.references import PoolKey
from moorage.controllers.ipam.allocator.index import Entry
from moorage.pools.pool import Pool
from moorage.runtime.watches import Feed, Topics


class Topic(Enum):
    POOL = auto()
    """A pool or a pool group, by its key, came, went or was edited, or may have opened."""
    USAGE = auto()
    """A pool, by its key, was recounted."""
    NAMESPACE = auto()
    """The labels of a namespace changed."""
    OWNERS = auto()
    """In a namespace, something changed that says which Machine or host a claim is for."""
    ADDRESS_NAME = auto()
    """An IPAddress, by its namespace and name, is gone."""
    HANDOVER = auto()
    """A RangeHandover, by its name, is gone, or its carrier has changed."""
    USER = auto()
    """There is news of an address that an object, by its UID, shows to be in use."""


class Changes(NamedTuple):
    """What the state publishes, once the view shows it."""

    topics: Topics
    pools: Feed[Pool]
    """Any change to a pool but one to its status."""
    entries: Feed[Entry]
    """What enters or leaves the allocation index."""
    offers: Feed[PoolKey]
    """A pool that may give more or less than before, because of what its network withholds from it."""
