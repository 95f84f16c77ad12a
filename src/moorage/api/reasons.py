"""The reasons in Ready conditions. Programs match on these."""

# Cluster API defines these three.
ALLOCATION_FAILED = "AllocationFailed"
POOL_EXHAUSTED = "PoolExhausted"
POOL_NOT_READY = "PoolNotReady"

PAUSED = "Paused"
CLUSTER_NOT_FOUND = "ClusterNotFound"
ADDRESS_CONFLICT = "AddressConflict"
ADDRESS_LOST = "AddressLost"
RELEASE_BLOCKED = "ReleaseBlocked"
NAMESPACE_NOT_ALLOWED = "NamespaceNotAllowed"
QUOTA_EXCEEDED = "QuotaExceeded"
NEEDS_SHARE = "NeedsShare"
NO_MATCHING_MEMBER = "NoMatchingMember"
WAITING_FOR_MACHINE = "WaitingForMachine"

# In the Ready condition of an address set or template, beside Paused and AddressConflict.
INVALID_SPEC = "InvalidSpec"
WAITING_FOR_ADDRESS = "WaitingForAddress"
CLAIM_NOT_OWNED = "ClaimNotOwned"
CLAIM_TERMINATING = "ClaimTerminating"
CLAIM_LOST = "ClaimLost"
SECRET_NOT_OWNED = "SecretNotOwned"
ARRIVING = "Arriving"
MOVED_AWAY = "MovedAway"
DELETING = "Deleting"
REQUEST_REFUSED = "RequestRefused"
SETS_NOT_READY = "SetsNotReady"
WAITING_FOR_INSPECTION = "WaitingForInspection"
INTERFACE_NOT_FOUND = "InterfaceNotFound"

# In the Ready condition of a SharedRange, beside InvalidSpec, NeedsShare and RequestRefused.
PARENT_NOT_FOUND = "ParentNotFound"
PARENT_NOT_READY = "ParentNotReady"
PARENT_UNREACHABLE = "ParentUnreachable"
PARENT_MISCONFIGURED = "ParentMisconfigured"
PARENT_FULL = "ParentFull"
SHARE_REFUSED = "ShareRefused"
SHARE_OUTSIDE_RANGE = "ShareOutsideRange"
SHARE_LOST = "ShareLost"
WRONG_NETWORK = "WrongNetwork"
ADDRESSES_OUTSIDE_SHARES = "AddressesOutsideShares"
SHARES_DO_NOT_HELP = "SharesDoNotHelp"

# In the Ready condition of a pool.
NETWORK_CHANGE_REFUSED = "NetworkChangeRefused"

# In the Ready condition of a pool on an outside system.
OUTSIDE_UNREACHABLE = "Unreachable"
OUTSIDE_MISCONFIGURED = "Misconfigured"

# In events about DNS names, beside RequestRefused.
INVALID_DNS_NAME = "InvalidDNSName"
DNS_NAME_TAKEN = "DNSNameTaken"
DNS_UNAVAILABLE = "DNSUnavailable"

NO_ALIGNED_BLOCK = "has no aligned"
"""Words in a message of `AllocationFailed`. By them another cluster knows that only a smaller block can be had."""
KEEPS_FAILING = "keeps failing and is being retried"
NAME_IS_TAKEN = "the name is taken"
SERVES_NO_CLAIM = "Moorage serves no claim until the cluster's administrator acts"
"""Like the two before, words by which doctor tells the causes of `AllocationFailed` apart."""
