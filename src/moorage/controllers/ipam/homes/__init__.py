"""Keeps one home for each range through moves: the one management cluster that may give all of it.

The home holds every address that another cluster has or may give: as a share's block, or as a MovedAway or Stranded
record. In any other cluster a SharedRange covers the range, which is then *closed*. `signs` and `offers` decide,
`steps` has what a bind and a release do, and `reconciler` keeps the offers true.

The two sides of a move judge it apart, and must never both end as the home. The source gives up when anything that its
offer covers is marked for a move, or when a paused Cluster goes. If it did not see the Cluster go, it asks whether a
claim left without a release (`departures`). The target accepts a Cluster's offer only if a claim came too (`accept`),
so the two agree. Where they can differ, neither is the home.
"""
