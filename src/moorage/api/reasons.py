"""The reasons in a claim's Ready condition. Programs match on these."""

# Cluster API defines these three.
ALLOCATION_FAILED = "AllocationFailed"
POOL_EXHAUSTED = "PoolExhausted"
POOL_NOT_READY = "PoolNotReady"

PAUSED = "Paused"
CLUSTER_NOT_FOUND = "ClusterNotFound"
ADDRESS_CONFLICT = "AddressConflict"
ADDRESS_LOST = "AddressLost"
RELEASE_BLOCKED = "ReleaseBlocked"
