"""Labels, annotations and finalizers. Clusters store these, so none may change.

`make docs` copies the first paragraph on each of Moorage's own keys into the manual.
"""

GROUP = "ipam.moorage.dev"

# Set by users.
NETWORK = f"{GROUP}/network"
"""Label on a pool: its network. On a namespace: that of all its pools.

Moorage copies a namespace's label to its pools. On a record it is for selecting, and a network that is no DNS label is
shortened and given a hash.
"""
ALLOWED_NAMESPACES = f"{GROUP}/allowed-namespaces"
"""Annotation on a pool: a label selector for the namespaces that it serves."""
MAX_PER_NAMESPACE = f"{GROUP}/max-per-namespace"
"""Annotation on a pool: how many addresses one namespace may have."""
REQUESTED_ADDRESS = f"{GROUP}/requested-address"
"""Annotation on a claim: the one address that it wants."""
METAL3_REQUEST = "ipAddress"
ADDRESS_REQUESTS = (REQUESTED_ADDRESS, METAL3_REQUEST)
"""Annotations on a claim that ask for one address: Moorage's and Metal3's."""
PREFIX_LENGTH = f"{GROUP}/prefix-length"
"""Annotation on a claim: the length of the block that it wants. Its IPAddress and record repeat it.

On a record it is a label, and is 32 or 128 for one address.
"""
DRAINING = f"{GROUP}/draining"
"""Annotation on a pool: the addresses that new claims no longer get."""
REUSE_DELAY = f"{GROUP}/reuse-delay"
"""Annotation on a pool: how long a released address rests."""
DNS_ZONE = f"{GROUP}/dns-zone"
"""Annotation on a pool: the DNS zone for its addresses' names."""
DNS_NAME = f"{GROUP}/dns-name"
"""Annotation on a claim: its address's DNS name, in place of the Machine's."""
ABANDON = f"{GROUP}/abandon"
"""Annotation on a claim or pool: `true` finishes its deletion without the outside system."""
RELEASE = f"{GROUP}/release"
"""Annotation on a deleted or deselected set, or a claim that it left: `true` gives the addresses up.

That holds although the set's owner is alive.
"""
RELEASE_ENTRIES = f"{GROUP}/release-entries"
"""Annotation on a set: the removed entries whose addresses it may give up."""
FILL = f"{GROUP}/fill"
"""Label on a namespace: `true` has placeholders filled at admission."""

# Set by Moorage.
IMPORTED_FROM = f"{GROUP}/imported-from"
"""Label on a reservation: the network and file that it was imported for.

Old reservations are pruned by it.
"""
BINDING = f"{GROUP}/binding"
"""Annotation on a claim: its address, as JSON with `claim`, `pool`, `network`, `assignment` and `allocatedTo`.

It travels when status and UID do not. `Binding` has all its fields.
"""
STAMP = f"{GROUP}/stamp"
"""Annotation on a pool: its records' `network`, and its `uid`, which reveals a move or restore."""
INSTALLATION = f"{GROUP}/installation"
"""Label on an IPAddress: the UID of `kube-system`.

That is in the cluster where Moorage took charge of the address.
"""
CLAIM_UID = f"{GROUP}/claim-uid"
"""Annotation on an IPAddress: its claim's UID.

The owner reference says the same, but can vanish.
"""
ARRIVED = f"{GROUP}/arrived"
"""Annotation on an IPAddress: the UIDs that a move or restore brought.

They are its own and its claim's. With their creation times, they tell a new operator how long the pool stays closed.
"""
KEPT_FOR = f"{GROUP}/kept-for"
"""Annotation on a held record: the UIDs of the objects that keep it.

Those are its claim's Machine, VM or Metal3Data, with commas. It stays on the record when a namesake takes that.
"""
MOVED_AT = f"{GROUP}/moved-at"
"""Annotation on a `MovedAway` record: when it moved.

Format 2 lacks it, and its moves left both clusters giving.
"""
RELEASED_AT = f"{GROUP}/released-at"
"""Annotation on an `Orphaned` record: when its claim released it.

That was before its machine had let go.
"""
GIVEN_TO = f"{GROUP}/given-to"
"""Annotation on a record: its `machine`, `cluster` and `host`, as a URL query.

It is for when the claim is gone and cannot tell. `GivenTo` has all its fields.
"""
SINCE = f"{GROUP}/since"
"""Annotation on a record: when its claim got it. Label on an AddressHistory: its first start.

A record has it only if its age does not tell. The label is in seconds since 1970.
"""
UNTIL = f"{GROUP}/until"
"""Label on an AddressHistory: its last end.

It is in seconds since 1970.
"""
OPEN_PAGE = f"{GROUP}/open"
"""Label on an AddressHistory: whether it takes more intervals."""
ADDRESSES = f"{GROUP}/addresses"
"""Annotation on an AddressHistory: an index of its addresses.

Each interval is there as `ADDRESS@DAY`, with the day since 1970 on which it began.
"""
REUSABLE_AT = f"{GROUP}/reusable-at"
"""Annotation on a resting record: when a claim of the same name may have it.

That is ahead of the end of the stale-read window.
"""
LOST_IN_RESTORE = f"{GROUP}/lost-in-restore"
"""Annotation on a `Stranded` record: a restore of etcd lost its claim."""
LAST_SURVIVOR = f"{GROUP}/last-survivor"
"""Annotation on a written-back record: the newest record that the restore left.

It has the form `<uid>/<resourceVersion>`.
"""
ALSO_GIVEN_TO = f"{GROUP}/also-given-to"
"""Annotation on a restored record: the spec of the record that had replaced it."""
MEMBER = f"{GROUP}/member"
"""Annotation on a claim and its IPAddress: the `pool` that was chosen from its group."""
TOKEN = f"{GROUP}/token"
"""Annotation on a claim: its outside address, as JSON with `token`, `resource`, `lent` and `applied`.

`TokenNote` has all its fields. A block's `resource` in NetBox is its CIDR, followed by `in VRF <id>` if it has one. On
a RemotePool's claim at the hub the key is a label, and the `resource` is that claim's name.
"""
SPARE_MARK = f"{GROUP}/spare-mark"
"""Annotation on a pool: what marks its retained addresses in the outside system.

It has the form `<name>/<UID when first set>`.
"""
CREDENTIALS = f"{GROUP}/credentials"
"""Finalizer on a Secret and its RoleBinding: a release may still need them.

It is also a label. On that Secret its value is `moorage`, and on a token's record it is the Secret's namespace.
"""
ADDRESS_SET = f"{GROUP}/address-set"
"""Finalizer on a set and its claims. As an annotation it has `set`, `lineage`, `uid` and `keptFor`.

The annotation is on the set's claims and Secret. The key is also the Secret's label.
"""
RENDERED = f"{GROUP}/rendered"
"""Annotation on a set: the `addresses` and `macs` that it committed to, with its `lineage` and `uid`.

`lineage` is its first UID, and `uid` the one under which it was last whole.
"""
DISCARDED = f"{GROUP}/discarded"
"""Annotation on a set: the last claim that it gave up unrendered.

Writing that claim's UID stops another operator from rendering it.
"""
TEMPLATE = f"{GROUP}/template"
"""Label on a set: the template that made it."""
DESELECTED_BY = f"{GROUP}/deselected-by"
"""Label on a set: it replaces `template` while its target is not selected."""
FILLED_FROM = f"{GROUP}/filled-from"
"""Label on a set: it replaces `template` if a placeholder made it.

The template's selector then has no say.
"""
KEEP = f"{GROUP}/keep"
"""Label on a placeholder's set: its Cluster is never to own it."""
PROVISIONAL = f"{GROUP}/provisional"
"""Annotation on a placeholder's set: no stored object is known to use it yet.

It says who asked for the set. `Provisional` has its fields.
"""
SERVED_AS = f"{GROUP}/served-as"
"""Annotation on a template: its UID, which reveals a move or restore."""
ADDRESSES_READY = f"{GROUP}/addresses-ready"
"""Label on a BareMetalHost: `true` while it names a ready set's Secret."""
HANDOVER = f"{GROUP}/handover"
"""Annotation on a Cluster or pool: the ranges that would move with it."""
GLOBAL_RANGES = f"{GROUP}/global-ranges"
"""Annotation on a Cluster: the global pools' ranges, for a move's target."""
CAUSE = f"{GROUP}/cause"
"""Annotation on a SharedRange: why the operator made it.

It has the word "move" only if a move took the range from this cluster.
"""
SHARED_WITH = f"{GROUP}/shared-with"
"""Annotation on a share's claim: a name for the share's cluster."""
SHARE_OF = f"{GROUP}/share-of"
"""Label on a share's claim: the UID of `kube-system` in the share's cluster.

That cluster's SharedRange has it as an annotation, which outlasts a restore.
"""
RETURNED = f"{GROUP}/returned"
"""Annotation on a share's claim: deleting the claim now frees the share.

Its cluster has given the share up.
"""
UNLISTED = f"{GROUP}/unlisted"
"""Annotation on a share's claim or record: its cluster may not list it.

`moorage share` writes it as `<cluster>/<claim>/<resourceVersion>`, the first two as UIDs.
"""
EDITED_AT = f"{GROUP}/edited-at"
"""Annotation on a SharedRange: its version before `moorage share` wrote.

So each such write changes the object.
"""
RELEASED_HERE = f"{GROUP}/released-here"
"""Annotation on a share's record: the claims that were released at the home.

It has a digest of each claim that brought one of the share's addresses to this cluster, with spaces.
"""
TAKEN_FOR = f"{GROUP}/taken-for"
"""Annotation on a taken share's claim: its SharedRange, and the need that it meets."""
LISTED = f"{GROUP}/listed"
"""Annotation on a SharedRange: its UID and version before Moorage wrote `spec.taken`.

Under another UID, the list counts as empty.
"""
LOST_AT_PARENT = f"{GROUP}/lost-at-parent"
"""Annotation on a token's record: the parent lacks the share.

The share is then not listed. The value is `unanswered`, until the parent has `refused` to give it again.
"""
TAKEN_OUTSIDE = f"{GROUP}/taken-outside"
"""Annotation on a token's record: who took its address in the outside system."""
SHARES = f"{GROUP}/shares"
"""Finalizer on a SharedRange and its shares' claims: it keeps the range closed.

It also keeps a share taken until it is empty.
"""
HOLDER = f"{GROUP}/holder"
"""Annotation on a DNSEndpoint: the claim and address that have the name."""
SERVED_BY = f"{GROUP}/served-by"
"""Annotation on a replaced provider's CRD: `moorage`, or whom the kinds are left to."""
NEWER_FIELDS = f"{GROUP}/v1alpha2-fields"
"""Annotation on a pool at v1alpha1: the fields which that version lacks.

A pool that is written at v1alpha1 keeps that form in `cluster.x-k8s.io/conversion-data`.
"""

# Cluster API's.
CLUSTER_API = "cluster.x-k8s.io"
CLUSTER_NAME = "cluster.x-k8s.io/cluster-name"
CONTROL_PLANE = "cluster.x-k8s.io/control-plane"
PROVIDER = "cluster.x-k8s.io/provider"
PAUSED = "cluster.x-k8s.io/paused"
WATCH_FILTER = "cluster.x-k8s.io/watch-filter"
CONVERSION_DATA = "cluster.x-k8s.io/conversion-data"
CLUSTERCTL = "clusterctl.cluster.x-k8s.io"
MOVE = f"{CLUSTERCTL}/move"
MOVE_HIERARCHY = f"{CLUSTERCTL}/move-hierarchy"
DELETE_FOR_MOVE = f"{CLUSTERCTL}/delete-for-move"

MANAGED_BY = "app.kubernetes.io/managed-by"
RESTORE_NAME = "velero.io/restore-name"
"""Label that Velero puts on every object that it restores."""

# The replaced providers'. Moorage uses the same, so that going back stays possible.
SKIP_DELETE_CHECK = "ipam.cluster.x-k8s.io/skip-validate-delete-webhook"
IN_CLUSTER_POOL_FINALIZER = "ipam.cluster.x-k8s.io/ProtectPool"
IN_CLUSTER_CLAIM_FINALIZER = "ipam.cluster.x-k8s.io/ReleaseAddress"
IN_CLUSTER_ADDRESS_FINALIZER = "ipam.cluster.x-k8s.io/ProtectAddress"
METAL3_POOL_FINALIZER = "ippool.ipam.metal3.io"
METAL3_CLAIM_FINALIZER = "ipclaim.ipam.metal3.io"
METAL3_ADDRESS_FINALIZER = "ipaddress.ipam.metal3.io"
METAL3_CAPI_CLAIM_FINALIZER = "ipam.metal3.io/ipaddressclaim"
METAL3_CAPI_ADDRESS_FINALIZER = "ipam.metal3.io/ipaddress"

# Whatever the pool's kind: Metal3's provider also marks claims that are meant for other kinds.
CLAIM_FINALIZERS = frozenset({IN_CLUSTER_CLAIM_FINALIZER, METAL3_CLAIM_FINALIZER, METAL3_CAPI_CLAIM_FINALIZER})
ADDRESS_FINALIZERS = frozenset({IN_CLUSTER_ADDRESS_FINALIZER, METAL3_ADDRESS_FINALIZER, METAL3_CAPI_ADDRESS_FINALIZER})

GARBAGE_COLLECTOR_FINALIZERS = frozenset({"foregroundDeletion", "orphan"})
"""Finalizers that a release never waits for. The collector waits for our objects to go, so that would deadlock."""
