"""The codes of findings. Saved reports and alerts have these, so none may change.

Each docstring says what the code means, and then what to do. `make docs` copies them into the manual.
"""

# In any cluster.
DUPLICATE_ADDRESS = "DuplicateAddress"
"""An address has two holders in one network.

If the pools share no wire, label their networks. Otherwise replace all machines but one.
"""
IN_USE_WITHOUT_CLAIM = "InUseWithoutClaim"
"""A Cluster or Machine uses a pool's address with no claim. It is an error if the provider may give it out.

Exclude the address from the pool.
"""
GATEWAY_IN_USE = "GatewayInUse"
"""A Machine or endpoint is on a pool's gateway.

Check whether the router has that address.
"""
EXCLUDED_ADDRESS_IN_USE = "ExcludedAddressInUse"
"""A Machine or endpoint is on an excluded address.

Nothing, if the exclusion is for it.
"""
RENDERED_WITHOUT_CLAIM = "RenderedWithoutClaim"
"""A Metal3Data or address set gave its machine an address, and has no claim on it.

`repair` gives a Metal3Data the claim.
"""
ORPHANED_ADDRESS = "OrphanedAddress"
"""An IPAddress has lost its claim.

`repair` frees it, unless it is in use.
"""
CLAIM_WITHOUT_ADDRESS = "ClaimWithoutAddress"
"""A claim was never bound, or its IPAddress is gone or is another's.

Run `moorage why` on it.
"""
STALE_CLAIM = "StaleClaim"
"""A claim's owners are gone.

`repair` deletes it, if you name it.
"""
STUCK_DELETING = "StuckDeleting"
"""A claim, address, pool or set is still being deleted.

Check the finalizer, owner or addresses that it waits for.
"""
OUT_OF_RANGE = "OutOfRange"
"""A claim has an address that its pool would not give.

If another host has it, replace the machine.
"""
POOL_SETTINGS_CHANGED = "PoolSettingsChanged"
"""A pool's gateway or prefix has changed since addresses were bound.

Keep the old settings working until a rollout.
"""
PRE_ALLOCATION_CONFLICT = "PreAllocationConflict"
"""A pre-allocated address is reserved, or is another pool's gateway or pre-allocation.

Change the pre-allocation.
"""
OVERLAPPING_POOLS = "OverlappingPools"
"""Two pools in one network share addresses.

Separate them, unless Moorage serves both.
"""
POOL_NEARLY_FULL = "PoolNearlyFull"
"""At least 90% of a pool is taken.

Add addresses.
"""
ROLLOUT_WOULD_STALL = "RolloutWouldStall"
"""A pool has too few free addresses for a rollout.

Add addresses, or lower `maxSurge`.
"""
NAMESPACE_PAST_LIMIT = "NamespacePastLimit"
"""A namespace has more than a pool's limits now allow.

Unless the limit was tightened, check its claims.
"""
INVALID_POOL = "InvalidPool"
"""A pool or group is invalid, a member is missing, or a change of network was refused.

Run `moorage check`, or read the pool's status.
"""
SET_WITHOUT_TARGET = "SetWithoutTarget"
"""An address set's Cluster or owner does not exist.

Delete the set if nothing uses its addresses.
"""
STORED_PLACEHOLDER = "StoredPlaceholder"
"""An object was stored with an unfilled placeholder.

Apply it through `moorage fill`.
"""
FLOATING_IP_CONFLICT = "FloatingIPConflict"
"""An OpenStack control-plane machine has a pool's floating IP, and no load balancer.

Take `floatingIPPoolRef` out of its template.
"""
POOL_NOT_UPDATED = "PoolNotUpdated"
"""A ProxmoxCluster's new range has not reached its pool.

Correct the range, or drain what it cuts off.
"""
HOST_NOT_WIRED = "HostNotWired"
"""A host does not name its address set's Secret.

Once it is deprovisioned, clear `networkData` and `metaData`.
"""
LEFT_BEHIND_BY_MOVE = "LeftBehindByMove"
"""Something would not move with the rest, or a range would change its home or need a share.

Follow the finding before you move.
"""
EARLIER_PIVOT = "EarlierPivot"
"""An earlier move may have left a global pool open in two clusters.

Compare them with `--peer-context`.
"""
ORPHANED_OUTSIDE = "OrphanedOutside"
"""An outside system has an address that no claim has, or a release keeps failing.

`repair` deletes it, usually only if you name it.
"""
MISSING_OUTSIDE = "MissingOutside"
"""A claim's address is gone from its outside system.

If it is still free, put it back. Otherwise replace the machine.
"""
TAKEN_OUTSIDE = "TakenOutside"
"""NetBox has a claim's address for somebody else.

Delete that entry if unused, or replace the machine.
"""

# Where Moorage runs.
HELD_ADDRESS = "HeldAddress"
"""An address is held with no claim. It is an error if only a person can free it.

`repair` frees it, unless a machine or another cluster may have it.
"""
POOL_NOT_GOVERNED = "PoolNotGoverned"
"""A SharedRange misses all or part of a pool.

Correct its `network` or `range`.
"""
ADDRESSES_OUTSIDE_SHARES = "AddressesOutsideShares"
"""An address that was bound before the link to a parent is in no share.

Run the finding's command at the home.
"""
INVALID_SHARED_RANGE = "InvalidSharedRange"
"""A SharedRange has an unreadable entry.

Correct it. Do not delete it.
"""
RESERVED_ADDRESS_IN_USE = "ReservedAddressInUse"
"""A claim or Machine has a reserved address.

Replace the machine, or delete an outdated entry.
"""
RESERVATION_IGNORED = "ReservationIgnored"
"""A reserved address may still be given.

Check its network, the pool's provider, and the peers.
"""
INVALID_RESERVATION = "InvalidReservation"
"""An unreadable entry reserves nothing.

Correct it.
"""
SECRETS_REFUSED = "SecretsRefused"
"""Moorage needs a namespace's Secrets, and may not read them.

Run the finding's command.
"""
GIVEN_AGAIN_BEFORE_RESTORE = "GivenAgainBeforeRestore"
"""A restore of etcd brought back a claim whose address had gone to another.

Find which machine runs on it.
"""
LEAKED_RECORD = "LeakedRecord"
"""The operator should have freed a record.

`repair` frees it, if its claim is gone.
"""
UNRECORDED_ADDRESS = "UnrecordedAddress"
"""A bound claim has no record.

Check that the operator runs.
"""
BINDING_MISMATCH = "BindingMismatch"
"""A claim's address differs from its `binding`.

Check that the operator runs.
"""
UNPROTECTED_CLAIM = "UnprotectedClaim"
"""A bound claim lacks its finalizer, or does not own its IPAddress.

Check that the operator runs.
"""

# Across management clusters.
DUPLICATE_ACROSS_CLUSTERS = "DuplicateAcrossClusters"
"""Two clusters have one address.

Mend the other findings first, and then replace one machine.
"""
UNFINISHED_MOVE = "UnfinishedMove"
"""Both clusters have a copy of one claim or Cluster.

Finish the move. Delete neither copy.
"""
OFFERED_BY_ANOTHER_CLUSTER = "OfferedByAnotherCluster"
"""One cluster has an address that the other may give.

Share the range, or exclude the address.
"""
RANGE_OPEN_TWICE = "RangeOpenTwice"
"""Both clusters may give the same free addresses.

Choose one home with `moorage share`.
"""
SHARE_NOT_HELD = "ShareNotHeld"
"""A SharedRange lists addresses that their home may give.

Take them out, and exclude the used ones at the home.
"""
SHARE_NOT_LISTED = "ShareNotListed"
"""The home keeps a share that its cluster does not list.

Run `moorage share` again.
"""
RANGE_WITHOUT_HOME = "RangeWithoutHome"
"""No cluster that was read is the range's home.

Finish any move, or add the home as a peer.
"""
